"""Writes a page's headings, paragraphs, lists, quotes, tables and code blocks.

Lists, quotes and headings are read from the lines' XPaths, and the rest from `Page.spans`.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate, groupby

from models.page.markdown.containers import Containers, containers_of, prefixes
from models.page.markdown.inline import Span, backticks_for, escape, escape_start, image, inline
from models.page.markdown.tables import MAX_COLUMNS, TABLE_TAGS, Row, innermost_tables, table_lines
from models.page.page import Page

# What follows an unclosed heading lies within it, but is none.
_HEADING = re.compile(r"/h([1-6])\[\d+\](?:/(?!p\[|li\[|tr\[|h\d)[^/]+){0,2}$")
_NOT_IN_TABLES = re.compile(r"/(?:h[1-6]|pre)\[")
_MAX_CELL = 1_000
_MAX_SPAN_LINES = 20

_Block = tuple[str, list[str]]
"""An XPath, and the lines of Markdown that stand there."""


def markdown_of(page: Page) -> str | None:
    """Return the main text as Markdown, or None if the page was stored without its markup.

    Crawled text stays text: it cannot add markup or HTML of its own.
    """
    if page.spans is None:
        return None
    written: list[str] = []
    previous: Containers = []
    writer = _Writer(page)
    for xpath, lines in writer.blocks():
        containers = containers_of(xpath, writer.item_numbers, previous)
        gap, first, rest = prefixes(containers, previous) if containers else ("", "", "")
        if written and gap is not None:
            written.append(gap)
        written.append(first + lines[0])
        for line in lines[1:]:
            written.append((rest + line).rstrip(" "))
        previous = containers
    return "\n".join(written)


class _Writer:
    """Turns a page's main lines into blocks. Spans count visible characters from its start."""

    def __init__(self, page: Page) -> None:
        self._lines, self._code = page.lines, dict(page.code)
        sizes = [len(text) - text.count(" ") for text, _, _, _ in page.lines]
        self._edges = [0, *accumulate(sizes)]
        self._edge_set = set(self._edges)
        self._inline: dict[int, list[Span]] = defaultdict(list)
        self._images: deque[tuple[int, str]] = deque()  # each with the line that follows it
        self._wholes: dict[int, Span] = {}  # the code block or table that holds a line
        self._rows: dict[Span, list[Row]] = {}
        self.item_numbers: dict[str, str] = {}  # by XPath
        spans = list(map(Span._make, zip(*page.spans or (), strict=True)))
        for span in spans:
            if span.tag == "pre":
                self._place_code(span)
        for rows in innermost_tables(spans):
            self._place_table(rows)
        self._last_images: dict[int, list[str]] = {  # by the id of the cell that they end
            id(cell): [] for rows in self._rows.values() for row in rows for cell in row
        }
        self._place_all(spans)

    def blocks(self) -> Iterator[_Block]:
        """Yield the blocks of the main text in order."""
        main = (number for number, line in enumerate(self._lines) if not line.boilerplate)
        for holder, run in groupby(
            main, lambda at: self._wholes.get(at) or self._lines[at].xpath or at
        ):
            numbers = list(run)
            xpath = self._lines[numbers[0]].xpath
            if holder in self._rows:
                xpath = xpath.rpartition("/table[")[0]
            yield from self._images_up_to(numbers[-1], xpath)
            if isinstance(holder, Span) and holder.tag == "table":
                yield xpath, table_lines(self._rows[holder], self._cell_texts)
            elif isinstance(holder, Span):
                yield xpath, self._fenced(numbers, holder.value)
            elif heading := _HEADING.search(xpath):
                text = " ".join(map(self._text, numbers)).removesuffix("¶")
                text = re.sub(r"(?<!\S)#+ ?$", r"\\\g<0>", text) if "#" in text else text
                yield xpath, [f"{'#' * int(heading[1])} {text}"]
            else:
                texts = [f"{escape_start(self._text(number))}\\" for number in numbers]
                texts[-1] = texts[-1][:-1]  # a backslash breaks the line
                yield xpath, texts
        yield from self._images_up_to(len(self._lines), "")

    def _images_up_to(self, number: int, xpath: str) -> Iterator[_Block]:
        """Yield the images that stand between lines, up to those before a line."""
        while self._images and self._images[0][0] <= number:
            yield xpath, [image(self._images.popleft()[1])]

    def _numbers(self, span: Span) -> range:
        """Return the lines that hold a span's text."""
        return range(bisect_right(self._edges, span.start) - 1, bisect_left(self._edges, span.stop))

    def _place_code(self, span: Span) -> None:
        numbers = self._numbers(span)
        if numbers.start not in self._wholes:  # else an outer <pre> has these lines
            self._wholes.update(dict.fromkeys(numbers, span))

    def _place_all(self, spans: list[Span]) -> None:
        """Give each span to its lines. An image has no extent, so the order tells its cell."""
        last_cells = {id(rows[-1][-1]) for rows in self._rows.values()}
        cell = None
        for span in spans:
            if span.tag in TABLE_TAGS:
                # What follows a table's last word may as well follow the table.
                is_last = id(span) in last_cells and span.start < span.stop
                cell = span if id(span) in self._last_images and not is_last else None
            elif cell and span.tag == "img" and span.start == span.stop == cell.stop:
                self._last_images[id(cell)].append(image(span.value))
            elif span.tag != "pre":
                self._place(span)

    def _place(self, span: Span) -> None:
        numbers = self._numbers(span)
        if span.tag == "li":
            item_number, _, xpath = span.value.partition(" ")
            self.item_numbers[xpath] = item_number
        elif not numbers:
            self._images.append((numbers.start, span.value))
        else:
            for number in numbers[:_MAX_SPAN_LINES]:
                self._inline[number].append(span)

    def _place_table(self, rows: list[Row]) -> None:
        cells = [cell for row in rows for cell in row]
        if not cells or cells[0].start == cells[-1].stop:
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
        if not 1 < columns <= MAX_COLUMNS:
            return False
        numbers = self._numbers(table)
        if cells[0].tag == cells[1].tag == "th" and len(numbers) <= 2 * len(cells):
            return True  # under a header row, a line of code is a cell's text
        paths = (self._lines[number].xpath for number in numbers)
        return not any(_NOT_IN_TABLES.search(path.rpartition("/table[")[2]) for path in paths)

    def _cell_texts(self, row: Row) -> list[str]:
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
        return [" ".join(filter(None, pieces[cell] + self._last_images[id(cell)])) for cell in row]
