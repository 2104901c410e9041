"""Scrapy's feeds, with a resumed job's earlier results in them and no failure passed over."""

from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.defer import ensure_awaitable

from crawler.extensions.job import Job
from crawler.items import item_from_bytes, json_from_bytes
from crawler.runtime.lease import META_KEY
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Part
from models.errors import FocusError

_SHAPING = ("fields", "item_classes", "item_filter", "item_export_kwargs", "batch_item_count")


class ResumingFeedExporter(FeedExporter):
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

    @property
    def _job(self) -> Job:
        return Job.of(self.crawler)

    def open_spider(self, spider: Spider) -> None:
        """A feed that overwrites its file starts with what earlier runs found."""
        super().open_spider(spider)
        overwriting = [slot for slot in self.slots if slot.feed_options.get("overwrite")]
        if overwriting and isinstance(spider, FocusedSpider) and not self._job.store.shared:
            appending = [slot for slot in self.slots if slot not in overwriting]
            copying = list(filter(_takes_stored_json, overwriting))
            self.slots = [slot for slot in overwriting if slot not in copying]
            with self._job.failing_on_error():
                try:
                    self._write_earlier_results(copying, spider)
                except OSError as error:
                    self._note(error)
            self.slots += copying + appending
            self._flush()

    def _write_earlier_results(self, copying: list[Any], spider: Spider) -> None:
        keeps_all = self._job.options["FOCUS_KEEP_ALL"]
        for fetch, parts in self._job.store.journal(parts=[Part.ITEM]):
            if Part.ITEM in parts and (fetch.found or keeps_all):
                for slot in copying:
                    slot.start_exporting()
                    slot.file.write(json_from_bytes(parts[Part.ITEM]) + b"\n")
                    slot.itemcount += 1
                if self.slots:
                    super().item_scraped(item_from_bytes(parts[Part.ITEM]), spider)

    def item_scraped(self, item: Any, spider: Spider, response: Any = None) -> None:
        attempt = getattr(response, "meta", {}).get(META_KEY)
        if attempt and attempt.is_lost:
            return
        try:
            super().item_scraped(item, spider)
        except OSError as error:
            self._note(error)
        self._flush()

    def _flush(self) -> None:
        """For those who read along, and in case of a kill."""
        try:
            for slot in self.slots:
                if slot.file:
                    slot.file.flush()
        except OSError as error:
            self._note(error)

    async def _close_slot(self, slot: Any, spider: Spider) -> None:
        """Scrapy would only log a failure here, and exit with 0."""
        store = slot.storage.store

        async def store_or_fail(file: Any) -> None:
            try:
                await ensure_awaitable(store(file))
            except Exception as error:
                self._note(error)

        slot.storage.store = store_or_fail
        try:
            await super()._close_slot(slot, spider)
        except OSError as error:
            self._note(error)

    def _note(self, error: Exception) -> None:
        cause = getattr(error, "strerror", None) or repr(error)
        self._job.fail(f"The results cannot be written: {cause}.")


def _takes_stored_json(slot: Any) -> bool:
    """Whether it would write an item just as the job stores it. Then it can be copied."""
    options = slot.feed_options
    is_json_lines = slot.exporters[slot.format] is JsonLinesItemExporter
    return is_json_lines and options["encoding"] == "utf-8" and not any(map(options.get, _SHAPING))
