"""The files that a job came across and did not read."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from crawler.storage.base import Store
from crawler.storage.records import Outcome, Part

_NOT_READ = (Outcome.NOT_HTML, Outcome.OVER_LIMIT, Outcome.UNREADABLE)


class SkippedFile(NamedTuple):
    """A URL, why it was not read, and the page that links to it."""

    url: str
    cause: str
    referrer: str
    depth: int


def skipped_files(store: Store) -> Iterator[SkippedFile]:
    """Yield each file once: those that were never requested, and responses that were not read."""
    seen = set()
    for fetch, parts in store.journal(parts=[Part.SKIPPED_FILES]):
        causes = json.loads(parts.get(Part.SKIPPED_FILES, b"{}"))
        files = [SkippedFile(url, why, fetch.url, fetch.depth + 1) for url, why in causes.items()]
        if fetch.outcome in _NOT_READ:
            files.append(SkippedFile(fetch.url, fetch.detail, fetch.referrer, fetch.depth))
        for file in files:
            if file.url not in seen:
                seen.add(file.url)
                yield file
