"""The stored webs and their crawl tasks. Each page is parsed once, into a cache on disk.

Delete the cache after a change to the segmenter.
"""

import json
import os
import sqlite3
import sys
import tempfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from benchmarks.data import DATA, records
from models.page import Page, segment
from models.page.urls import resolve

WEBS = ("wikipedia", "universities", "manuals")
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

    @property
    def wanted(self) -> set[str]:
        """Return the unquoted URLs to find, which leave out the examples."""
        return set(map(unquote, self.relevant)) - set(map(unquote, self.examples))


def tasks_of(web: str) -> list[Task]:
    entries = json.loads((DATA / "webs" / web / "tasks.json").read_text())
    return [Task(web, **entry) for entry in entries]


class StoredWeb:
    def __init__(self, name: str) -> None:
        self._targets: dict[str, frozenset[str]] = {}
        CACHE.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(CACHE / f"{name}.sqlite", timeout=600)
        self._cache.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS html (url TEXT PRIMARY KEY, data BLOB);
            CREATE TABLE IF NOT EXISTS page (name TEXT PRIMARY KEY, data BLOB);
            CREATE TABLE IF NOT EXISTS targets (url TEXT PRIMARY KEY, urls TEXT);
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

    def targets(self, url: str) -> frozenset[str]:
        """Return the unquoted URLs that a page links to; far quicker than `page`."""
        if url not in self._targets:
            row = self._cache.execute("SELECT urls FROM targets WHERE url = ?", (url,)).fetchone()
            if not row:
                row = ("\n".join(unquote(link.url) for link in (self.page(url) or Page()).links),)
                with self._cache:
                    self._cache.execute("REPLACE INTO targets VALUES (?, ?)", (url, *row))
            self._targets[url] = frozenset(map(sys.intern, row[0].splitlines()))
        return self._targets[url]


stored_web = cache(StoredWeb)
