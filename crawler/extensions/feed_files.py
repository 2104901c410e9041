"""The file of a feed that holds rows already: reading, mending and widening it."""

import codecs
import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage

from models.errors import FocusError
from models.files import atomic_write

_DIALECT = ("dialect", "delimiter", "quotechar", "escapechar", "doublequote", "quoting")

csv.field_size_limit(2**31 - 1)  # a cell holds a whole page


def local_path(slot: FeedSlot) -> Path | None:
    """Return the feed's file, unless it is remote, a pipe or a device."""
    if not isinstance(slot.storage, FileFeedStorage):
        return None
    path = Path(slot.storage.path)
    return path if path.is_file() or not path.exists() else None


def size_of(path: Path | None) -> int:
    """Return a file's size, which is 0 if there is none."""
    return path.stat().st_size if path and path.exists() else 0


@dataclass
class RowFile:
    """A local file of JSON Lines or CSV. Such a file is valid after each row."""

    path: Path
    encoding: str
    csv_options: Mapping[str, Any] | None
    """The `item_export_kwargs` of a CSV feed."""

    @classmethod
    def of(cls, slot: FeedSlot, options: Mapping[str, Any]) -> Self | None:
        """Return a slot's file, if it is of this kind. `options` are its feed's in FEEDS."""
        path, exporter = local_path(slot), slot.exporters[slot.format]
        is_csv = issubclass(exporter, CsvItemExporter)
        has_rows = is_csv or issubclass(exporter, JsonLinesItemExporter)
        if not (path and has_rows) or options.get("postprocessing"):
            return None
        csv_options = options["item_export_kwargs"] if is_csv else None
        return cls(path, options["encoding"] or "utf-8", csv_options)

    def header(self) -> list[str]:
        """Return the names of a CSV file's columns, or nothing if it has none."""
        if self.csv_options is None or not self.csv_options.get("include_headers_line", True):
            return []
        return [name.removeprefix("\ufeff") for name in next(self._rows(), ([], 0))[0]]

    def check_columns(self, fields: Mapping[str, str] | Iterable[str] | None) -> None:
        """Refuse to append rows with these fields, or this delimiter, under another header."""
        header = self.header()
        wanted = list(fields.values() if isinstance(fields, Mapping) else fields or header)
        has_other_delimiter = len(header) == 1 and not set(header[0]).isdisjoint(",;\t")
        if header and (header != wanted or has_other_delimiter):
            raise FocusError(
                f"{self.path} has other columns than this feed, so it cannot be continued. "
                "Name another file, or use -O."
            )

    def urls_after(self, offset: int) -> Iterator[str | None]:
        """Yield the `url` of each whole row that ends after `offset`, or None if it has none."""
        names = self.header()
        for row, end in islice(self._rows(), bool(names), None):
            if end > offset:
                fields = dict(zip(names, row, strict=False)) if names else row
                yield str(url) if isinstance(fields, dict) and (url := fields.get("url")) else None

    def drop_torn_row(self, offset: int) -> None:
        """Cut off a last row that was written only in part, but nothing before `offset`."""
        whole = max([offset, max((end for _, end in self._rows()), default=0)])
        if whole < size_of(self.path):
            os.truncate(self.path, whole)

    def end_last_line(self) -> None:
        """Add the line break that an editor may have left out."""
        encoder = codecs.getincrementalencoder(self.encoding)()
        encoder.encode("\n")  # which takes the byte order mark
        line_break = encoder.encode("\n")
        with self.path.open("a+b") as file:
            file.seek(max(file.tell() - len(line_break), 0))
            if file.read() != line_break:
                file.write(line_break)

    def add_columns(self, names: list[str]) -> None:
        """Give a CSV file further columns, which are empty in its present rows."""
        with atomic_write(self.path) as file:
            text = io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
            writer = csv.writer(text, **self._dialect())
            for number, (cells, _) in enumerate(self._rows()):
                writer.writerow(cells + (names if number == 0 else [""] * len(names)))
            text.detach()

    def _dialect(self) -> dict[str, Any]:
        return {name: value for name, value in (self.csv_options or {}).items() if name in _DIALECT}

    def _rows(self) -> Iterator[tuple[Any, int]]:
        """Yield each whole row, and the offset at which it ends."""
        end, is_over = 0, False

        def whole_lines(file: Iterable[str]) -> Iterator[str]:
            nonlocal end, is_over
            encoder = codecs.getincrementalencoder(self.encoding)("surrogateescape")
            for line in file:
                if line.endswith("\n"):
                    end += len(encoder.encode(line))
                    yield line
            is_over = True

        with self.path.open(encoding=self.encoding, errors="surrogateescape", newline="\n") as file:
            if self.csv_options is None:
                yield from ((_parsed(line), end) for line in whole_lines(file))
                return
            reader = csv.reader(whole_lines(file), **self._dialect(), strict=True)
            try:
                yield from ((cells, end) for cells in reader)
            except (csv.Error, UnicodeError) as error:
                if not is_over:
                    raise FocusError(
                        f"{self.path}, line {reader.line_num}: this is not CSV, so it cannot be "
                        "continued. Name another file, or use -O."
                    ) from error


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
