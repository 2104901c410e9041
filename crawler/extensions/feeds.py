"""Scrapy's feeds, with a resumed job's earlier results in them and no failure passed over."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.utils.defer import ensure_awaitable

from crawler.extensions.feed_files import (
    ReplacingStorage,
    earlier_file,
    is_line_based,
    prepare_append,
)
from crawler.items import item_from_bytes, json_from_bytes
from crawler.job import Job
from crawler.output.damage import skip_if_damaged
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Fetch, Part
from models.errors import FocusError

logger = logging.getLogger(__name__)

_SHAPING = ("fields", "item_classes", "item_filter", "item_export_kwargs", "batch_item_count")


class ResumingFeedExporter(FeedExporter):
    """Scrapy's feed exporter, which also stops the crawl if a feed cannot be written."""

    def __init__(self, crawler: Crawler) -> None:
        try:
            super().__init__(crawler)
        except NotConfigured:
            if feeds := crawler.settings.getdict("FEEDS"):
                formats = ", ".join(str(options.get("format")) for options in feeds.values())
                raise FocusError(
                    f"Scrapy cannot write a feed: check its URI and format ({formats})."
                ) from None
            raise
        self._drafts: dict[FeedSlot, ReplacingStorage] = {}
        self._columns: dict[Path, list[str]] = {}  # of continued CSV files, until the first item

    def open_spider(self, spider: Spider) -> None:
        """Open the feeds, and start those that overwrite their file with the earlier results."""
        super().open_spider(spider)
        job = Job.of(self.crawler)
        self._guard = job.guard
        overwriting = [slot for slot in self.slots if slot.feed_options.get("overwrite")]
        appending = [slot for slot in self.slots if slot not in overwriting]
        with self._guard, self._writing():
            for slot in appending:
                if (path := earlier_file(slot)) and (columns := prepare_append(slot, path)):
                    self._columns[path] = columns
            is_resumed = not job.store.shared and job.store.progress().fetched
            if overwriting and is_resumed and isinstance(spider, FocusedSpider):
                self.slots = overwriting
                try:
                    self._rewrite(job, spider)
                finally:
                    self.slots += appending

    def item_scraped(self, item: Any, spider: Spider) -> None:
        while self._columns:
            path, columns = self._columns.popitem()
            if missing := [name for name in ItemAdapter(item) if name not in columns]:
                logger.warning("%s has no column for %s; -O writes all.", path, ", ".join(missing))
        with self._writing():
            super().item_scraped(item, spider)
        self._flush()

    def _rewrite(self, job: Job, spider: Spider) -> None:
        """Write the job's results to the feeds. A file is replaced once its successor is whole."""
        for slot in self.slots:
            if (path := earlier_file(slot)) and not slot.feed_options["batch_item_count"]:
                slot.storage = self._drafts[slot] = ReplacingStorage(path)  # type: ignore[assignment]
        copying = list(filter(_takes_stored_json, self.slots))
        self.slots = [slot for slot in self.slots if slot not in copying]
        try:
            for fetch, parts in job.store.journal(parts=[Part.ITEM]):
                if parts and (fetch.found or job.options["FOCUS_KEEP_ALL"]):
                    self._write_stored(fetch, parts[Part.ITEM], copying, spider)
        except BaseException:
            self._abandon_drafts()
            raise
        finally:
            self.slots += copying
        self._flush()
        for slot, draft in self._drafts.items():
            if is_line_based(slot):
                draft.publish()

    def _write_stored(self, fetch: Fetch, data: bytes, copying: list[Any], spider: Spider) -> None:
        line = b""
        with skip_if_damaged(fetch):
            item = item_from_bytes(data) if self.slots else None
            line = json_from_bytes(data)
        if not line:
            return
        for slot in copying:
            slot.start_exporting()
            slot.file.write(line + b"\n")
            slot.itemcount += 1
        super().item_scraped(item, spider)

    def _abandon_drafts(self) -> None:
        for draft in self._drafts.values():
            draft.is_whole = False

    def _flush(self) -> None:
        """Flush the files, for those who read along and in case of a kill."""
        with self._writing():
            for slot in self.slots:
                if slot.file:
                    slot.file.flush()

    async def _close_slot(self, slot: Any, spider: Spider) -> None:
        """Close a feed. Scrapy would only log a failure here, and exit with 0."""
        store = slot.storage.store

        async def store_or_fail(file: Any) -> None:
            with self._writing(Exception):
                await ensure_awaitable(store(file))

        slot.storage.store = store_or_fail
        with self._writing():
            await super()._close_slot(slot, spider)

    @contextmanager
    def _writing(self, errors: type[Exception] = OSError) -> Iterator[None]:
        try:
            yield
        except errors as error:
            self._abandon_drafts()
            cause = getattr(error, "strerror", None) or repr(error)
            self._guard.fail(f"The results cannot be written: {cause}.")


def _takes_stored_json(slot: Any) -> bool:
    """Return whether the feed would write an item just as the job stores it."""
    options = slot.feed_options
    is_json_lines = slot.exporters[slot.format] is JsonLinesItemExporter
    return is_json_lines and options["encoding"] == "utf-8" and not any(map(options.get, _SHAPING))
