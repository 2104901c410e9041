"""Segments each response into a `Page` and its links: the one place where a crawl parses."""

from dataclasses import replace
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from crawler.job import Job
from crawler.middlewares.requests import lease_of
from crawler.parsing.processes import PageProcesses
from crawler.parsing.reading import ResponseReader
from crawler.parsing.responses import ResponseParser
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Flag
from models.page.listing import MAX_BYTES


class SegmentMiddleware:
    """Parses 2xx responses. It comes after redirects and decompression, so it sees final bodies."""

    def __init__(self, reader: ResponseReader) -> None:
        self._reader = reader

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job, parser = Job.of(crawler), parser_for(crawler)
        count = job.options.processes
        if count is None and hasattr(crawler.spider, "_job"):  # Scrapyd fills the cores with jobs
            count = 0
        reader = ResponseReader(parser, job.executor, PageProcesses(parser, job.judge, count))
        middleware = cls(reader)
        crawler.signals.connect(middleware._stop_unwanted, signals.headers_received)
        crawler.signals.connect(reader.close, signals.spider_closed)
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
            lease.result = await self._reader.read(lease.row, response)
        return response

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        if (lease := lease_of(request)) and not self._reader.parser.wants(lease.row, headers):
            raise StopDownload(fail=False)


def parser_for(crawler: Crawler) -> ResponseParser:
    """Return the parser for the responses of the crawler's spider."""
    job, spider = Job.of(crawler), crawler.spider
    follows_links = getattr(spider, "follow_links", False)
    parser = ResponseParser.from_options(job.options, follows_links=follows_links)
    if not isinstance(spider, FocusedSpider):
        # Another spider chooses its own links, and so gets to see a page that only refreshes.
        parser = replace(parser, follows_refresh=False)
    return parser
