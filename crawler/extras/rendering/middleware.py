"""Renders the pages that need JavaScript, and reads them again."""

import os
from importlib.util import find_spec

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from crawler.extras.rendering.downloads import Downloads
from crawler.extras.rendering.predictor import RenderPredictor, group_of, has_gained
from crawler.frontier.failures import LocalError, ReaderDiedError
from crawler.frontier.result import Result
from crawler.inputs.credentials import Credentials
from crawler.job import Component, Job
from crawler.middlewares.requests import RESULT, lease_of, result_of
from crawler.middlewares.segment import SegmentMiddleware
from crawler.parsing.formats import is_document
from crawler.parsing.responses import unreadable_result
from crawler.storage.records import Flag, LinkRow, Outcome
from models.errors import FocusError
from models.page import PageError
from models.page.urls import host_of, resolve, site_of, url_key


class RenderMiddleware(Component):
    """Comes after `SegmentMiddleware`, and replaces its result and the response's body."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if job.options["FOCUS_RENDER"] == "off":
            raise NotConfigured
        if os.name == "nt":  # Scrapy's event loop cannot start Playwright's driver there
            raise FocusError("FOCUS_RENDER does not work on Windows itself: run the crawl in WSL.")
        if not find_spec("playwright"):
            raise FocusError("FOCUS_RENDER needs Playwright: install the extra `render`.")
        from crawler.extras.rendering.renderer import Renderer

        options = job.options
        downloads = Downloads(crawler, job.hosts, options["FOCUS_RENDER_TIMEOUT"] / 2)
        self._renderer = Renderer(options, downloads, self._allows)
        self._predictor = RenderPredictor()
        self._renders_all = options["FOCUS_RENDER"] == "always"
        self._crawler, self._job = crawler, job
        self._credentials = Credentials.from_settings(crawler.settings)
        crawler.signals.connect(self._renderer.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        lease, result = lease_of(request), result_of(request)
        if not (lease and result and result.outcome is Outcome.PAGE and (served := result.page)):
            return response
        if is_document(served.media_type) or lease.row.flags & Flag.PROBE:
            return response
        group = group_of(served, response.body)
        if not (self._renders_all or (group and self._predictor.should_render(group))):
            return response
        try:
            response, result = await self._render(lease.row, result, response)
        except PageError as error:
            self._crawler.stats.inc_value("focus/render/failed")
            # A signal may have ended the browser, or have made it hang.
            has_died = error.reason == "crash" or not self._crawler.crawling
            if has_died and (served.needs_javascript or not lease.row.tries):
                raise ReaderDiedError(str(error)) from None
            if served.needs_javascript:
                request.meta[RESULT] = unreadable_result(lease.row, error)
                return response  # it does not show that its group can do without a browser
        except FocusError as error:
            raise LocalError(str(error)) from error
        if response.status >= 300:
            del request.meta[RESULT]
            return response
        request.meta[RESULT] = result
        if group:
            self._predictor.learn(group, result.page is None or has_gained(served, result.page))
        return response

    async def _render(
        self, row: LinkRow, first: Result, response: Response
    ) -> tuple[Response, Result]:
        """Return the rendered response and its result, or the first if those are no better."""
        segment = self._crawler.get_downloader_middleware(SegmentMiddleware)
        assert segment is not None and first.page is not None
        html, destination, failure = await self._renderer.render(response)
        self._crawler.stats.inc_value("focus/render/pages")
        rendered = _with_html(response, html, destination)
        result = await segment.read(row, rendered)
        served, page = first.page, result.page
        if failure and served.needs_javascript and page and page.needs_javascript:
            # The page fails as its script or its data did, and is retried likewise.
            if isinstance(failure, Exception):
                raise failure
            return response.replace(status=failure.status, headers=failure.headers), first
        if page and not served.needs_javascript and 2 * len(page.text) < len(served.text):
            return response, first  # a script that failed has wiped the page
        result.noindex |= first.noindex
        return rendered, result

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
