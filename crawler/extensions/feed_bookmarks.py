"""Notes in the job where each appending feed began, until that feed is closed without a loss."""

from pathlib import Path
from typing import NamedTuple

from scrapy.extensions.feedexport import FeedSlot
from w3lib.url import file_uri_to_path

from crawler.extensions.feed_files import local_path, size_of
from crawler.extensions.feed_items import Position
from crawler.storage.base import Store, load_json, to_json


class Bookmark(NamedTuple):
    """Where a feed's file and the job stood when the feed was opened."""

    path: Path
    size: int
    position: Position


class Bookmarks:
    """The bookmarks of a job. A shared job has none, since its results are not one worker's."""

    def __init__(self, store: Store, folder: str | Path | None) -> None:
        self._store = store
        self._folder = Path(folder or "").expanduser().resolve()

    def load(self, slot: FeedSlot) -> Bookmark | None:
        """Return the feed's bookmark, if it has one."""
        if not (stored := load_json(self._store, self._entry(slot), None)):
            return None
        name, size, position = stored
        path = self._folder / name
        return Bookmark(path, size if size <= size_of(path) else 0, Position(*position))

    def save(self, slot: FeedSlot, position: Position) -> None:
        """Note that the feed has all that it was due up to `position`."""
        path = local_path(slot)
        if path and not (self._store.shared or slot.feed_options["batch_item_count"]):
            self._write(slot, Bookmark(path, size_of(path), position))

    def forget_size(self, slot: FeedSlot) -> None:
        """Note that the rows of the feed's file are about to move."""
        if bookmark := self.load(slot):
            self._write(slot, bookmark._replace(size=0))

    def remove(self, slot: FeedSlot) -> None:
        if self.load(slot):
            self._store.save({self._entry(slot): b""})

    def _write(self, slot: FeedSlot, bookmark: Bookmark) -> None:
        stored = self._name(bookmark.path), bookmark.size, bookmark.position
        self._store.save({self._entry(slot): to_json(stored)})

    def _entry(self, slot: FeedSlot) -> str:
        uri = slot.uri_template  # which names the feed even if each run has a file of its own
        return f"feed/{self._name(Path(file_uri_to_path(uri) if uri.startswith('file:') else uri))}"

    def _name(self, path: Path) -> str:
        """Return a file's name. That of a file in the job's folder outlasts a move of the job."""
        path = path.resolve()
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)
