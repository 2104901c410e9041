"""The rows of the report's table of pages, packed for report.js."""

import base64
import gzip
import heapq
import io
import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from crawler.items import item_from_bytes
from crawler.output.report.passages import Passage, passage_of
from crawler.runtime.jobs import stored_marks
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from crawler.utils.log import printable
from models.page import Page

DOUBTFUL = 20

# Reading a stored page is the slow part, and passages are most of the file.
_READ_REJECTED = 2_000
_PASSAGE_CHARACTERS = 16_000_000
_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 160, 2_400


def least_certain(
    fetches: Iterable[Fetch], threshold: float, marked: Container[str], count: int = DOUBTFUL
) -> list[Fetch]:
    """Return the unmarked pages whose scores are nearest to the threshold."""
    pages = (f for f in fetches if f.outcome == Outcome.PAGE and f.url not in marked)
    return heapq.nsmallest(count, pages, key=lambda fetch: abs(fetch.score - threshold))


def page_table(store: Store, fetches: Sequence[Fetch], threshold: float) -> str:
    """Return the rows as gzipped JSON in Base64, so that no markup reaches the HTML parser."""
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=4, mtime=0) as packed:
        packed.write(b"[")
        for index, row in enumerate(_rows(store, fetches, threshold)):
            text = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
            packed.write(f"{',' if index else ''}{text}".encode(errors="replace"))
        packed.write(b"]")
    return base64.b64encode(buffer.getbuffer()).decode()


def _rows(store: Store, fetches: Sequence[Fetch], threshold: float) -> Iterator[list[Any]]:
    marks = stored_marks(store)
    latest = {fetch.url: fetch for fetch in fetches if fetch.outcome != Outcome.REDIRECT}
    shown = sorted(latest.values(), key=lambda fetch: fetch.number)
    places = {fetch.url: place for place, fetch in enumerate(shown)}
    doubtful = {fetch.number for fetch in least_certain(shown, threshold, marks)}
    passages = _passages(store, shown, threshold, marks)
    for fetch in shown:
        kind = fetch.outcome
        if kind == Outcome.PAGE:
            kind = "relevant" if fetch.found else "rejected"
        yield [
            fetch.url,
            printable(fetch.title),
            kind,
            printable(fetch.detail),
            round(fetch.score, 3),
            fetch.spent,
            places.get(fetch.referrer, fetch.referrer),
            marks.get(fetch.url),
            int(fetch.number in doubtful),
            passages.get(fetch.number, []),
        ]


def _passages(
    store: Store, shown: Sequence[Fetch], threshold: float, marks: Mapping[str, bool]
) -> dict[int, Passage]:
    """Return passages of the results, the marked pages and the best rejected pages."""
    rejected = (fetch for fetch in shown if not fetch.found)
    wanted = {fetch.number for fetch in least_certain(rejected, threshold, (), _READ_REJECTED)}
    wanted |= {f.number for f in shown if f.outcome == Outcome.PAGE and (f.found or f.url in marks)}
    share = _PASSAGE_CHARACTERS // max(len(wanted), 1)
    length = min(max(share, _SHORTEST_PASSAGE), _LONGEST_PASSAGE)
    passages = {}
    for fetch, parts in store.journal(parts=[Part.ITEM, Part.PAGE]):
        if fetch.number not in wanted or not parts:
            continue
        if Part.ITEM in parts:
            item = item_from_bytes(parts[Part.ITEM])
            text, objects = str(item.get("text", "")), item.get("objects", [])
        else:
            text, objects = Page.from_bytes(parts[Part.PAGE]).text, []
        passages[fetch.number] = passage_of(text.removeprefix(f"{fetch.title}\n"), objects, length)
    return passages
