"""Feeds whose file holds results already: replacing it safely, and appending to it."""

import csv
import io
import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from scrapy import Spider
from scrapy.exporters import (
    CsvItemExporter,
    JsonItemExporter,
    JsonLinesItemExporter,
    XmlItemExporter,
)
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage

from models.files import atomic_write

logger = logging.getLogger(__name__)


class ReplacingStorage(io.BufferedIOBase):
    """A feed's storage and its file in one. It writes to a draft until `publish` is called."""

    def __init__(self, path: Path) -> None:
        self.is_whole = True
        """Whether the draft may replace the earlier file."""
        self._path = path
        self._draft = ExitStack()
        self._file: BinaryIO | None = None
        self._is_published = False

    def open(self, spider: Spider) -> Self:
        self._file = self._draft.enter_context(atomic_write(self._path))
        return self

    def publish(self) -> None:
        """Replace the earlier file with the draft, and append to it from now on."""
        if self._file and self.is_whole and not self._is_published:
            self._draft.close()
            self._file, self._is_published = self._path.open("ab"), True

    def store(self, file: object) -> None:
        self.publish()
        if self._file and self._is_published:
            self._file.close()
        with suppress(OSError):  # an error makes `atomic_write` drop its draft
            self._draft.__exit__(OSError, OSError(), None)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        assert self._file is not None
        return self._file.write(data)

    def flush(self) -> None:
        if self._file and not self._file.closed:
            self._file.flush()


def earlier_file(slot: FeedSlot) -> Path | None:
    """Return the feed's local file, if that exists and is not empty."""
    if not isinstance(slot.storage, FileFeedStorage):
        return None
    path = Path(slot.storage.path)
    return path if path.is_file() and path.stat().st_size else None


def is_line_based(slot: FeedSlot) -> bool:
    """Return whether the feed's file is valid after each item."""
    has_lines = issubclass(slot.exporters[slot.format], JsonLinesItemExporter | CsvItemExporter)
    return has_lines and not slot.feed_options.get("postprocessing")


def prepare_append(slot: FeedSlot, path: Path) -> list[str] | None:
    """Make the feed continue its file. Return the columns, if the file's header fixes them."""
    exporter, options = slot.exporters[slot.format], slot.feed_options
    if issubclass(exporter, JsonItemExporter | XmlItemExporter):
        logger.warning(
            "%s is not empty, so appending makes it invalid %s. Use -O, which writes all of a "
            "job's results, or append to a .jsonl file.",
            path,
            slot.format.upper(),
        )
    if not issubclass(exporter, CsvItemExporter):
        return None
    arguments = options["item_export_kwargs"]
    has_header = arguments.get("include_headers_line", True)
    # A copy, since later batches of the feed share the options and need their header.
    slot.feed_options = options | {
        "item_export_kwargs": arguments | {"include_headers_line": False}
    }
    if options["fields"] or not has_header or not is_line_based(slot):
        return None
    with path.open(encoding=options["encoding"] or "utf-8", errors="replace", newline="") as file:
        header = file.readline().removeprefix("\ufeff")
    columns = next(csv.reader([header], delimiter=arguments.get("delimiter", ",")))
    slot.feed_options["fields"] = columns
    return columns
