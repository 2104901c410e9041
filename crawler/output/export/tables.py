"""Rows as JSON and as CSV, by the feeds' exporters. Each writer returns how many it wrote."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from scrapy.exporters import BaseItemExporter

from crawler.exporters import (
    SafeCsvItemExporter,
    SafeJsonItemExporter,
    SafeJsonLinesItemExporter,
    Utf8Encoder,
)

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]
Columns = Mapping[str, type]
"""The columns that a table always has. Its rows may bring more."""

_SPREADSHEET_CELL = 32_767


def as_json(row: Row) -> bytes:
    return Utf8Encoder(ensure_ascii=False).encode(row).encode()


def write_json_lines(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    return _write(rows, SafeJsonLinesItemExporter(file, encoding="utf-8"))


def write_json(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    return _write(rows, SafeJsonItemExporter(file, encoding="utf-8", indent=0))


def write_csv(rows: Iterable[Row], columns: Columns, file: BinaryIO) -> int:
    """Write CSV, with the byte order mark by which spreadsheets recognise UTF-8."""
    with surveyed(rows, columns) as (kinds, again):
        exporter = SafeCsvItemExporter(
            file, include_headers_line=False, fields_to_export=list(kinds), encoding="utf-8-sig"
        )
        exporter.export_item({name: name for name in kinds})  # also if there are no rows
        return _write(_warning_of_long_cells(again), exporter)


def _write(rows: Iterable[Row], exporter: BaseItemExporter) -> int:
    count = 0
    exporter.start_exporting()
    for row in rows:
        exporter.export_item(row)
        count += 1
    exporter.finish_exporting()
    return count


def _warning_of_long_cells(rows: Iterable[Row]) -> Iterator[Row]:
    overlong = 0
    for row in rows:
        overlong += any(len(str(value)) > _SPREADSHEET_CELL for value in row.values())
        yield row
    if overlong:
        logger.warning(
            "Excel holds 32,767 characters in a cell, and %d of the rows have a longer one.",
            overlong,
        )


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
