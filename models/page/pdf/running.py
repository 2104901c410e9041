"""Finds a PDF's running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from models.page.pdf.lines import TextLine

_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:\w+\.? )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:/|\w{2,3}) ?\d{1,4})?\W*"
)
_BARE_NUMBER = re.compile(r"\d{1,3}|[ivx]{1,6}")
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_MOST_ROWS = 4
_APART = 1.9  # times the type's size
_LARGEST = 1.25  # times the body's size; larger type at the top of each page is a slide's title
_BOTTOM_MARGIN = 65

_Row = list[TextLine]


def without_running_lines(pages: list[list[TextLine]], body_size: float) -> list[list[TextLine]]:
    """Drop the rows at a page's edges that stand apart, and recur or count the pages."""
    edges = [
        [row for row in _edge_rows(page) if row[0].size <= _LARGEST * body_size] for page in pages
    ]
    counts = Counter(
        key
        for number, rows in enumerate(edges)
        for key in {key for row in rows for key in _keys(row, number)}
    )
    least = 2 if len(pages) < 5 else 3
    kept = []
    for number, (page, rows) in enumerate(zip(pages, edges, strict=True)):
        running = {
            id(line)
            for row in rows
            if any(counts[key] >= least for key in _keys(row, number)) or _is_page_number(row)
            for line in row
        }
        kept.append([line for line in page if id(line) not in running])
    return kept


def _edge_rows(page: list[TextLine]) -> list[_Row]:
    """Return the few rows at the top and at the bottom that a gap sets apart from the rest."""
    rows: list[_Row] = []
    for line in sorted(page, key=lambda line: -line.baseline):
        if rows and rows[-1][0].baseline - line.baseline < line.size / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    found = []
    for inwards in (rows, rows[::-1]):
        for count in range(min(_MOST_ROWS, len(rows) - 1), 0, -1):
            outer, inner = inwards[count - 1][0], inwards[count][0]
            is_apart = abs(outer.baseline - inner.baseline) > _APART * outer.size
            height = abs(inwards[0][0].baseline - outer.baseline)
            if is_apart and height <= _APART * outer.size * (count - 1):
                found += inwards[:count]
                break
    return found


def _keys(row: _Row, page_number: int) -> Iterator[tuple[int, str | int]]:
    """Yield what a row shares with its like on other pages: its words, or its count of pages."""
    height = round(row[0].baseline / 4)
    text = " ".join(line.text for line in sorted(row, key=lambda line: line.left))
    yield height, re.sub(r"\d+", "0", text) if re.search(r"[^\W\d]", text) else text
    for line in row:
        for number in _OUTER_NUMBER.findall(line.text) if len(line.text) < 100 else ():
            yield height, int(number) - page_number


def _is_page_number(row: _Row) -> bool:
    pattern = _PAGE_NUMBER if 0 < row[0].baseline < _BOTTOM_MARGIN else _BARE_NUMBER
    return len(row) == 1 and bool(pattern.fullmatch(row[0].text))
