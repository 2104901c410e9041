"""A job's results for other programs. docs/export.md describes the formats."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from crawler.output.export.markdown import write_folder
from crawler.output.export.pages import (
    CHANGE_COLUMNS,
    CHUNK_COLUMNS,
    OBJECT_COLUMNS,
    PAGE_COLUMNS,
    RECORD_COLUMNS,
    Selection,
    change_rows,
    chunk_rows,
    departed,
    field_rows,
    object_rows,
    page_rows,
    pages_with_url,
    record_rows,
    withdrawn,
)
from crawler.output.export.parquet import write_parquet
from crawler.output.export.search_index import SearchIndex
from crawler.output.export.sites import SITE_COLUMNS, site_rows
from crawler.output.export.tables import Columns, Row, write_csv, write_json, write_json_lines
from crawler.output.export.warc import write_warc
from crawler.output.files import write_file
from crawler.storage.base import Store
from crawler.storage.skipped import skipped_files
from crawler.utils.caller import flag
from models.errors import FocusError

__all__ = ["CHUNK_SIZE", "Selection", "export"]

CHUNK_SIZE = 2_000  # characters, or about 500 tokens

_WRITERS: dict[str, Callable[[Iterable[Row], Columns, BinaryIO], int]] = {
    ".jsonl": write_json_lines,
    ".jl": write_json_lines,
    ".ndjson": write_json_lines,
    ".json": write_json,
    ".csv": write_csv,
    ".parquet": write_parquet,
}
_LOGIN = re.compile(r"[^/\\:]{2,}:[^/\\].*@")  # of a URL that lacks its scheme
_NO_PAGES = ("sites", "skipped", "changes")
_SKIPPED_COLUMNS: Columns = {"url": str, "cause": str, "referrer": str, "depth": int}


def export(
    store: Store,
    target: str,
    rows: str,
    selection: Selection,
    chunk_size: int = CHUNK_SIZE,
    *,
    prune: bool = False,
    fields: Sequence[str] = (),
) -> int:
    """Write the job's rows of one kind, and return their number.

    `target` is a file whose extension names the format, a folder, an index's URL, or `-` for JSON
    Lines on standard output. With `prune`, a folder or an index loses the pages that are gone.
    `fields` are the schema.org properties that the rows of the kind "facts" have as columns.
    """
    if selection.permitted and rows in _NO_PAGES:
        raise FocusError(f"{flag('permitted')} is for rows with a page's content, not for {rows}.")
    table, columns = _table(store, rows, selection, chunk_size, fields)
    if selection.everything and rows not in _NO_PAGES:
        columns = {**columns, "left_out": str}
    path = Path(target).expanduser()
    ending = path.suffix.lower()
    is_index = target.lower().startswith(("http://", "https://"))
    if not is_index and ("://" in target or _LOGIN.match(target)):
        raise FocusError("An export goes to a local file or folder, or to an index's http URL.")
    if is_index or target.endswith(("/", os.sep)) or (path.is_dir() and ending not in _WRITERS):
        removed = withdrawn(store, selection) + (departed(store, selection) if prune else [])
        documents = pages_with_url(store, selection) if rows == "pages" else table
        if is_index:
            _require(rows, ["pages", "chunks", "records"], "An index")
            return SearchIndex(target, holds_chunks=rows == "chunks").write(documents, removed)
        _require(rows, ["pages"], "A folder")
        return write_folder(documents, path, removed)
    if prune:
        raise FocusError(f"{flag('prune')} is for a folder or an index: a file is written anew.")
    if target == "-":
        return write_json_lines(table, columns, sys.stdout.buffer)
    if path.name.lower().endswith((".warc", ".warc.gz")):
        _require(rows, ["pages"], "A WARC file")
        with write_file(path) as file:
            return write_warc(store, selection, file, path.name, compress=ending == ".gz")
    if ending not in _WRITERS:
        raise FocusError(
            f"{path.name} names no format: end it in .jsonl, .json, .csv, .parquet, .warc or "
            ".warc.gz, or in / for a folder of Markdown files. An index's URL starts with http."
        )
    with write_file(path) as file:
        return _WRITERS[ending](table, columns, file)


def _table(
    store: Store, rows: str, selection: Selection, chunk_size: int, fields: Sequence[str]
) -> tuple[Iterable[Row], Columns]:
    match rows:
        case "chunks":
            return chunk_rows(store, selection, chunk_size), CHUNK_COLUMNS
        case "facts":
            return field_rows(store, selection, fields), dict.fromkeys(["url", *fields], str)
        case "records":
            return record_rows(store, selection), RECORD_COLUMNS
        case "objects":
            return object_rows(store, selection), OBJECT_COLUMNS
        case "changes":
            return change_rows(store), CHANGE_COLUMNS
        case "sites":
            return site_rows(store, selection), SITE_COLUMNS
        case "skipped":
            return (file._asdict() for file in skipped_files(store)), _SKIPPED_COLUMNS
        case _:
            return page_rows(store, selection), PAGE_COLUMNS


def _require(rows: str, kinds: list[str], holder: str) -> None:
    if rows not in kinds:
        held = " or ".join(kinds)
        raise FocusError(f"{holder} holds {held}: write the {rows} to .csv or .jsonl.")
