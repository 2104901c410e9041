"""Writes the markers of the lists and quotes around a block, which its XPath tells."""

import re

_CONTAINER = re.compile(r"/(ol\[\d+\]/)?(li|blockquote)\[(\d+)\]|/[uo]l\[\d+\](?=/[uo]l\[)")
_MAX_DEPTH = 8

Containers = list[tuple[str, str]]
"""The XPath and the marker of each list item and quote, from the outermost in."""


def containers_of(xpath: str, numbers: dict[str, str], previous: Containers) -> Containers:
    """Return the containers of a block, given the items' own numbers by their XPaths."""
    if "/li[" not in xpath and "/blockquote[" not in xpath:
        return []
    found: Containers = []
    for step in _CONTAINER.finditer(xpath):
        path = xpath[: step.end()]
        if step[2] == "blockquote":
            found.append((path, "> "))
        elif step[2]:
            found.append((path, f"{numbers.get(path, step[3])}. " if step[1] else "- "))
        else:  # a list that stands directly in another belongs to the item before it
            found += [item for item in previous if item[0].rpartition("/")[0] == path]
    return found[:_MAX_DEPTH]


def prefixes(containers: Containers, previous: Containers) -> tuple[str | None, str, str]:
    """Return the blank line before a block, if any, and the starts of its first and later lines."""
    shared = [own for own, other in zip(containers, previous, strict=False) if own == other]
    new = containers[len(shared) :]
    first = rest = indent = "".join([_continuation(marker) for _, marker in shared])
    for _, marker in new:
        first, rest = first + marker, rest + _continuation(marker)
    return None if _is_tight(shared, new, previous) else indent.rstrip(), first, rest


def _is_tight(shared: Containers, new: Containers, previous: Containers) -> bool:
    """Return whether a block starts a list item that needs no blank line before it."""
    if not new or new[0][1] == "> ":
        return False
    if len(previous) > len(shared):
        return new[0][0].rpartition("[")[0] == previous[len(shared)][0].rpartition("[")[0]
    return bool(shared) and new[0][1] in ("- ", "1. ")


def _continuation(marker: str) -> str:
    return marker if marker == "> " else " " * len(marker)
