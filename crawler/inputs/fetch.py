"""Fetches the pages that the user gave by URL.

They are needed before a crawl can start, and in commands that run none. So a child process crawls
just those URLs, as politely as any crawl, and its job is read afterwards.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.python import global_object_name

from crawler.inputs.documents import Document
from crawler.inputs.urls import SeedUrl
from crawler.options import Options, fetch_settings
from crawler.spiders.focused import FocusedSpider
from crawler.storage.base import load_json
from crawler.storage.records import Fetch, Outcome, Part
from crawler.storage.sqlite import SqliteStore
from models.errors import FocusError
from models.page import Page
from models.page.urls import host_of, url_key

_ONLY_FETCH = {"FOCUS_FILTER": "off", "FOCUS_POLICY": "breadth", "FOCUS_BUDGET": 0}
_LONGEST_REST = 30.0


def fetched(
    documents: Callable[[], Iterator[Document]], settings: BaseSettings
) -> Iterator[Document]:
    """Yield the documents in order, with the page of each that has only a URL.

    At the first such one it goes through them once more, to fetch all URLs in one crawl.
    """
    stream = documents()
    for first in stream:
        if first.to_fetch:
            break
        yield first
    else:
        return
    urls = [document.to_fetch for document in documents() if document.to_fetch]
    with tempfile.TemporaryDirectory() as folder, closing(_crawl(urls, folder, settings)) as store:
        fetches = {url_key(fetch.url): fetch for fetch, _ in store.journal()}
        for document in chain([first], stream):
            yield _filled(document, fetches, store) if document.to_fetch else document
        # A crawl of the same hosts may follow at once.
        waits = store.host_waits()
        time.sleep(min(max(waits.get(host_of(seed.url), 0.0) for seed in urls), _LONGEST_REST))


def _crawl(urls: list[SeedUrl], folder: str, settings: BaseSettings) -> SqliteStore:
    values = fetch_settings(settings)
    if not Options(settings)["FOCUS_TRUST_SEEDS"]:  # then the examples are not the user's either
        values |= {name: settings.get(name, []) for name in ("FOCUS_ALLOWED_DOMAINS", "FOCUS_DENY")}
    values |= {"JOBDIR": folder, "FOCUS_SEEDS": [seed.spelled() for seed in urls]}
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps(_plain(values)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # which may hold an egg
        capture_output=True,
        text=True,
    )
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2]
        raise FocusError(f"The pages given by URL could not be fetched: {cause}")
    return SqliteStore(Path(folder), writable=False)


def _plain(value: Any) -> Any:
    """Return a setting's value for JSON. Components may be named by their classes."""
    if isinstance(value, dict):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(entry) for entry in value]
    if callable(value):
        return global_object_name(value)
    return str(value) if isinstance(value, Path) else value


def _filled(document: Document, fetches: dict[int, Fetch], store: SqliteStore) -> Document:
    fetch, passed = fetches.get(url_key(document.url)), set()
    while fetch and fetch.outcome == Outcome.REDIRECT and fetch.number not in passed:
        passed.add(fetch.number)
        fetch = fetches.get(url_key(fetch.detail))
    if fetch:
        _, parts = next(store.journal(fetch.number - 1, [Part.PAGE]))
        if Part.PAGE in parts:
            return document._replace(fetched=Page.from_bytes(parts[Part.PAGE]))
    unreached = "out of scope, or its host does not respond"
    cause = (fetch.detail or fetch.outcome) if fetch else unreached
    return document._replace(error=f"It could not be fetched ({cause}).")


def _serve() -> None:
    """Crawl with the settings on standard input. Exit with the cause if the crawl breaks off."""
    settings = Settings(json.load(sys.stdin) | _ONLY_FETCH, priority="cmdline")
    settings.setmodule("crawler.settings")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(FocusedSpider)
    crawl = process.crawl(crawler, follow_links=False)
    process.start()
    crawl.result()
    if crawler.stats.get_value("finish_reason") == "failed":
        with closing(SqliteStore(Path(settings["JOBDIR"]), writable=False)) as store:
            sys.exit(load_json(store, "status", {}).get("error") or "the job cannot be written.")


if __name__ == "__main__":
    _serve()
