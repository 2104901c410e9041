"""Finds the runs of lines that belong on one line.

Divs cut up list items and table rows, and stand in for the cells of a table of names and values.
"""

import re

import numpy as np

from models.page.parsing.elements import (
    BLOCKS,
    HEADINGS,
    LISTS,
    Booleans,
    Elements,
    Integers,
    integers,
)

_SHORT_ROW = 250
_LEAST_ROWS = 3
_LONGEST_NAME = 50
_NAME = re.compile(r"(?=..)(?=.*[^\W\d])(?:\S+ ){0,5}\S*[^\s.!?。]")


def find_rows(
    elements: Elements, texts: list[str], owners: Integers, spans: Integers, is_region: Booleans
) -> Integers:
    """Return three arrays: each row's element, its first line, and the line after its last.

    Args:
        elements: The page's elements.
        texts: The lines, as cut at every block.
        owners: The innermost block around each line.
        spans: Each element's first line, and the line after its last.
        is_region: The elements, such as menus, whose lines are never joined to others.
    """
    firsts, lasts = spans
    counts = lasts - firsts
    is_block = elements.has_tag(BLOCKS) & (counts > 0)
    is_barrier = is_block & (elements.has_tag(f"{LISTS} h1 pre") | is_region)
    is_whole = elements.count_within(is_barrier | elements.has_tag("br hr")) == 0
    before = integers([0, *map(len, texts)]).cumsum()
    is_item = elements.has_tag("li tr") & is_whole & (elements.count_within(is_block) > 0)
    is_item &= (counts == 1) | (before[lasts] - before[firsts] <= _SHORT_ROW)
    outermost = elements.nearest(is_item)
    items = (is_item & (outermost[elements.parents] == 0)).nonzero()[0]
    is_cell = (
        (counts[owners] == 1) & (outermost[owners] == 0) & elements.has_tag("div dt dd p")[owners]
    )
    is_cell &= ~elements.within(elements.has_tag(f"a pre {HEADINGS}") | is_region)[owners]
    pairs = _pairs(elements, texts, owners, counts, is_cell & (np.diff(before) <= _SHORT_ROW))
    return np.concatenate([[items, firsts[items], lasts[items]], pairs], axis=1)


def _pairs(
    elements: Elements, texts: list[str], owners: Integers, counts: Integers, is_cell: Booleans
) -> Integers:
    """Return the pairs of a name and its value, where several stand together in the same form."""
    candidates = (is_cell[:-1] & is_cell[1:]).nonzero()[0]
    if not len(candidates):
        return np.zeros((3, 0), np.intp)
    outermost = elements.nearest(counts < counts[elements.parents])  # of wrappers of the same lines
    cells = outermost[owners]
    parents = elements.parents[cells]
    # Paragraphs of one parent are prose, unless they are a row of their own.
    is_prose = elements.has_tag("p")[cells] & (counts[parents] > 2)
    candidates = candidates[
        (parents[candidates] == parents[candidates + 1]) & ~is_prose[candidates]
    ]
    rows = outermost[parents[candidates]]
    series: dict[object, list[tuple[int, int, int]]] = {}
    columns = candidates, cells[candidates], cells[candidates + 1], rows, counts[rows]
    for line, name, value, row, count in zip(*(c.tolist() for c in columns), strict=True):
        if len(texts[line]) > _LONGEST_NAME:
            continue
        form = _form(elements, name), _form(elements, value)
        if count == 2 and elements.blocks[row] == row:
            parent, holder = elements.parents[row], row
        elif form[0] != form[1] and form[0][0] != "dd":
            parent, holder = row, owners[line]
        else:
            continue
        if _NAME.fullmatch(texts[line]) and not _is_link(elements, name):
            series.setdefault((parent, form), []).append((holder, line, line + 2))
    found: list[tuple[int, int, int]] = []
    taken: set[int] = set()
    for pairs in series.values():  # in document order, so names win over the values after them
        is_series = len(pairs) >= _LEAST_ROWS or elements.tags[owners[pairs[0][1]]] == "dt"
        lines = {line for _, first, _ in pairs for line in (first, first + 1)}
        is_table = len({texts[first] for _, first, _ in pairs}) == len(pairs)
        if is_series and is_table and taken.isdisjoint(lines):
            found += pairs
            taken |= lines
    return np.array(found, np.intp).reshape(-1, 3).T


def _form(elements: Elements, index: int) -> tuple[str, str]:
    return elements.tags[index], elements.attributes[index].get("class", "")


def _is_link(elements: Elements, index: int) -> bool:
    inside = elements.attributes[index : min(elements.ends[index], index + 10)]
    return any(not own["href"].startswith("#") for own in inside if "href" in own)
