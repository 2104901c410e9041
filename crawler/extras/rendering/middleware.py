"""Renders the pages that need JavaScript, and reads them again."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from crawler.extras.rendering.downloads import Downloads
from crawler.extras.rendering.predictor import RenderPredictor, group_of, has_gained
from crawler.frontier.failures import LocalError
from crawler.frontier.lease import Lease
from crawler.inputs.credentials import Credentials
from crawler.job import Job
from crawler.middlewares.requests import lease_of
from crawler.middlewares.segment import parser_for
from crawler.parsing.formats import is_document
from crawler.parsing.reading import ResponseReader
from crawler.parsing.responses import refusal
from crawler.storage.records import Flag, Outcome
from models.errors import FocusError
from models.page import Page, PageError
from models.page.urls import host_of, resolve, site_of, url_key


class RenderMiddleware:
    """Comes after `SegmentMiddleware`, and replaces its result and the response's body."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if not find_spec("playwright"):
            raise FocusError("FOCUS_RENDER needs Playwright: install the extra `render`.")
        from crawler.extras.rendering.renderer import Renderer

        options = job.options
        downloads = Downloads(crawler, job.hosts, options["FOCUS_RENDER_TIMEOUT"] / 2)
        self._renderer = Renderer(options, downloads, self._allows)
        self._predictor = RenderPredictor()
        self._renders_all = options["FOCUS_RENDER"] == "always"
        self._reader = ResponseReader(parser_for(crawler), job.executor)
        self._stats = crawler.stats
        self._job = job
        self._credentials = Credentials.from_settings(crawler.settings)
        crawler.signals.connect(self._renderer.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        if job.options["FOCUS_RENDER"] == "off":
            raise NotConfigured
        return cls(crawler, job)

    async def process_response(self, request: Request, response: Response) -> Response:
        if not (lease := lease_of(request)) or lease.result.outcome is not Outcome.PAGE:
            return response
        served = lease.result.page
        if served is None or is_document(served.media_type) or lease.row.flags & Flag.PROBE:
            return response
        group = group_of(served, response.body)
        if not (self._renders_all or (group and self._predictor.should_render(group))):
            return response
        try:
            response = await self._render(lease, served, response)
        except PageError as error:
            self._stats.inc_value("focus/render/failed")
            if served.needs_javascript:
                lease.result = refusal(lease.row, error)
                return response  # it does not show that its group can do without a browser
        except FocusError as error:
            raise LocalError(str(error)) from error
        if group and response.status < 300:
            page = lease.result.page
            self._predictor.learn(group, page is None or has_gained(served, page))
        return response

    async def _render(self, lease: Lease, served: Page, response: Response) -> Response:
        html, destination, failure = await self._renderer.render(response)
        self._stats.inc_value("focus/render/pages")
        rendered = _with_html(response, html, destination)
        result = await self._reader.read(lease.row, rendered)
        page = result.page
        if failure and served.needs_javascript and page and page.needs_javascript:
            # The page fails as its script or its data did, and is retried likewise.
            if isinstance(failure, Exception):
                raise failure
            return response.replace(status=failure.status, headers=failure.headers)
        if page and not served.needs_javascript and 2 * len(page.text) < len(served.text):
            return response  # a script that failed has wiped the page
        lease.result = replace(result, noindex=result.noindex or lease.result.noindex)
        return rendered

    def _allows(self, page_url: str, asked_url: str) -> bool:
        """Return whether a page's scripts may ask for a URL."""
        url = resolve("", asked_url)
        if url is None or self._job.frontier.scope.denies(url):
            return False
        # The seeds' hosts may be private, and hosts with credentials trust us: others must not
        # be able to reach them through the crawler.
        host = host_of(url)
        trusts_us = host in self._job.seeds.hosts or self._credentials.headers_for(url)
        return not trusts_us or site_of(host) == site_of(host_of(page_url))


def _with_html(response: Response, html: str, destination: str | None) -> Response:
    """Return the rendered response. A script's move to another URL becomes a Refresh header."""
    headers = response.headers.copy()
    headers["Content-Type"] = "text/html; charset=utf-8"
    headers.pop("Content-Length", None)
    if destination and url_key(destination) != url_key(response.url):
        headers["Refresh"] = f"0; url={destination}"
    body, flags = html.encode(errors="replace"), [*response.flags, "rendered"]
    return response.replace(
        cls=HtmlResponse, headers=headers, body=body, encoding="utf-8", flags=flags
    )
