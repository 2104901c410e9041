"""The items that a job can give its feeds again: its results, and those that a spider has made."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scrapy.exporters import BaseItemExporter
from scrapy.extensions.feedexport import ItemFilter

from crawler.items import item_from_bytes, item_to_bytes
from crawler.output.damage import skip_if_damaged
from crawler.storage.base import Store, load_json, to_json
from crawler.storage.records import Part
from crawler.utils.secrets import without_logins

_COUNT = "spider_items"


class Position(NamedTuple):
    """How many journal entries and spider's items a job had at some moment."""

    fetches: int = 0
    spider_items: int = 0


class SpiderItem(dict[str, Any]):
    """A stored item of the spider's. It has lost its class, by which feeds may filter."""

    refused_by: list[str]


class FeedFilter(ItemFilter):
    """A feed's own filter, which decides on a `SpiderItem` as it did on the original."""

    def __init__(self, uri: str, own: ItemFilter) -> None:
        self._uri, self._own = uri, own

    def accepts(self, item: Any) -> bool:
        if isinstance(item, SpiderItem):
            return digest(self._uri) not in item.refused_by
        return self._own.accepts(item)


class StoredItems:
    """Keeps a spider's items in the job, and reads them back with the job's results."""

    def __init__(self, store: Store, *, has_pages: bool, keep_all: bool) -> None:
        """`has_pages`: whether the feeds get the judged pages. With the add-on they do not."""
        self._store, self._has_pages, self._keep_all = store, has_pages, keep_all
        self._count: int = load_json(store, _COUNT, 0)
        self.is_resumed = bool(store.progress().fetched)
        self.is_complete = has_pages or not self.is_resumed or store.load(_COUNT) is not None
        """Whether the job has what the feeds of its earlier runs got."""
        if self.is_complete and not store.shared:
            store.save({_COUNT: to_json(self._count)})

    @property
    def position(self) -> Position:
        return Position(self._store.progress().fetched, self._count)

    def add(self, item: Any, filters: Mapping[str, ItemFilter]) -> None:
        """Store an item that the spider has made. `filters` are the feeds', by URI."""
        if self._store.shared:
            return
        record = {
            "fields": dict(_Serializer().get_serialized_fields(item)),
            "refused_by": [digest(uri) for uri, own in filters.items() if not own.accepts(item)],
        }
        entry = {f"{_COUNT}/{self._count}": item_to_bytes(record)}
        self._store.save(entry | {_COUNT: to_json(self._count + 1)})
        self._count += 1

    def after(self, position: Position) -> Iterator[dict[str, Any]]:
        """Yield the items that the feeds have been due since `position`."""
        entries = self._store.journal(position.fetches, [Part.ITEM]) if self._has_pages else ()
        for fetch, parts in entries:
            if parts and (fetch.found or self._keep_all):
                item = None
                with skip_if_damaged(fetch):
                    item = item_from_bytes(parts[Part.ITEM])
                if item is not None:
                    yield item
        for number in range(position.spider_items, self._count):
            record = item_from_bytes(self._store.load(f"{_COUNT}/{number}") or b"")
            own = SpiderItem(record["fields"])
            own.refused_by = record["refused_by"]
            yield own


def digest(uri: str) -> str:
    """Return a name for a feed. Its URI may hold a password, which the job must not."""
    return hashlib.sha256(without_logins(uri).encode()).hexdigest()[:16]


class _Serializer(BaseItemExporter):
    """Applies the `serializer` of an item's fields, as any exporter would."""

    def export_item(self, item: Any) -> None:
        raise NotImplementedError
