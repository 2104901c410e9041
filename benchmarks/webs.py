"""The stored webs and their crawl tasks. Each page is parsed once, into a cache on disk.

Delete the cache after a change to the segmenter.
"""

import json
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote

from benchmarks.data import DATA, records
from models.page import Page, segment
from models.page.urls import host_of, resolve

WEBS = ("blogs", "wikipedia", "universities", "manuals")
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
    hosts: frozenset[str] = frozenset()
    """If given, the seeds link to these hosts only."""

    @property
    def wanted(self) -> set[str]:
        """Return the unquoted URLs to find, which leave out the examples."""
        return set(map(unquote, self.relevant)) - set(map(unquote, self.examples))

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
            rows = (
                (unquote(record["url"]), zlib.compress(record["html"].encode(), 1))
                for record in records(DATA / "webs" / name / "pages.jsonl.xz")
            )
            with self._cache:
                self._cache.executemany("REPLACE INTO html VALUES (?, ?)", rows)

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
