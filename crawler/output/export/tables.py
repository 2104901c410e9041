"""Rows as JSON and as CSV. Each writer streams, and returns how many rows it wrote."""

import codecs
import csv
import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from crawler.exporters import as_cell

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]
Columns = Mapping[str, type]
"""The columns that a table always has. Its rows may bring more."""

_SPREADSHEET_CELL = 32_767


def as_json(row: Row) -> bytes:
    # A page's JSON-LD may hold half of a surrogate pair, which no reader of UTF-8 accepts.
    return json.dumps(row, ensure_ascii=False).encode(errors="replace")


def write_json_lines(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    count = 0
    for row in rows:
        file.write(as_json(row) + b"\n")
        count += 1
    return count


def write_json(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    count = 0
    file.write(b"[")
    for row in rows:
        file.write((b",\n" if count else b"\n") + as_json(row))
        count += 1
    file.write(b"\n]\n")
    return count


def write_csv(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    """Write CSV, with the byte order mark by which spreadsheets recognise UTF-8."""
    count = overlong = 0
    with surveyed(rows, columns) as (kinds, again):
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
        writer.writerow(map(as_cell, kinds))
        for row in again:
            cells = [as_cell(row.get(name)) for name in kinds]
            writer.writerow(cells)
            count += 1
            overlong += any(len(str(cell)) > _SPREADSHEET_CELL for cell in cells)
    if overlong:
        logger.warning(
            "Excel holds 32,767 characters in a cell, and %d of the rows have a longer one.",
            overlong,
        )
    return count


@contextmanager
def surveyed(
    rows: Iterable[Row], columns: Columns
) -> Iterator[tuple[dict[str, set[type]], Iterator[Row]]]:
    """Return every column with the types of its values, and the rows again.

    The last row may bring a spider's own field. The rows wait on disk, since a running job would
    have others at a second reading.
    """
    kinds: dict[str, set[type]] = {name: set() for name in columns}
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            spool.write(as_json(row) + b"\n")
            for name, value in row.items():
                kinds.setdefault(name, set()).add(_kind(value))
        spool.seek(0)
        yield {name: seen - {type(None)} for name, seen in kinds.items()}, map(json.loads, spool)


def _kind(value: Any) -> type:
    is_huge = isinstance(value, int) and abs(value) >= 2**63
    return object if is_huge else type(value)
