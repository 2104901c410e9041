"""The owner of each request: builds it from a lease, and receives whatever comes of it."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from crawler.frontier.guard import ErrorGuard
from crawler.frontier.lease import Lease
from crawler.items import PageItem
from crawler.pipelines.commit import Leases
from crawler.spiders.focused import FocusedSpider
from crawler.storage.base import Store
from crawler.storage.records import Flag, LinkRow, Outcome
from crawler.storage.requests import LEASE_KEY, RequestSerializer
from models.page import Link
from models.page.urls import origin_of, resolve, url_key

Callback = Callable[..., Any]
IS_REDIRECT = "focus_redirect"  # in the `meta` of a request that the frontier has already


def lease_of(request: Request) -> Lease | None:
    """Return the request's open lease. Requests for robots.txt, for one, have none."""
    lease: Lease | None = request.meta.get(LEASE_KEY)
    return lease if lease and not lease.is_over else None


class RequestHandler:
    """Converts between the frontier's links and Scrapy's requests, callbacks and errbacks."""

    def __init__(
        self, crawler: Crawler, store: Store, leases: Leases, guard: ErrorGuard, keep_all: bool
    ) -> None:
        assert crawler.spider is not None
        self._crawler = crawler
        self._spider = crawler.spider
        self._store = store
        self._leases = leases
        self._guard = guard
        self._keep_all = keep_all
        self._serializer = RequestSerializer(crawler.spider)
        self._sends_referer = crawler.settings.getbool("REFERER_ENABLED")
        crawler.signals.connect(self._on_sent, signals.request_reached_downloader)
        # Not `enqueue_request`: the offsite middleware drops some redirects before that.
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    def request_for(self, lease: Lease) -> Request:
        """Return the request for a leased link. Its callback or errback ends the lease."""
        row = lease.row
        request = self._serializer.load(row) if row.request else Request(row.url)
        # Retries go through the frontier, where they wait for their host and survive a kill.
        request.meta.update({LEASE_KEY: lease, "depth": row.depth, "dont_retry": True})
        if self._sends_referer and row.referrer and origin_of(row.referrer) == origin_of(row.url):
            request.headers.setdefault("Referer", row.referrer)
        receive = self._receive if isinstance(self._spider, FocusedSpider) else self._receive_guest
        request.callback = partial(receive, lease, request.callback or self._spider._parse)
        request.errback = partial(self._receive_failure, lease, request.errback)
        return request

    def repeat(self, url: str) -> Request:
        """Return a GET request for a URL, with the headers and `meta` that it was fetched with."""
        row = self._store.lookup([key := url_key(url)]).get(key)
        request = self._serializer.load(row) if row and row.request else None
        return request if request and request.method == "GET" else Request(url)

    def row_for(self, request: Request) -> LinkRow | None:
        """Return the link for a request that stands on no page, if its URL can be crawled."""
        if (url := resolve("", request.url)) is None:
            return None
        # It goes first, since nothing can rank it.
        flag = Flag.SEED if request.meta.get("is_start_request") else Flag.URGENT
        key, stored = self._serializer.key_of(request, url), self._serializer.dump(request)
        return LinkRow(key, url, request.meta.get("depth", 0), flags=flag.value, request=stored)

    async def _receive(
        self, lease: Lease, callback: Callback, response: Response, /, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """Process a response for `FocusedSpider`, whose callback runs once the page is judged."""
        if await self._process(lease, response) or lease.row.request:
            async for output in _call(callback, response, **kwargs):
                yield output

    async def _receive_guest(
        self, lease: Lease, callback: Callback, response: Response, /, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """Process a response for another spider, which chooses the links and makes the items."""
        outputs, error = [], None
        try:
            async for output in _call(callback, response, **kwargs):
                outputs.append(output)
        except Exception as raised:  # the lease must end before Scrapy hears of it
            error = raised
        others = self._take_links(lease, outputs)
        is_page = await self._process(lease, response)
        keeps_items = not is_page or lease.result.is_exported(self._keep_all)
        for output in others:
            if keeps_items or isinstance(output, Request):
                yield output
        if error:
            raise error

    def _receive_failure(self, lease: Lease, errback: Callback | None, failure: Failure) -> Any:
        error = failure.value
        assert error is not None
        with self._guard:
            if not self._leases.fail(
                lease, error.response if isinstance(error, HttpError) else error
            ):
                return None
        return errback(failure) if errback else None

    async def _process(self, lease: Lease, response: Response) -> bool:
        """End the lease, for a page by way of the pipelines. Return whether it was a page."""
        result = lease.result
        with self._guard:
            if not 200 <= response.status < 300:
                self._leases.fail(lease, response)
                return False
            self._leases.responded(lease)
            if result.outcome is Outcome.REDIRECT:
                self._leases.redirect(lease, result.detail)
            elif result.outcome is Outcome.PAGE and result.page:
                item = PageItem.of(result.page, result.journal_entry(lease.row))
                item.lease, item.response = lease, response
                await self._crawler.engine.scraper.start_itemproc_async(item, response=response)
                if not (lease.is_over or self._guard.failure):  # under another ITEM_PROCESSOR
                    self._leases.commit_page(lease, response, item if lease.result.found else None)
                return True
            else:
                await self._leases.store_surplus_links(lease)
                self._leases.end(lease, lease.result)
        return False

    def _take_links(self, lease: Lease, outputs: list[Any]) -> list[Any]:
        """Make the plain requests the page's links, and return the other outputs."""
        result = lease.result
        on_page = {url_key(link.url): link for link in (result.page.links if result.page else ())}
        links, requests, others = [], {}, []
        for output in outputs:
            is_plain = isinstance(output, Request) and output.method == "GET"
            is_ranked = is_plain and not output.dont_filter and result.outcome is not Outcome.ERROR
            if is_ranked and (url := resolve("", output.url)):
                links.append(on_page.get(url_key(url), Link(url))._replace(url=url))
                requests[url] = self._serializer.dump(output)
            else:
                others.append(output)
        lease.result = replace(result, links=links, requests=requests)
        return others

    def _on_sent(self, request: Request) -> None:
        if lease := lease_of(request):
            lease.sent = True

    def _on_scheduled(self, request: Request) -> None:
        """End the lease that a middleware has answered with another request."""
        if (lease := lease_of(request)) and not lease.has_response:
            request.meta[IS_REDIRECT] = True
            with self._guard:
                self._leases.responded(lease)
                self._leases.redirect(lease, request.url, request)


async def _call(callback: Callback, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
    outputs = await ensure_awaitable(iterate_spider_output(callback(response, **kwargs)))
    async for output in as_async_generator(outputs):
        yield output
