"""Finds the rows of a page's tables, and writes them as GitHub's tables."""

from collections.abc import Callable

from models.page.markdown.inline import Span

TABLE_TAGS = ("table", "tr", "td", "th")
MAX_COLUMNS = 50
_MAX_REPEATED = 200  # characters

Row = list[Span]


def innermost_tables(spans: list[Span]) -> list[list[Row]]:
    """Return the rows of cells of each table that holds no other table."""
    tables: list[list[Row]] = []
    stop = 0
    for span in spans:
        if span.tag == "table":
            if span.start < stop:
                tables.pop()
            tables.append([[]])
            stop = span.stop
        elif span.tag in TABLE_TAGS and tables and span.stop <= stop:
            if span.tag == "tr":
                tables[-1].append([])
            else:
                tables[-1][-1].append(span)
    return [[row for row in rows if row] for rows in tables]


def table_lines(rows: list[Row], texts_of: Callable[[Row], list[str]]) -> list[str]:
    """Return a table's Markdown. A cell that spans rows stands in each, so no column shifts."""
    table: list[list[str]] = []
    above: dict[int, tuple[int, str]] = {}  # by column: the row at which a cell ends, and its text
    for number, row in enumerate(rows):
        cells = {column: text for column, (stop, text) in above.items() if stop > number}
        column = 0
        for cell, text in zip(row, texts_of(row), strict=True):
            while column in cells:
                column += 1
            width, height = _extent(cell, len(rows))
            for part in [text.replace("|", "\\|"), *[""] * min(width - 1, MAX_COLUMNS - column)]:
                cells[column] = part
                if height > 1 and column < MAX_COLUMNS:
                    above[column] = number + height, part if len(part) <= _MAX_REPEATED else ""
                column += 1
        if row[0].start < row[-1].stop:
            table.append([cells.get(column, "") for column in range(max(cells) + 1)])
    columns = max(map(len, table))
    table[:1] = [table[0] + [""] * (columns - len(table[0])), ["---"] * columns]
    return [f"| {' | '.join(cells)} |" for cells in table]


def _extent(cell: Span, rows: int) -> tuple[int, int]:
    """Return the columns and the rows that a cell spans. No rows means all that are left."""
    width, _, height = cell.value.partition("x")
    return (
        max(int(width), 1) if width.isdecimal() else 1,
        (int(height) or rows) if height.isdecimal() else 1,
    )
