"""Completes an object that is laid out in rows, such as a table of specifications.

Such a table is often cut into sections, and a value may run over several lines. Where most rows of
one form are object lines, each of the other rows is one object line as well.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from models.page import Line

_ROW_TAGS = ("li", "tr", "dl", "dt", "div")
_FREE_STEPS = 3  # such as table/tbody/tr: the rows of one form may differ in these
_LEAST_ROWS = 3
_LEAST_SECTIONS = 3
_MOST_FORMS = 30  # each costs a pass over the page
_MOST_LINES = 40  # in a row
_NAME_LENGTH = 60


class Row(NamedTuple):
    """Consecutive lines that make one object line."""

    lines: range
    xpath: str


class _Form(NamedTuple):
    """The XPath of the rows' container, and the tags that lead from there to a row."""

    container: str
    tags: tuple[str, ...]


def complete_rows(lines: Sequence[Line], taken: Collection[int]) -> list[Row]:
    """Return the `taken` lines as rows, with the other rows of their form, in document order."""
    forms = Counter(_form(lines[at].xpath.split("/")) for at in taken)
    found: list[Row] = []
    used: set[int] = set()
    for form, count in forms.most_common(_MOST_FORMS):
        if count < _LEAST_ROWS or form.tags[-1] not in _ROW_TAGS:
            continue
        for row in _rows_of_object(_rows(lines, form), taken):
            if used.isdisjoint(row.lines) and _is_one_line(lines, row):
                found.append(row)
                used.update(row.lines)
    found += [Row(range(at, at + 1), lines[at].xpath) for at in taken if at not in used]
    return sorted(found, key=lambda row: row.lines.start)


def _form(steps: Sequence[str]) -> _Form:
    tags = ("dt" if tag == "dd" else tag for tag in map(_tag, steps[-_FREE_STEPS:]))
    return _Form("/".join(steps[:-_FREE_STEPS]), tuple(tags))


def _tag(step: str) -> str:
    return step.partition("[")[0]


def _rows(lines: Sequence[Line], form: _Form) -> list[Row]:
    """Return all of the page's rows of a form."""
    depth = form.container.count("/") + 1 + len(form.tags)
    owners: list[str] = []
    for line in lines:
        steps = line.xpath.split("/")[:depth] if line.xpath.startswith(form.container) else []
        if _form(steps) != form:
            owners.append("")
        elif _tag(steps[-1]) == "dd" and owners and owners[-1]:  # it belongs to the term before it
            owners.append(owners[-1])
        else:
            owners.append("/".join(steps))
    runs = ((xpath, list(run)) for xpath, run in groupby(range(len(lines)), owners.__getitem__))
    return [Row(range(run[0], run[-1] + 1), xpath) for xpath, run in runs if xpath]


def _rows_of_object(rows: list[Row], taken: Collection[int]) -> list[Row]:
    """Return the rows of the sections that are mostly taken, or all if most sections are."""

    def is_mostly_taken(some: list[Row]) -> bool:
        whole = sum(len(row.lines) == 1 and row.lines[0] in taken for row in some)
        touched = sum(any(at in taken for at in row.lines) for row in some)
        return 3 * whole >= len(some) and 2 * touched > len(some)

    sections = [list(run) for _, run in groupby(rows, lambda row: row.xpath.rpartition("/")[0])]
    chosen = list(filter(is_mostly_taken, sections))
    if len(chosen) >= max(_LEAST_SECTIONS, len(sections) / 2) and is_mostly_taken(rows):
        return rows
    return [row for section in chosen for row in section]


def _is_one_line(lines: Sequence[Line], row: Row) -> bool:
    """Return whether a row is one line or a name with its value, and not a list with a caption."""
    if len(row.lines) == 1:
        return True
    steps = row.xpath.split("/")
    is_table_row = _tag(steps[-1]) in ("tr", "dl", "dt")
    inner = {_tag(step) for at in row.lines for step in lines[at].xpath.split("/")[len(steps) :]}
    if len(row.lines) > _MOST_LINES or "tr" in inner:
        return False
    return is_table_row or ("li" not in inner and len(lines[row.lines[0]].text) <= _NAME_LENGTH)
