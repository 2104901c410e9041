"""Scrapy's feeds, with a resumed job's earlier results in them and no failure passed over."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.defer import ensure_awaitable

from crawler.items import item_from_bytes, json_from_bytes
from crawler.job import Job
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Part
from models.errors import FocusError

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

    def open_spider(self, spider: Spider) -> None:
        """Open the feeds, and start those that overwrite their file with the earlier results."""
        super().open_spider(spider)
        job = Job.of(self.crawler)
        self._guard = job.guard
        overwriting = [slot for slot in self.slots if slot.feed_options.get("overwrite")]
        if overwriting and isinstance(spider, FocusedSpider) and not job.store.shared:
            appending = [slot for slot in self.slots if slot not in overwriting]
            copying = list(filter(_takes_stored_json, overwriting))
            self.slots = [slot for slot in overwriting if slot not in copying]
            with self._guard, self._writing():
                for fetch, parts in job.store.journal(parts=[Part.ITEM]):
                    if parts and (fetch.found or job.options["FOCUS_KEEP_ALL"]):
                        self._write_stored(parts[Part.ITEM], copying, spider)
            self.slots += copying + appending
            self._flush()

    def item_scraped(self, item: Any, spider: Spider) -> None:
        with self._writing():
            super().item_scraped(item, spider)
        self._flush()

    def _write_stored(self, item: bytes, copying: list[Any], spider: Spider) -> None:
        for slot in copying:
            slot.start_exporting()
            slot.file.write(json_from_bytes(item) + b"\n")
            slot.itemcount += 1
        if self.slots:
            super().item_scraped(item_from_bytes(item), spider)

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
            cause = getattr(error, "strerror", None) or repr(error)
            self._guard.fail(f"The results cannot be written: {cause}.")


def _takes_stored_json(slot: Any) -> bool:
    """Return whether the feed would write an item just as the job stores it."""
    options = slot.feed_options
    is_json_lines = slot.exporters[slot.format] is JsonLinesItemExporter
    return is_json_lines and options["encoding"] == "utf-8" and not any(map(options.get, _SHAPING))
