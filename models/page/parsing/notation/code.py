"""Undoes what syntax highlighters add to code: line numbers, buttons and an element a line."""

import re

from models.page.parsing.elements import BREAK, Elements

_NUMBER = re.compile(r"line-?_?n(?:o|um|r)|\blnt?\b|gutter|\b(?:gl|nums?)\b|select: ?none", re.I)
_LINE = re.compile(r"(?:^|[\s_-])line(?:$|\s)|codeline|\bgiallo-l\b", re.I)
_REWRITTEN = frozenset(["div", "li", "br", "button"])
_WRAPPERS = 4  # between a <pre> and the row that holds its gutter


def clean_code(elements: Elements) -> None:
    """Leave in each <pre> the code as its author typed it."""
    for pre in elements.outermost("pre"):
        _blank_gutter(elements, pre)
        inside = range(pre + 1, elements.ends[pre])
        if inside:
            _clean_inside(elements, inside)


def _clean_inside(elements: Elements, inside: range) -> None:
    tags = elements.tags
    owns = elements.attributes[inside.start : inside.stop]
    looks = [
        "line" if "data-line" in own else own.get("class") or own.get("style", "") for own in owns
    ]
    # Tokens are many, and their classes few.
    numbers = set(filter(_NUMBER.search, distinct := set(looks)))
    lines = set(filter(_LINE.search, distinct))
    if not (numbers or lines or _REWRITTEN.intersection(tags[inside.start : inside.stop])):
        return
    seen = [(at, look) for at, look in zip(inside, looks, strict=True) if elements.is_seen[at]]
    elements.blank(
        at
        for at, look in seen
        if tags[at] == "button" or (look in numbers and _are_numbers(elements.start_of(at).split()))
    )
    breaks = [at for at, _ in seen if tags[at] == "br"]
    # A table within preformatted text lays out code only if it has a column of numbers.
    row_tags = ("div", "li", "tr") if numbers else ("div", "li")
    frame_tags = ("ol", "table", "td") if numbers else ("ol",)
    rows = [
        at for at, look in seen if tags[at] in row_tags or (look in lines and tags[at] == "span")
    ]
    elements.make_inline([*breaks, *rows, *(at for at, _ in seen if tags[at] in frame_tags)])
    for at in [at for at, _ in seen if tags[at] == "tr" and numbers]:
        _blank_between_cells(elements, at)
    for at in breaks:
        elements.pieces[elements.opens[at]] = "\n"
    for at in reversed(rows):  # inner ones first
        _end_line(elements, at)


def _blank_between_cells(elements: Elements, row: int) -> None:
    """Blank the source's indentation around a row and its cells, which is no part of the code."""
    cells, pieces = elements.children(row), elements.pieces
    for at in [*(elements.opens[[row, *cells]] - 1), *(elements.closes[[row, *cells]] + 1)]:
        pieces[at] = "" if pieces[at].isspace() else pieces[at]


def _end_line(elements: Elements, row: int) -> None:
    """End an element's text with a line break, unless the source has one there."""
    pieces, first, close = elements.pieces, elements.opens[row], elements.closes[row]
    last = next(filter(None, reversed(pieces[max(first, close - 20) : close])), "")
    if not last.endswith(("\n", BREAK)) and not pieces[close + 1].startswith(("\n", "\r")):
        pieces[close] = "\n"


def _blank_gutter(elements: Elements, pre: int) -> None:
    """Blank a column of line numbers that stands beside the code."""
    holder = pre
    for _ in range(_WRAPPERS):
        parent = int(elements.parents[holder])
        for beside in {parent + 1, int(elements.ends[holder])} - {holder}:
            if beside < elements.ends[parent] and _is_gutter(elements, beside):
                elements.blank([beside])
                return
        holder = parent


def _is_gutter(elements: Elements, index: int) -> bool:
    first = elements.opens[index]
    start = "".join(elements.pieces[first : min(first + 12, elements.closes[index])])
    if not start.lstrip(f"{BREAK} \n\r\t")[:1].isdecimal():
        return False
    words = " ".join(elements.pieces[first : min(first + 400, elements.closes[index])])
    numbers = words.replace(BREAK, " ").split()
    owns = elements.attributes[index : min(index + 4, elements.ends[index])]
    is_named = any(_NUMBER.search(own.get("class", "")) for own in owns)
    is_cell = elements.tags[index] == "td"
    if not _are_numbers(numbers) or not (is_named or (is_cell and len(numbers) > 1)):
        return False
    values = [int(number.rstrip(".:")) for number in numbers]
    return values == list(range(values[0], values[0] + len(values)))


def _are_numbers(words: list[str]) -> bool:
    return all(word.rstrip(".:").isdecimal() and len(word) < 9 for word in words)
