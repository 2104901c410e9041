"""What a job notes of its feeds: where an appending one began, and that another is whole."""

from pathlib import Path
from typing import NamedTuple

from scrapy.extensions.feedexport import FeedSlot
from w3lib.url import file_uri_to_path

from crawler.extensions.feed_files import local_path, size_of
from crawler.extensions.feed_items import Position, digest
from crawler.storage.base import Store, load_json, to_json
from crawler.workflows.jobs import WHOLE_FEEDS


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

    def seal(self, path: Path, contents: object) -> None:
        """Note that a file has all of the job's items. `contents` is whatever shaped them."""
        if not self._store.shared:
            seals = load_json(self._store, WHOLE_FEEDS, {})
            self._store.save(
                {WHOLE_FEEDS: to_json(seals | {self._name(path): _seal(path, contents)})}
            )

    def is_sealed(self, path: Path, contents: object) -> bool:
        """Return whether `seal` still holds: neither the file nor the job has changed since."""
        seals = load_json(self._store, WHOLE_FEEDS, {})
        return bool(seals.get(self._name(path)) == _seal(path, contents))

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


def _seal(path: Path, contents: object) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {digest(repr(contents))}"
