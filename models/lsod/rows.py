"""Completes an object that is laid out in rows, such as a table of specifications.

Such a table is often cut into sections, and a value may run over several lines. Where most rows of
one form are object lines, each of the other rows is one object line as well. So is each
name with its value, where the page has them on two lines.
"""

import re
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
    own = dict.fromkeys(lines[at].xpath for at in taken)
    parents = dict.fromkeys(map(_parent, own))
    above = (lines[at - 1].xpath for at in taken if at)
    headings = dict.fromkeys(xpath for xpath in above if _last_tag(xpath) in _HEADINGS)
    forms = Counter(map(_form, own | parents | dict.fromkeys(map(_parent, parents)) | headings))
    return [form for form, count in forms.most_common(_MOST_FORMS) if count >= _LEAST_ROWS]


def _form(xpath: str) -> _Form:
    container, *steps = xpath.rsplit("/", _FREE_STEPS)
    tags = ("dt" if tag == "dd" else tag for tag in map(_last_tag, steps))
    return _Form(container, tuple(tags) or ("",))


def _parent(xpath: str) -> str:
    return xpath.rpartition("/")[0]


def _last_tag(xpath: str) -> str:
    return xpath.rpartition("/")[2].partition("[")[0]


def _rows(lines: Sequence[Line], form: _Form) -> list[Row]:
    """Return all of the page's rows of a form."""
    steps = ("d[dt]" if tag == "dt" else re.escape(tag) for tag in form.tags)
    pattern, skipped = re.compile("".join(rf"/{tag}\[\d+\]" for tag in steps)), len(form.container)
    is_headed, rows = form.tags[-1] in _HEADINGS, list[Row]()
    for at in [at for at, line in enumerate(lines) if line.xpath.startswith(form.container)]:
        xpath = lines[at].xpath
        last = rows[-1] if rows and rows[-1].lines.stop == at else None
        if found := pattern.match(xpath, skipped):
            xpath = xpath[: found.end()]
            # A term's description belongs to it.
            if not last or (xpath != last.xpath and _last_tag(xpath) != "dd"):
                rows.append(Row(range(at, at + 1), xpath))
                continue
        elif not (is_headed and last and _is_under(last.xpath, xpath)):
            continue
        rows[-1] = Row(range(last.lines.start, at + 1), last.xpath)
    return rows


def _is_under(heading: str, xpath: str) -> bool:
    """Return whether a block is within the heading's parent, and no heading itself."""
    return xpath.startswith(_parent(heading)) and _last_tag(xpath) not in _HEADINGS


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

    sections = [list(run) for _, run in groupby(rows, lambda row: _parent(row.xpath))]
    chosen = list(filter(is_mostly_taken, sections))
    if len(chosen) >= max(_LEAST_SECTIONS, len(sections) / 2) and is_mostly_taken(rows):
        return rows
    return [row for section in chosen for row in section]


def _is_one_line(lines: Sequence[Line], row: Row) -> bool:
    """Return whether a row is one line or a name with its value, and not a list with a caption."""
    if len(row.lines) == 1:
        return True
    tag = _last_tag(row.xpath)
    if len(row.lines) > _MOST_LINES:
        return False
    inner = "".join(lines[at].xpath[len(row.xpath) :] for at in row.lines)
    if "/tr[" in inner or (tag == "li" and "/li[" in inner):
        return False
    return tag in ("tr", "dl", "dt") or _starts_with_name(lines, row)
