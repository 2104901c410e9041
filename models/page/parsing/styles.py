"""Finds the elements whose style makes them act as another, as editors write struck text."""

import re
from collections.abc import Mapping, Sequence

_ACTS_AS = re.compile(
    r"(?P<s>line-through)|vertical-align: ?(?:(?P<sup>super)|(?P<sub>sub))"
    r"|(?P<pre>white-space: ?pre(?!-line))"
)
_CODE = re.compile(r"code|highlight|monospace|lang(?:uage)?-", re.IGNORECASE)
_CODE_CELL = re.compile(r"blob-code|line-?(?:code|content)")


def acting_tags(
    tags: Sequence[str], attributes: Sequence[Mapping[str, str]], classes: str
) -> dict[int, str]:
    """Return the tag that each such element acts as. `classes` are all those of the page."""
    found: dict[int, str] = {}
    for index in [index for index, own in enumerate(attributes) if "style" in own]:
        tag, own = tags[index], attributes[index]
        if tag not in ("span", "font", "div", "code") or not (
            acts := _ACTS_AS.search(own["style"])
        ):
            continue
        if acts.lastgroup != "pre":
            found |= {index: acts.lastgroup or ""} if tag in ("span", "font") else {}
        elif tag == "div" or "block" in own["style"]:
            found |= (
                {index: "pre"} if _CODE.search(f"{tag} {own.get('class')} {own['style']}") else {}
            )
    if _CODE_CELL.search(classes):  # a table with a row for each line of code
        table = 0
        for index, tag in enumerate(tags):
            table = index if tag == "table" else table
            if tag == "td" and table and _CODE_CELL.search(attributes[index].get("class", "")):
                found[table] = "pre"
    return found
