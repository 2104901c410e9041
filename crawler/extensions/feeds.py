"""Scrapy's feeds, which lose no item and repeat none, however a job's runs end.

A feed that overwrites starts with all that the job holds. It does so in a draft, which replaces the
file once it is whole, unless the last run has left the file whole. A feed that appends leaves a
bookmark in the job while it is open. If the next run finds that, it adds what the file is missing.
"""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.exporters import CsvItemExporter, JsonItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FeedSlot
from scrapy.utils.defer import ensure_awaitable

from crawler.extensions.feed_bookmarks import Bookmarks
from crawler.extensions.feed_files import RowFile, local_path, size_of
from crawler.extensions.feed_items import FeedFilter, Position, StoredItems
from crawler.job import Job
from crawler.output.files import refuse_job_file
from crawler.spiders.focused import FocusedSpider
from models.errors import FocusError

logger = logging.getLogger(__name__)

_STALE_ROWS = "%s has %d results that turned out to be notices. `export` leaves them out."
_STOCK = ("scrapy.exporters", "crawler.exporters")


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
        self.filters = {uri: FeedFilter(uri, own) for uri, own in self.filters.items()}
        self._drafts: dict[Path, Path] = {}  # the file that each is to replace
        self._has_failed = False

    def open_spider(self, spider: Spider) -> None:
        """Open the feeds, and bring them up to date with the job."""
        job = Job.of(self.crawler)
        self._guard, self._store, self._spider = job.guard, job.store, spider
        self._outages = job.frontier.outages
        self._bookmarks = Bookmarks(job.store, self.settings["JOBDIR"])
        has_pages, self._keep_all = isinstance(spider, FocusedSpider), job.options["FOCUS_KEEP_ALL"]
        with self._writing(Exception):
            try:
                super().open_spider(spider)
            finally:
                waiting, self.slots = self.slots, []  # one that stays shut leaves its file alone
            self._items = StoredItems(job.store, has_pages=has_pages, keep_all=self._keep_all)
            for slot in waiting:
                self._check(slot)
            self._for_each(waiting, self._start)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        with self._guard:
            if not isinstance(spider, FocusedSpider):
                self._items.add(item, self.filters)
        if not self._has_failed:
            with self._writing():
                self._write([item])

    async def close_spider(self, spider: Spider) -> None:
        """Close the feeds. Those that overwrite leave out the results that were withdrawn."""
        if self.slots and not self._has_failed and self._outages.withdrawals:
            with self._guard, self._writing():
                self._for_each(self.slots, self._write_anew)
        await super().close_spider(spider)

    def _for_each(self, slots: list[FeedSlot], action: Callable[[FeedSlot], None]) -> None:
        """Act on each slot while it is the only one, so that no other gets its items."""
        self.slots = []
        for slot in slots:
            others, self.slots = self.slots, [slot]
            try:
                action(slot)
            finally:
                self.slots += others

    def _start(self, slot: FeedSlot) -> None:
        (self._rewrite if _overwrites(slot) else self._continue)(slot)

    def _write_anew(self, slot: FeedSlot) -> None:
        is_whole = self.feeds[slot.uri_template].get("overwrite") and self._items.is_complete
        is_one_file = size_of(local_path(slot)) and not slot.feed_options["batch_item_count"]
        if is_whole and is_one_file and slot.file and not self._store.shared:
            _close_file(slot)
            slot.itemcount = 0
            self._write_all(slot)
        elif slot.itemcount:
            logger.warning(_STALE_ROWS, slot.uri, self._outages.withdrawals)

    def _check(self, slot: FeedSlot) -> None:
        """Refuse a feed that would spoil what its file holds."""
        if path := local_path(slot):
            refuse_job_file(path)
        if not size_of(path):
            return
        if _overwrites(slot):
            if not self._items.is_complete:
                raise FocusError(
                    f"The job does not hold the spider's earlier items, so -O would lose those in "
                    f"{path}. Append with -o, or name another file."
                )
        elif issubclass(slot.exporters[slot.format], JsonItemExporter | XmlItemExporter):
            raise FocusError(
                f"{path} is not empty, and appending would make it invalid {slot.format.upper()}. "
                "Use -O, which writes all of a job's results, or append to a .jsonl file."
            )
        elif file := self._row_file(slot):
            file.check_columns(self.feeds[slot.uri_template]["fields"])
        elif self._bookmarks.load(slot):
            raise FocusError(
                f"The last run broke off, so {path} cannot be continued. Use -O, which writes all "
                "of a job's results."
            )

    def _rewrite(self, slot: FeedSlot) -> None:
        """Start a feed that overwrites with the job's items."""
        if self._store.shared or not self._items.is_resumed:
            return
        path, contents = local_path(slot), self._contents(slot)
        if path and size_of(path) and contents and self._bookmarks.is_sealed(path, contents):
            self.slots = [self._reopened(slot, path)]
        else:
            self._write_all(slot)

    def _write_all(self, slot: FeedSlot) -> None:
        """Write the job's items. A file that holds any is replaced only once the new one does."""
        path = local_path(slot)
        if path and size_of(path) and not slot.feed_options["batch_item_count"]:
            path = self._drafts.get(path) or path.resolve()
            draft = path.with_name(f".{path.name[:200]}.draft")
            self._drafts[draft] = path
            self.slots = [self._reopened(slot, draft, overwrite=True)]
        self._write(self._items.after(Position()))
        slot = self.slots[0]
        if slot.file and (file := self._row_file(slot)) and file.path in self._drafts:
            _close_file(slot)
            self.slots = [self._reopened(slot, self._publish(file.path))]

    def _continue(self, slot: FeedSlot) -> None:
        """Start a feed that appends with the items that a broken-off run has not written."""
        file, missed = self._row_file(slot), self._bookmarks.load(slot)
        present: Counter[str | None] = Counter()
        if file and missed and size_of(missed.path):
            earlier = replace(file, path=missed.path)
            earlier.drop_torn_row(missed.size)
            present.update(earlier.urls_after(missed.size))
        if file and size_of(file.path):
            file.end_last_line()
            self.slots = [self._reopened(slot, file.path)]
        if missed:
            self._write(_lacking(slot, self._items.after(missed.position), present))
        self._bookmarks.save(slot, self._items.position)

    def _write(self, items: Iterable[Any]) -> None:
        for item in items:
            self.slots = [self._with_columns_for(item, slot) for slot in self.slots]
            super().item_scraped(item, self._spider)
        for slot in self.slots:  # for those who read along, and in case of a kill
            if slot.file:
                slot.file.flush()

    def _with_columns_for(self, item: Any, slot: FeedSlot) -> FeedSlot:
        """Return the slot, or for a CSV file that lacks a field of the item, one that has it."""
        columns = slot.exporter.fields_to_export if slot.exporter else slot.feed_options["fields"]
        if not columns or self.feeds[slot.uri_template]["fields"] or not slot.filter.accepts(item):
            return slot
        new = [name for name in ItemAdapter(item).field_names() if name not in columns]
        if not (new and (file := self._row_file(slot))):
            return slot
        _close_file(slot)
        self._bookmarks.forget_size(slot)
        file.add_columns(new)
        return self._reopened(slot, file.path)

    def _reopened(self, slot: FeedSlot, path: Path, *, overwrite: bool = False) -> FeedSlot:
        options = self.feeds[slot.uri_template] | {"overwrite": overwrite}
        uri = path.absolute().as_uri()
        new = self._start_new_batch(slot.batch_id, uri, options, self._spider, slot.uri_template)
        if slot.itemcount:
            new.itemcount = slot.itemcount
            new.start_exporting()
        return new

    def _start_new_batch(self, *args: Any, **kwargs: Any) -> FeedSlot:
        """Return a slot. One that appends to a CSV file keeps that file's header and columns."""
        slot = super()._start_new_batch(*args, **kwargs)
        is_csv = issubclass(slot.exporters[slot.format], CsvItemExporter)
        if is_csv and not _overwrites(slot) and size_of(local_path(slot)):
            options, file = slot.feed_options, self._row_file(slot)
            slot.feed_options = options | {
                "fields": options["fields"] or (file and file.header()) or None,
                "item_export_kwargs": options["item_export_kwargs"]
                | {"include_headers_line": False},
            }
        return slot

    def _contents(self, slot: FeedSlot) -> object:
        """Return all that decides what an overwriting feed holds, or None if that is unknown."""
        options, exporter = self.feeds[slot.uri_template], slot.exporters[slot.format]
        has_own_code = options.get("item_filter") or not exporter.__module__.startswith(_STOCK)
        if has_own_code or options["batch_item_count"] or not self._row_file(slot):
            return None
        return options.get("overwrite") and (options, self._keep_all, self._items.position)

    def _row_file(self, slot: FeedSlot) -> RowFile | None:
        return RowFile.of(slot, self.feeds[slot.uri_template])

    def _publish(self, draft: Path) -> Path:
        path = self._drafts[draft]
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
        del self._drafts[draft]
        return path

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        """Close a feed. Scrapy would only log a failure here, and exit with 0."""
        store, path = slot.storage.store, local_path(slot)

        async def store_or_fail(file: Any) -> None:
            with self._writing(Exception):
                await ensure_awaitable(store(file))

        slot.storage.store = store_or_fail  # type: ignore[assignment, method-assign]
        with self._writing():
            await super()._close_slot(slot, spider)
        with self._guard, self._writing():
            if self._has_failed:
                self._clean_up(slot)
            elif path and path in self._drafts and path.exists():
                self._publish(path)
            elif not self._guard.failure:
                self._bookmarks.remove(slot)
                if path and size_of(path) and (contents := self._contents(slot)):
                    self._bookmarks.seal(path, contents)

    def _clean_up(self, slot: FeedSlot) -> None:
        """Leave neither a draft nor a torn row after a failure."""
        with suppress(OSError):  # it fails again for what is left in its buffer
            if slot.file:
                slot.file.close()
        if (path := local_path(slot)) and path in self._drafts:
            path.unlink(missing_ok=True)
        elif slot.file and (file := self._row_file(slot)):
            bookmark = self._bookmarks.load(slot)
            file.drop_torn_row(bookmark.size if bookmark else 0)

    @contextmanager
    def _writing(self, errors: type[Exception] = OSError) -> Iterator[None]:
        try:
            yield
        except (errors, FocusError) as error:
            self._has_failed = True
            cause = getattr(error, "strerror", None) or repr(error)
            message = f"The results cannot be written: {cause}."
            self._guard.fail(str(error) if isinstance(error, FocusError) else message)


def _overwrites(slot: FeedSlot) -> bool:
    """Return whether a feed replaces its file. By default, one in the cloud or on FTP does."""
    is_replaced = isinstance(slot.storage, BlockingFeedStorage) and "time)" not in slot.uri_template
    return bool(slot.feed_options.get("overwrite", is_replaced))


def _close_file(slot: FeedSlot) -> None:
    slot.finish_exporting()
    if slot.file:
        slot.file.close()


def _lacking(
    slot: FeedSlot, items: Iterable[Mapping[str, Any]], present: Counter[str | None]
) -> Iterator[Mapping[str, Any]]:
    """Yield the items that have no row yet. Rows without a URL stand for the first such items."""
    fields = slot.feed_options["fields"] or ["url"]
    has_urls = fields.get("url") == "url" if isinstance(fields, Mapping) else "url" in fields
    for item in filter(slot.filter.accepts, items):
        url = str(item["url"]) if has_urls and item.get("url") else None
        present[url] -= 1
        if present[url] < 0:
            yield item
