"""The stored webs and their crawl tasks. Each page is parsed once, into a cache on disk.

Delete the cache after a change to the segmenter.
"""

import json
import multiprocessing
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote

from threadpoolctl import threadpool_limits

from benchmarks.data import DATA, records
from models.files import atomic_write
from models.page import Page, segment
from models.page.urls import host_of, resolve
from models.storage import State, pack, unpack

WEBS = ("open", "organisations", "blogs", "wikipedia", "universities", "manuals")
CACHE = Path(os.environ.get("BENCHMARK_CACHE", Path(tempfile.gettempdir(), "focused-benchmarks")))


@dataclass(frozen=True)
class Task:
    web: str
    name: str
    description: str
    seeds: list[str]
    examples: list[str]
    counterexamples: list[str]
    relevant: list[str]
    budget: int
    objects: Sequence[str] = ()
    either: Sequence[str] = ()
    """Borderline pages, which count neither way."""
    hosts: frozenset[str] = frozenset()
    """If given, the seeds link to these hosts only."""
    has_sitemaps: bool = False

    @property
    def wanted(self) -> set[str]:
        """Return the unquoted URLs to find, which leave out the examples."""
        return set(map(unquote, self.relevant)) - set(map(unquote, [*self.examples, *self.either]))

    def page(self, url: str) -> Page | None:
        """Return what a fetch gives, or None for a dead link."""
        page = stored_web(self.web).page(url)
        if page and self.hosts and url in self.seeds:
            return replace(page, links=tuple(k for k in page.links if host_of(k.url) in self.hosts))
        return page


def tasks_of(web: str) -> list[Task]:
    entries = json.loads((DATA / "webs" / web / "tasks.json").read_text())
    return [Task(web, **entry) for entry in entries]


class StoredWeb:
    def __init__(self, name: str) -> None:
        CACHE.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(CACHE / f"{name}.sqlite", timeout=600)
        self._cache.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS html (url TEXT PRIMARY KEY, data BLOB);
            CREATE TABLE IF NOT EXISTS page (name TEXT PRIMARY KEY, data BLOB);
            """
        )
        if not self._cache.execute("SELECT 1 FROM html LIMIT 1").fetchone():
            file = "content/dev.jsonl.xz" if name == "content" else f"webs/{name}/pages.jsonl.xz"
            rows = (
                (unquote(record["url"]), zlib.compress(record["html"].encode(), 1))
                for record in records(DATA / file)
            )
            with self._cache:
                self._cache.executemany("INSERT OR IGNORE INTO html VALUES (?, ?)", rows)

    def urls(self) -> list[str]:
        return [url for (url,) in self._cache.execute("SELECT url FROM html ORDER BY url")]

    def page(self, url: str, *, saved: bool = False) -> Page | None:
        """Return a page, or None for a dead link. A saved page, like an example, has no URL."""
        url = unquote(url)
        name = f"saved {url}" if saved else url
        if row := self._cache.execute("SELECT data FROM page WHERE name = ?", (name,)).fetchone():
            return Page.from_bytes(row[0])
        row = self._cache.execute("SELECT data FROM html WHERE url = ?", (url,)).fetchone()
        if not row:
            return None
        page = segment(zlib.decompress(row[0]).decode(), "" if saved else resolve("", url) or url)
        with self._cache:
            self._cache.execute("REPLACE INTO page VALUES (?, ?)", (name, page.to_bytes()))
        return page

    @cached_property
    def stored(self) -> frozenset[str]:
        """The unquoted URLs that are not dead."""
        return frozenset(self.urls())


stored_web = cache(StoredWeb)


def in_parallel(function: Callable, items: Iterable) -> list:
    """Return the function's result for each item, from a process for each core."""
    stored_web.cache_clear()  # a connection must not cross a fork
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(function, items, chunksize=1)


def cached(name: str, compute: Callable[[], State]) -> State:
    """Return what `compute` returned, from the cache on disk if that has it."""
    path = CACHE / f"{name}.npz"
    if not path.exists():
        with atomic_write(path) as file:
            file.write(pack(compute()))
    return unpack(path.read_bytes())
