"""Completes an object that is laid out in rows, such as a table of specifications.

Such a table is often cut into sections, and a value may run over several lines. Where most rows of
one form are object lines, each of the other rows is one object line as well. So is each
name with its value, where the page has them on two lines.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from models.lsod.weighted import Floats
from models.page import Line

_ROW_TAGS = ("li", "tr", "dl", "dt", "div", "section")
_HEADINGS = ("h2", "h3", "h4", "h5", "h6")
_FREE_STEPS = 3  # such as table/tbody/tr: the rows of one form may differ in these
_LEAST_ROWS = 3
_LEAST_PAIRS = 4
_LEAST_SECTIONS = 3
_MOST_FORMS = 30  # each costs a pass over the page
_MOST_LINES = 40  # in a row
_NAME_LENGTH = 60


class Row(NamedTuple):
    """Consecutive lines that make one object line."""

    lines: range
    xpath: str

    def text(self, lines: Sequence[Line]) -> str:
        """Return the row as one line, given the page's lines."""
        return " ".join(lines[at].text for at in self.lines)


class _Form(NamedTuple):
    """The XPath of the rows' container, and the tags that lead from there to a row."""

    container: str
    tags: tuple[str, ...]


def complete_rows(
    lines: Sequence[Line], taken: Collection[int], log_odds: Callable[[list[str]], Floats]
) -> list[Row]:
    """Return the `taken` lines as rows, with the other rows of their form, in document order.

    `log_odds` judges texts as object lines.
    """
    candidates: list[Row] = []
    for form in _forms(lines, taken):
        rows = _rows(lines, form)
        pairs = [row for row in rows if len(row.lines) == 2 and _starts_with_name(lines, row)]
        are_pairs = len(pairs) >= max(_LEAST_PAIRS, len(rows) / 2)
        if are_pairs and (log_odds([row.text(lines) for row in pairs]) > 0).mean() >= 0.5:
            candidates += [row for row in rows if _starts_with_name(lines, row)]
        elif form.tags[-1] in _ROW_TAGS:
            candidates += _rows_of_object(rows, taken)
    candidates += [Row(range(at, at + 1), lines[at].xpath) for at in taken]
    found, used = [], set[int]()
    for row in sorted(candidates, key=lambda row: -len(row.lines)):  # a row before its parts
        if used.isdisjoint(row.lines) and _is_one_line(lines, row):
            found.append(row)
            used.update(row.lines)
    return sorted(found, key=lambda row: row.lines.start)


def _forms(lines: Sequence[Line], taken: Collection[int]) -> list[_Form]:
    """Return the commonest forms of the taken lines, their parents, and headings above them."""
    forms: Counter[_Form] = Counter()
    for at in taken:
        steps, above = lines[at].xpath.split("/"), lines[max(at - 1, 0)].xpath.split("/")
        forms.update({_form(steps), _form(steps[:-1] or steps), _form(steps[:-2] or steps)})
        if _tag(above[-1]) in _HEADINGS:
            forms[_form(above)] += 1
    return [form for form, count in forms.most_common(_MOST_FORMS) if count >= _LEAST_ROWS]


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
            is_under = form.tags[-1] in _HEADINGS and owners and _is_under(owners[-1], steps)
            owners.append(owners[-1] if is_under else "")
        elif _tag(steps[-1]) == "dd" and owners and owners[-1]:  # it belongs to the term before it
            owners.append(owners[-1])
        else:
            owners.append("/".join(steps))
    runs = ((xpath, list(run)) for xpath, run in groupby(range(len(lines)), owners.__getitem__))
    return [Row(range(run[0], run[-1] + 1), xpath) for xpath, run in runs if xpath]


def _is_under(heading: str, steps: list[str]) -> bool:
    """Return whether a block is a later sibling of a heading, and no heading itself."""
    is_sibling = bool(heading) and "/".join(steps[:-1]) == heading.rpartition("/")[0]
    return is_sibling and _tag(steps[-1]) not in _HEADINGS


def _starts_with_name(lines: Sequence[Line], row: Row) -> bool:
    first = lines[row.lines[0]].text
    return len(first) <= _NAME_LENGTH and any(map(str.isalpha, first)) and not first.endswith(".")


def _rows_of_object(rows: list[Row], taken: Collection[int]) -> list[Row]:
    """Return the rows of the sections that are mostly taken, or all if most sections are."""

    whole = {row for row in rows if len(row.lines) == 1 and row.lines[0] in taken}
    if len(whole) < _LEAST_ROWS:
        return []

    def is_mostly_taken(some: list[Row]) -> bool:
        touched = sum(any(at in taken for at in row.lines) for row in some)
        return 3 * len(whole.intersection(some)) >= len(some) and 2 * touched > len(some)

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
    tag = _tag(steps[-1])
    inner = {_tag(step) for at in row.lines for step in lines[at].xpath.split("/")[len(steps) :]}
    if len(row.lines) > _MOST_LINES or "tr" in inner or (tag == "li" and "li" in inner):
        return False
    return tag in ("tr", "dl", "dt") or _starts_with_name(lines, row)
