"""Enough of a page's text to judge it by: its opening, and its objects where they stand."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from crawler.output.report.spelling import spelled_rule
from crawler.utils.log import printable

Passage = list[str | tuple[str, str, bool | None]]
"""Lines of plain text, and object lines each with its rule and whether RAP added that."""

_GAP = "…"
_LINE = 300
_HEADING = 60


def passage_of(
    text: str, objects: Sequence[Mapping[str, Any]], added_by_rap: Mapping[str, bool], length: int
) -> Passage:
    """Return about `length` characters of a page, two thirds of them reserved for objects."""
    opening = length // 3 if objects else max(length // 3, min(length, 400))
    passage: Passage = []
    rules = {line["text"]: line["rule"] for line in objects}
    lines = text.split("\n") if objects else text[: opening + 1].split("\n")
    present = set(lines)
    lines += [line for line in rules if line not in present]  # those outside the main text
    for line, following in pairwise([*lines, ""]):
        if line in rules and length > 0:
            rule = printable(spelled_rule(rules[line], line[:_LINE]))
            passage.append((_cut(line, _LINE), rule, added_by_rap.get(rules[line])))
            length -= min(len(line), _LINE)
        elif line and opening > 0:
            passage.append(_cut(line, opening))
            length -= min(len(line), opening)
            opening -= len(line) + 1
        elif following in rules and len(line) <= _HEADING and length > 0:
            passage.append(printable(line))
        elif passage and not (isinstance(passage[-1], str) and passage[-1].endswith(_GAP)):
            passage.append(_GAP)
    return passage


def _cut(line: str, length: int) -> str:
    return printable(line if len(line) <= length else line[:length].rstrip() + _GAP)
