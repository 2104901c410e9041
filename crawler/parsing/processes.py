"""Parses and scores pages in parser processes, once a crawl fills its core.

These processes keep no state, so the results are those that the crawl would have had without them.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from scrapy.http import Headers

from crawler.frontier.result import Result
from crawler.parsing.responses import ResponseParser
from crawler.storage.records import LinkRow, Outcome, Part
from crawler.utils.child import ChildDiedError, serve
from crawler.utils.pool import ChildPool, spare_cores
from crawler.utils.process import tune_for_pages
from models.page import Link, Page, PageError
from models.page.language import language_of
from models.page.shingles import Fingerprint, fingerprint_of
from models.storage import pack, unpack
from models.topic import TopicFilter, TopicVerdict
from models.verdict import Judge

_SMALL_CRAWL = 2_000  # pages; up to here, starting processes would cost more than it saves
_BUSY = 0.8  # of a core
_WINDOW = 100  # pages over which that is measured
_MOST_PROCESSES = 2  # the crawl's own process cannot keep more of them busy


class _Setup(NamedTuple):
    parser: ResponseParser
    filter: bytes | None
    languages: frozenset[str]


class _Request(NamedTuple):
    row: LinkRow
    headers: dict[bytes, list[bytes]]
    body: bytes


class _Reply(NamedTuple):
    """A `Result`, whose page is among its parts."""

    outcome: Outcome
    detail: str
    links: tuple[Link, ...] | None
    """None if they are the page's."""
    sitemaps: frozenset[str]
    noindex: bool
    parts: dict[Part, bytes]
    fingerprint: Fingerprint | None
    topic: TopicVerdict | None


class PageProcesses:
    """The processes of one crawl."""

    def __init__(self, parser: ResponseParser, judge: Judge, count: int | None) -> None:
        """Prepare `count` processes, or with None as many as turn out to pay."""
        self._parser, self._judge = parser, judge
        self._waits_for_load = count is None
        self._count = min(_MOST_PROCESSES, spare_cores()) if count is None else count
        self._pool: ChildPool | None = None
        self._pages, self._clocks = 0, _clocks()

    async def parse(self, row: LinkRow, headers: Headers, body: bytes) -> Result | None:
        """Return the result of a 2xx response, or None if the caller must parse it itself."""
        if not self._pool and self._count and self._is_due():
            judge = self._judge
            state = pack(judge.model.filter.to_state()) if judge.filters_topic else None
            setup = _Setup(self._parser, state, judge.languages)
            self._pool = ChildPool(__name__, setup, self._count)
        if not (self._pool and self._pool.is_ready):
            return None
        request = _Request(row, dict(headers), body)
        try:
            reply = await asyncio.wrap_future(self._pool.submit(request, _Reply | None))
        except ChildDiedError:
            raise PageError("crash", "the parser process died") from None
        return reply and _result_of(reply)

    def close(self) -> None:
        """End the processes."""
        if self._pool:
            self._pool.close()

    def _is_due(self) -> bool:
        if not self._waits_for_load:
            return True
        self._pages += 1
        if self._pages % _WINDOW:
            return False
        (cpu, wall), self._clocks = _clocks(since=self._clocks), _clocks()
        return self._pages >= _SMALL_CRAWL and cpu >= _BUSY * wall


def _clocks(since: tuple[float, float] = (0, 0)) -> tuple[float, float]:
    return time.process_time() - since[0], time.monotonic() - since[1]


def _result_of(reply: _Reply) -> Result:
    page = Page.from_bytes(reply.parts[Part.PAGE]) if Part.PAGE in reply.parts else None
    if reply.outcome is not Outcome.PAGE:
        reply.parts.pop(Part.PAGE, None)
    return Result(
        reply.outcome,
        reply.detail,
        page,
        links=page.links if page and reply.links is None else reply.links or (),
        sitemaps=reply.sitemaps,
        noindex=reply.noindex,
        parts=reply.parts,
        fingerprint=reply.fingerprint,
        topic=reply.topic,
    )


def _reader(setup: _Setup) -> Callable[[_Request], _Reply | None]:
    topic_filter = setup.filter and TopicFilter.from_state(unpack(setup.filter))
    tune_for_pages()

    def read(request: _Request) -> _Reply:
        result = setup.parser.parse(request.row, Headers(request.headers), request.body)
        page, links, fingerprint, topic = result.page, tuple(result.links), None, None
        if page and result.outcome is Outcome.PAGE:
            fingerprint = fingerprint_of(page.text)
            if topic_filter and (not setup.languages or language_of(page) in setup.languages):
                topic, result.parts[Part.MEMO] = topic_filter.judge_with(page)
        return _Reply(
            result.outcome,
            result.detail,
            None if page and links == page.links else links,
            result.sitemaps,
            result.noindex,
            result.parts | ({Part.PAGE: page.to_bytes()} if page else {}),
            fingerprint,
            topic,
        )

    def try_to_read(request: _Request) -> _Reply | None:
        try:
            return read(request)
        except Exception:  # the crawl meets the same error, and knows what to make of it
            return None

    return try_to_read


if __name__ == "__main__":
    serve(_reader, _Setup, _Request)
