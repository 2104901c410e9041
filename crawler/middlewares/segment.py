"""Segments each response into a `Page` and its links: the one place where a crawl parses."""

from dataclasses import replace

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler.frontier.result import Result
from crawler.job import Component, Job
from crawler.middlewares.requests import RESULT, lease_of
from crawler.parsing.processes import PageProcesses
from crawler.parsing.reading import Reader
from crawler.parsing.responses import ResponseParser
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Flag, LinkRow
from models.page.sitemaps import MAX_BYTES


class SegmentMiddleware(Component):
    """Parses 2xx responses. It comes after redirects and decompression, so it sees final bodies."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        spider, count = crawler.spider, job.options.processes
        follows_links = getattr(spider, "follow_links", False)
        parser = ResponseParser.from_options(job.options, follows_links=follows_links)
        # Another spider chooses its own links, and so gets to see a page that only refreshes.
        follows_refresh = parser.follows_refresh and isinstance(spider, FocusedSpider)
        self._parser = replace(
            parser, follows_refresh=follows_refresh, is_logged_in=job.frontier.scope.is_logged_in
        )
        if count is None and hasattr(spider, "_job"):  # Scrapyd fills the cores with jobs
            count = 0
        self._reader = Reader(self._parser, PageProcesses(self._parser, job.judge, count))
        self._leases = job.leases
        crawler.signals.connect(self._stop_unwanted, signals.headers_received)
        crawler.signals.connect(self._reader.close, signals.spider_closed)

    def process_request(self, request: Request) -> None:
        if lease := lease_of(request):
            is_named_so = lease.row.flags & Flag.SEED and request.url.endswith((".xml", ".xml.gz"))
            if lease.row.flags & Flag.SITEMAP or is_named_so:
                request.meta.setdefault("download_maxsize", MAX_BYTES)

    async def process_response(self, request: Request, response: Response) -> Response:
        if lease := lease_of(request):
            self._leases.charge(lease)  # also if it came from Scrapy's cache
            if 200 <= response.status < 300:
                request.meta[RESULT] = await self.read(lease.row, response)
        return response

    async def read(self, row: LinkRow, response: Response) -> Result:
        """Return the result of a 2xx response. Raise as `Reader.read` does."""
        result = await self._reader.read(row, response)
        result.seen_before = bool(row.flags & Flag.SEEN_BEFORE)
        return result

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        if (lease := lease_of(request)) and not self._parser.wants(lease.row, headers):
            raise StopDownload(fail=False)
