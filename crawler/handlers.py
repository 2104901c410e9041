"""Scrapy's HTTP handler, with a limit on the connections that it keeps for later."""

from itertools import islice

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

MAX_IDLE = 256


class BoundedDownloadHandler(HTTP11DownloadHandler):
    """Closes the oldest idle connections, or a broad crawl would run out of files."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # To the pool, a proxy is one host for all requests. The scheduler sees to the real ones.
        self._pool.maxPersistentPerHost = MAX_IDLE

    async def download_request(self, request: Request) -> Response:
        # Neither Scrapy's pool nor its timers are public. The oldest connection comes first.
        timers, by_host = self._pool._timeouts, self._pool._connections
        for timer in islice(timers.values(), max(len(timers) - MAX_IDLE, 0)):
            timer.reset(0)
        if len(by_host) > 4 * MAX_IDLE:
            self._pool._connections = {host: idle for host, idle in by_host.items() if idle}
        return await super().download_request(request)
