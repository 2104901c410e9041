"""Reads a table as spreadsheets and people save it: any delimiter, titles, comments, empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from crawler.inputs.files import DELIMITERS, is_blank_or_comment
from models.errors import FocusError

MAX_TITLE_ROWS = 8
_SAMPLE_LINES = 50

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole page


class Row(NamedTuple):
    """A table's row, and the number of the line on which it starts."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Return a cell, which is empty if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def names(self) -> list[str]:
        """The cells as the names of columns."""
        return list(map(column_name, self.cells))


class Table(NamedTuple):
    """A header and the rows below it. Without a header that the reader knows, all rows."""

    header: Row | None
    rows: Iterator[Row]


def read_table(
    lines: Iterable[str],
    where: object,
    is_header: Callable[[Row], object],
    is_data: Callable[[Row], object] = lambda row: False,
    delimiters: str = DELIMITERS,
) -> Table:
    """Return the table in some lines. A line without a delimiter is a row of one cell.

    Args:
        lines: With their endings. They are read as the rows are.
        where: The file's name, for messages.
        is_header: Whether a row names the columns that the caller needs.
        is_data: Whether a row holds what the caller needs. No header can follow such a row.
        delimiters: The possible ones, the likeliest first.
    """
    rest = iter(lines)
    sample = list(islice(rest, _SAMPLE_LINES))
    heads = {delimiter: list(_rows(sample, delimiter, where)) for delimiter in delimiters}
    starts = [
        (row, delimiter)
        for delimiter, head in heads.items()
        for row in head[:MAX_TITLE_ROWS]
        if is_header(row) or is_data(row)
    ]
    first_line = min((row.line for row, _ in starts), default=0)
    headers = [start for start in starts if start[0].line == first_line and is_header(start[0])]
    if not headers:
        best = max(heads, key=lambda delimiter: _fit(heads[delimiter], is_data))
        return Table(None, _rows(chain(sample, rest), best, where))
    header, delimiter = max(headers, key=lambda start: len(start[0].cells) > 1)
    rows = _rows(chain(sample, rest), delimiter, where)
    # Files that were joined repeat their header.
    return Table(header, (row for row in rows if row.line > header.line and not _same(row, header)))


def column_name(cell: str) -> str:
    """Return a header's cell in lower case, with spaces in place of punctuation."""
    return re.sub(r"[\W_]+", " ", cell).strip().casefold()


def _same(row: Row, header: Row) -> bool:
    return list(map(str.casefold, row.cells)) == list(map(str.casefold, header.cells))


def _fit(rows: Sequence[Row], is_data: Callable[[Row], object]) -> tuple[int, int]:
    """Return how many rows a delimiter splits into data, and how many into equally many cells.

    `csv.Sniffer` is misled by decimal commas, and by the commas in URLs and sentences.
    """
    split = [row for row in rows if len(row.cells) > 1]
    widths = Counter(len(row.cells) for row in split)
    return sum(bool(is_data(row)) for row in split), max(widths.values(), default=0)


def _rows(lines: Iterable[str], delimiter: str, where: object) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    number = 1
    try:
        for cells in reader:
            if not is_blank_or_comment(delimiter.join(cells)):
                yield Row(number, [cell.strip() for cell in cells])
            number = reader.line_num + 1
    except csv.Error as error:
        raise FocusError(f"{where}, line {number}: {error}.") from error
