"""A job's results as files for other programs. docs/results.md describes the formats."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from crawler.output.export.pages import (
    OBJECT_COLUMNS,
    PAGE_COLUMNS,
    Selection,
    object_rows,
    page_rows,
)
from crawler.output.export.parquet import write_parquet
from crawler.output.export.sites import SITE_COLUMNS, site_rows
from crawler.output.export.tables import Columns, Row, write_csv, write_json, write_json_lines
from crawler.output.export.warc import write_warc
from crawler.output.files import write_file
from crawler.storage.base import Store
from models.errors import FocusError

__all__ = ["Selection", "export"]

_WRITERS: dict[str, Callable[[Iterable[Row], Columns, BinaryIO], int]] = {
    ".jsonl": write_json_lines,
    ".jl": write_json_lines,
    ".ndjson": write_json_lines,
    ".json": write_json,
    ".csv": write_csv,
    ".parquet": write_parquet,
}
_TABLES = {
    "pages": (page_rows, PAGE_COLUMNS),
    "objects": (object_rows, OBJECT_COLUMNS),
    "sites": (site_rows, SITE_COLUMNS),
}


def export(store: Store, target: str, rows: str, selection: Selection) -> int:
    """Write the format of the file's extension, or JSON Lines for `-`. Return the row count."""
    rows_of, columns = _TABLES[rows]
    if target == "-":
        return write_json_lines(rows_of(store, selection), columns, sys.stdout.buffer)
    path = Path(target).expanduser()
    ending = path.suffix.lower()
    if path.name.lower().endswith((".warc", ".warc.gz")):
        if rows != "pages":
            raise FocusError(f"A WARC file holds pages: write the {rows} to .csv or .jsonl.")
        with write_file(path) as file:
            return write_warc(store, selection, file, path.name, compress=ending == ".gz")
    if ending not in _WRITERS:
        raise FocusError(
            f"{target} names no format: end it in .jsonl, .json, .csv, .parquet, .warc or .warc.gz."
        )
    with write_file(path) as file:
        return _WRITERS[ending](rows_of(store, selection), columns, file)
