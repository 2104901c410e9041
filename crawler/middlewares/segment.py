"""Segments each response into a `Page` and its links: the one place where a crawl parses."""

from dataclasses import replace
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler.job import Job
from crawler.runtime.executor import Executor
from crawler.runtime.parsing import ResponseParser
from crawler.runtime.requests import lease_of
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Flag
from models.page.language import awaits_detector, load_detector
from models.page.listing import MAX_BYTES


class SegmentMiddleware:
    """Parses 2xx responses. It comes after redirects and decompression, so it sees final bodies."""

    def __init__(self, parser: ResponseParser, executor: Executor) -> None:
        self._parser = parser
        self._executor = executor

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job, spider = Job.of(crawler), crawler.spider
        is_ours = isinstance(spider, FocusedSpider)
        follows_links = getattr(spider, "follow_links", False)
        parser = ResponseParser.from_options(job.options, follows_links=follows_links)
        # Another spider chooses its own links, and so gets to see a page that only refreshes.
        middleware = cls(
            parser if is_ours else replace(parser, follows_refresh=False), job.executor
        )
        crawler.signals.connect(middleware._stop_unwanted, signals.headers_received)
        return middleware

    def process_request(self, request: Request) -> None:
        if lease := lease_of(request):
            is_named_so = lease.row.flags & Flag.SEED and request.url.endswith((".xml", ".xml.gz"))
            if lease.row.flags & Flag.SITEMAP or is_named_so:
                request.meta.setdefault("download_maxsize", MAX_BYTES)

    async def process_response(self, request: Request, response: Response) -> Response:
        if lease := lease_of(request):
            lease.sent = True  # also if it came from Scrapy's cache
        if lease and 200 <= response.status < 300:
            await self._executor.wait_for_turn()
            arguments = lease.row, response.headers, response.body
            lease.result = await self._executor.run(self._parser.parse, *arguments)
            if (page := lease.result.page) and awaits_detector(page):
                await self._executor.load(load_detector)
        return response

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        if (lease := lease_of(request)) and not self._parser.wants(lease.row, headers):
            raise StopDownload(fail=False)
