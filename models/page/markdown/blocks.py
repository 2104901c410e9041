"""Writes a page's headings, paragraphs, lists, quotes, tables and code blocks.

Lists, quotes and headings are read from the lines' XPaths, and the rest from `Page.spans`.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby

from models.page.markdown.inline import Span, backticks_for, escape, escape_start, image, inline
from models.page.page import Page

_CONTAINER = re.compile(r"/(ol\[\d+\]/)?(li|blockquote)\[(\d+)\]")
_HEADING = re.compile(r"/h([1-6])\[")
_NOT_IN_TABLES = re.compile(r"/(?:h[1-6]|pre)\[")
_TABLE_TAGS = ("table", "tr", "td", "th")
_MAX_DEPTH = 8
_MAX_CELL = 1_000
_MAX_COLUMNS = 50
_MAX_SPAN_LINES = 20

_Containers = list[tuple[str, str]]
_Block = tuple[str, list[str]]
"""An XPath, and the lines of Markdown that stand there."""


def markdown_of(page: Page) -> str | None:
    """Return the main text as Markdown, or None if the page was stored without its markup.

    Crawled text stays text: it cannot add markup or HTML of its own.
    """
    if page.spans is None:
        return None
    written: list[str] = []
    previous: _Containers = []
    for xpath, lines in _Writer(page).blocks():
        containers = _containers(xpath)
        gap, first, rest = _prefixes(containers, previous) if containers else ("", "", "")
        if written and gap is not None:
            written.append(gap)
        written.append(first + lines[0])
        for line in lines[1:]:
            written.append((rest + line).rstrip(" "))
        previous = containers
    return "\n".join(written)


def _containers(xpath: str) -> _Containers:
    """Return the XPath and the marker of each list item and quote around a line."""
    if "/li[" not in xpath and "/blockquote[" not in xpath:
        return []
    return [
        (xpath[: step.end()], "> " if step[2] != "li" else f"{step[3]}. " if step[1] else "- ")
        for step in _CONTAINER.finditer(xpath)
    ][:_MAX_DEPTH]


def _prefixes(containers: _Containers, previous: _Containers) -> tuple[str | None, str, str]:
    """Return the blank line before a block, if any, and the starts of its first and later lines."""
    shared = [own for own, other in zip(containers, previous, strict=False) if own == other]
    new = containers[len(shared) :]
    first = rest = indent = "".join([_continuation(marker) for _, marker in shared])
    for _, marker in new:
        first, rest = first + marker, rest + _continuation(marker)
    return None if _is_tight(shared, new, previous) else indent.rstrip(), first, rest


def _is_tight(shared: _Containers, new: _Containers, previous: _Containers) -> bool:
    """Return whether a block starts a list item that needs no blank line before it."""
    if not new or new[0][1] == "> ":
        return False
    if len(previous) > len(shared):
        return new[0][0].rpartition("[")[0] == previous[len(shared)][0].rpartition("[")[0]
    return bool(shared) and new[0][1] in ("- ", "1. ")


def _continuation(marker: str) -> str:
    return marker if marker == "> " else " " * len(marker)


def _innermost_tables(spans: list[Span]) -> list[list[list[Span]]]:
    """Return the rows of cells of each table that holds no other table."""
    tables: list[list[list[Span]]] = []
    stop = 0
    for span in spans:
        if span.tag == "table":
            if span.start < stop:
                tables.pop()
            tables.append([[]])
            stop = span.stop
        elif span.tag in _TABLE_TAGS and tables and span.stop <= stop:
            if span.tag == "tr":
                tables[-1].append([])
            else:
                tables[-1][-1].append(span)
    return tables


class _Writer:
    """Turns a page's main lines into blocks. Spans count visible characters from its start."""

    def __init__(self, page: Page) -> None:
        self._lines, self._code = page.lines, dict(page.code)
        sizes = [len(text) - text.count(" ") for text, _, _, _ in page.lines]
        self._edges = [0, *accumulate(sizes)]
        self._edge_set = set(self._edges)
        self._inline: dict[int, list[Span]] = defaultdict(list)
        self._images: dict[int, list[Span]] = defaultdict(list)  # before each line
        self._wholes: dict[int, Span] = {}  # the code block or table that holds a line
        self._rows: dict[Span, list[list[Span]]] = {}
        spans = list(map(Span._make, zip(*page.spans or (), strict=True)))
        for span in spans:
            if span.tag not in _TABLE_TAGS:
                self._place(span)
        for rows in _innermost_tables(spans):
            self._place_table([row for row in rows if row and row[0].start < row[-1].stop])

    def blocks(self) -> Iterator[_Block]:
        """Yield the blocks of the main text in order."""
        main = (number for number, line in enumerate(self._lines) if not line.boilerplate)
        for holder, run in groupby(
            main, lambda at: self._wholes.get(at) or self._lines[at].xpath or at
        ):
            numbers = list(run)
            xpath = self._lines[numbers[0]].xpath
            if isinstance(holder, Span) and holder.tag == "table":
                yield xpath.rpartition("/table[")[0], self._table(self._rows[holder])
                continue
            for number in numbers:
                for span in self._images.get(number, ()):
                    yield xpath, [image(span.value)]
            if isinstance(holder, Span):
                yield xpath, self._fenced(numbers, holder.value)
            elif heading := _HEADING.search(xpath):
                text = " ".join(map(self._text, numbers)).removesuffix("¶")
                text = re.sub(r"(?<!\S)#+ ?$", r"\\\g<0>", text) if "#" in text else text
                yield xpath, [f"{'#' * int(heading[1])} {text}"]
            else:
                texts = [f"{escape_start(self._text(number))}\\" for number in numbers]
                texts[-1] = texts[-1][:-1]  # a backslash breaks the line
                yield xpath, texts

    def _numbers(self, span: Span) -> range:
        """Return the lines that hold a span's text."""
        return range(bisect_right(self._edges, span.start) - 1, bisect_left(self._edges, span.stop))

    def _place(self, span: Span) -> None:
        numbers = self._numbers(span)
        if span.tag == "pre":
            if numbers.start not in self._wholes:  # else an outer <pre> has these lines
                self._wholes.update(dict.fromkeys(numbers, span))
        elif not numbers:
            self._images[numbers.start].append(span)
        else:
            for number in numbers[:_MAX_SPAN_LINES]:
                self._inline[number].append(span)

    def _place_table(self, rows: list[list[Span]]) -> None:
        if not (cells := [cell for row in rows for cell in row]):
            return
        table = Span("table", cells[0].start, cells[-1].stop, "")
        is_on_edges = {table.start, table.stop} <= self._edge_set
        if is_on_edges and self._is_data(table, cells, max(map(len, rows))):
            self._rows[table] = rows
            self._wholes.update(dict.fromkeys(self._numbers(table), table))

    def _text(self, number: int) -> str:
        """Return the Markdown of a whole line."""
        if number not in self._inline:
            return escape(self._lines[number].text)
        return self._parts(number, [(self._edges[number], self._edges[number + 1])])[0]

    def _parts(self, number: int, ranges: list[tuple[int, int]]) -> list[str]:
        """Return the Markdown of a line within each of some ranges, which are in order."""
        text, spans = self._lines[number].text, self._inline.get(number, [])
        offset, end = self._edges[number : number + 2]
        word_ends = list(accumulate(map(len, text.split(" "))))

        def index_of(position: int) -> int:
            """Return where a visible character stands in the text, which also has spaces."""
            return position - offset + bisect_right(word_ends, position - offset)

        starts, parts = [max(span.start, offset) for span in spans], []
        for start, stop in ranges:
            start, stop = max(start, offset), min(stop, end)
            if start >= stop:
                parts.append("")
                continue
            first, inside = index_of(start), []
            for span in spans[bisect_left(starts, start) : bisect_left(starts, stop)]:
                opens = index_of(max(span.start, start)) - first
                closes = index_of(min(span.stop, stop) - 1) + 1 - first
                inside.append(Span(span.tag, opens, max(closes, opens), span.value))
            parts.append(inline(text[first : index_of(stop - 1) + 1], inside))
        return parts

    def _fenced(self, numbers: list[int], language: str) -> list[str]:
        code = "\n".join(self._code.get(number, self._lines[number].text) for number in numbers)
        fence = backticks_for(code, 3)
        return [
            fence + language,
            *code.replace("\r\n", "\n").replace("\r", "\n").split("\n"),
            fence,
        ]

    def _is_data(self, table: Span, cells: list[Span], columns: int) -> bool:
        """Return whether a table holds data. Older pages use tables to lay out their parts."""
        sizes = [cell.stop - cell.start for cell in cells]
        if sum(sizes) != table.stop - table.start or max(sizes) > _MAX_CELL:
            return False
        if not 1 < columns <= _MAX_COLUMNS:
            return False
        paths = (self._lines[number].xpath for number in self._numbers(table))
        return not any(_NOT_IN_TABLES.search(path.rpartition("/table[")[2]) for path in paths)

    def _table(self, rows: list[list[Span]]) -> list[str]:
        table = []
        for row in rows:
            cells = []
            for cell, text in zip(row, self._cell_texts(row), strict=True):
                width = min(int(cell.value), _MAX_COLUMNS) if cell.value.isdecimal() else 1
                cells += [text.replace("|", "\\|"), *[""] * (width - 1)]
            table.append(cells)
        columns = max(map(len, table))
        table[:1] = [table[0] + [""] * (columns - len(table[0])), ["---"] * columns]
        return [f"| {' | '.join(cells)} |" for cells in table]

    def _cell_texts(self, row: list[Span]) -> list[str]:
        """Return the Markdown of each cell, which may share a line or have several."""
        cells_by_line: dict[int, list[Span]] = defaultdict(list)
        for cell in row:
            for number in self._numbers(cell):
                cells_by_line[number].append(cell)
        pieces: dict[Span, list[str]] = defaultdict(list)
        for number, cells in cells_by_line.items():
            parts = self._parts(number, [(cell.start, cell.stop) for cell in cells])
            for cell, part in zip(cells, parts, strict=True):
                pieces[cell].append(part)
        return [" ".join(filter(None, pieces[cell])) for cell in row]
