"""The rows of the report's table of pages, packed for its script."""

import base64
import gzip
import heapq
import io
import json
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crawler.items import item_from_bytes
from crawler.output.damage import skip_if_damaged
from crawler.output.report.passages import Passage, passage_of
from crawler.output.report.reasons import Why, why_of
from crawler.output.samples import DOUBTFUL, least_certain, random_sample
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from crawler.utils.log import printable
from crawler.workflows.corrections import EarlierResults, JobMarks, TeacherLabels
from models.page import Page
from models.verdict import Judge

# Reading a stored page is slow, explaining it is slower, and passages are most of the file.
_READ_REJECTED = 2_000
_EXPLAINED_NEAREST, _EXPLAINED_BEST, _EXPLAINED_CHANGES = 500, 100, 200
_PASSAGE_CHARACTERS = 16_000_000
_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 160, 2_400


class PageTable:
    """The latest outcome of each URL, with its reason and some of its text."""

    def __init__(self, store: Store, fetches: Sequence[Fetch], judge: Judge) -> None:
        latest = {fetch.url: fetch for fetch in fetches if fetch.outcome != Outcome.REDIRECT}
        self._shown = sorted(latest.values(), key=lambda fetch: fetch.number)
        self._store, self._judge = store, judge
        self._marks, self._before = JobMarks(store), EarlierResults.load(store)
        self._taught = TeacherLabels(store, judge.model.filter).labels
        sample = random_sample(self._shown, self._marks.wanted)
        self._drawn = {fetch.number: place for place, fetch in enumerate(sample, 1)}

    def packed(self) -> str:
        """Return the rows as gzipped JSON in Base64, so that no markup reaches the HTML parser."""
        buffer = io.BytesIO()
        with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=4, mtime=0) as packed:
            packed.write(b"[")
            for index, row in enumerate(self._rows()):
                text = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
                packed.write(f"{',' if index else ''}{text}".encode(errors="replace"))
            packed.write(b"]")
        return base64.b64encode(buffer.getbuffer()).decode()

    def _rows(self) -> Iterator[list[Any]]:
        """Yield the values that pages.js names in `FIELDS`."""
        marks = self._marks
        places = {fetch.url: place for place, fetch in enumerate(self._shown)}
        doubtful = self._least_certain(DOUBTFUL)
        passages, reasons = self._read_pages()
        for fetch in self._shown:
            kind = fetch.outcome
            if kind == Outcome.PAGE:
                kind = "relevant" if fetch.found else "rejected"
            yield [
                fetch.url,
                printable(fetch.title),
                kind,
                math.floor(1000 * fetch.score) / 1000,  # or 0.4999 would seem to reach 0.5
                fetch.spent,
                places.get(fetch.referrer, fetch.referrer),
                marks.wanted.get(fetch.url),
                round(1000 * marks.times.get(fetch.url, 0)),
                int(fetch.number in doubtful),
                self._drawn.get(fetch.number, 0),
                self._before.change(fetch),
                passages.get(fetch.number, []),
                *(reasons.get(fetch.number) or why_of(fetch, self._judge)),
            ]

    def _least_certain(self, count: int) -> set[int]:
        """Return the numbers of the doubtful pages."""
        nearest = least_certain(self._shown, self._judge.threshold, self._marks.wanted, count)
        return {fetch.number for fetch in nearest}

    def _read_pages(self) -> tuple[dict[int, Passage], dict[int, Why]]:
        """Return passages and full reasons, for as many pages as a report can afford."""
        pages = [fetch for fetch in self._shown if fetch.outcome == Outcome.PAGE]
        best = heapq.nlargest(_EXPLAINED_BEST, pages, key=lambda f: (f.found, f.score))
        changed = islice(filter(self._before.change, pages), _EXPLAINED_CHANGES)
        explained = self._least_certain(_EXPLAINED_NEAREST) | {f.number for f in [*best, *changed]}
        explained |= self._drawn.keys()
        rejected = (fetch for fetch in pages if not fetch.found)
        threshold = self._judge.threshold
        nearest = heapq.nsmallest(_READ_REJECTED, rejected, key=lambda f: abs(f.score - threshold))
        quoted = explained | {fetch.number for fetch in nearest}
        quoted |= {f.number for f in pages if f.found or f.url in self._marks.wanted}
        share = _PASSAGE_CHARACTERS // max(len(quoted), 1)
        length = min(max(share, _SHORTEST_PASSAGE), _LONGEST_PASSAGE)
        detector = self._judge.model.detector
        by_rap = {rule.pattern: rule.added_by_rap for rule in detector.rules} if detector else {}
        passages, reasons = {}, {}
        for fetch, parts in self._store.journal(parts=[Part.ITEM, Part.PAGE]):
            if fetch.number not in quoted or not parts:
                continue
            with skip_if_damaged(fetch):
                item = item_from_bytes(parts[Part.ITEM]) if Part.ITEM in parts else None
                is_needed = item is None or fetch.number in explained
                page = Page.from_bytes(parts[Part.PAGE]) if is_needed else Page()
                fields: dict[str, Any] = {"text": page.text} if item is None else item
                text = str(fields.get("text", "")).removeprefix(f"{fetch.title}\n")
                passages[fetch.number] = passage_of(text, fields.get("objects", []), by_rap, length)
                if fetch.number in explained:
                    reasons[fetch.number] = why_of(
                        fetch, self._judge, page, fetch.url in self._taught
                    )
        return passages, reasons
