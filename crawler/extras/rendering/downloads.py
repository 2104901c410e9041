"""Sends the browser's requests through Scrapy's downloader, at the pace that each host allows."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from cachetools import TTLCache
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.frontier.failures import PostponedError, RefusedError, classify
from crawler.frontier.hosts import Hosts
from models.page.urls import host_of

_META = {"dont_retry": True, "dont_redirect": True, "focus_can_wait": True}
_CACHE_BYTES = 64 << 20
_CACHE_SECONDS = 3600


class Downloads:
    """Downloads for all pages that are being rendered, and keeps what they may share.

    Args:
        crawler: Its downloader middlewares apply robots.txt and the address guard.
        hosts: The crawl's delays.
        timeout: The most seconds for a download, and for a pause beyond the host's delay.
    """

    def __init__(self, crawler: Crawler, hosts: Hosts, timeout: float) -> None:
        self._crawler = crawler
        self._hosts = hosts
        self._timeout = timeout
        self._rendering: Counter[str] = Counter()
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._scripts: TTLCache[str, Response] = TTLCache(
            _CACHE_BYTES, _CACHE_SECONDS, getsizeof=_size
        )

    @contextmanager
    def lent(self, host: str) -> Iterator[None]:
        """Let the browser use the place at its host that a downloaded page's lease still holds."""
        self._hosts.pause(host, self._hosts.delay(host))
        self._rendering[host] += 1
        try:
            yield
        finally:
            self._rendering -= Counter([host])

    def delay(self, url: str) -> float:
        """Return the host's delay, or 0 if that is longer than the crawl waits for any host."""
        delay = self._hosts.delay(host_of(url))
        return delay if delay <= self._hosts.politeness.max_pause else 0.0

    def cached(self, request: Request) -> Response | None:
        """Return the script that an earlier page got for this request, if any."""
        return self._scripts.get(request.url) if request.method == "GET" else None

    async def download(self, request: Request, *, is_script: bool) -> Response:
        """Return the response, whatever its status. Raise what the downloader raises."""
        host = host_of(request.url)
        request.meta.update(_META, download_timeout=self._timeout)
        async with self._turns.setdefault(host, asyncio.Lock()):
            if response := self.cached(request):
                return response
            try:
                response = await self._send(request.copy(), host)
            except PostponedError as postponed:
                if postponed.cause:
                    raise
                response = await self._send(request, host)  # robots.txt took the first turn
            if is_script and response.status < 400 and _size(response) <= _CACHE_BYTES:
                self._scripts[request.url] = response
        return response

    async def _send(self, request: Request, host: str) -> Response:
        hosts = self._hosts
        hosts.begin(host)  # before the wait, or the scheduler would take every turn
        contacted, pause = False, 0.0
        try:
            while wait := hosts.seconds_until_free(host, ignoring=self._rendering[host] + 1):
                if wait > self.delay(request.url) + self._timeout:
                    raise RefusedError("its host asked for a pause")
                await asyncio.sleep(wait)
            contacted = True
            try:
                response: Response = await self._crawler.engine.download_async(request)
            except RefusedError:
                contacted = False
                raise
            self._crawler.stats.inc_value("focus/render/requests")
            if response.status >= 400:
                pause = classify(response, True, frozenset()).retry_after
            return response
        finally:
            hosts.end(host, contacted=contacted, at_least=pause)


def _size(response: Response) -> int:
    return len(response.body) + 1000
