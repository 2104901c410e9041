"""Requests for leased links, and the callbacks that bring each answer to the job and the spider."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from crawler.extensions.job import Job
from crawler.runtime.lease import META_KEY, Attempt
from crawler.runtime.requests import StoredRequests
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Flag, LinkRow, Outcome
from models.page import Link
from models.page.urls import origin_of, resolve, url_key

Callback = Callable[..., Any]


class Callbacks:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._spider = job.spider
        self._stored = StoredRequests(job.spider)
        self._sends_referer = job.crawler.settings.getbool("REFERER_ENABLED")

    def request_for(self, attempt: Attempt) -> Request:
        row = attempt.row
        request = self._stored.load(row) if row.request else Request(row.url)
        # Retries go through the frontier, where they wait for their host and survive a kill.
        request.meta.update({META_KEY: attempt, "depth": row.depth, "dont_retry": True})
        if self._sends_referer and row.referrer and origin_of(row.referrer) == origin_of(row.url):
            request.headers.setdefault("Referer", row.referrer)
        respond = self._focused if isinstance(self._spider, FocusedSpider) else self._guest
        callback = request.callback or self._spider._parse
        request.callback = partial(respond, attempt, callback)
        request.errback = partial(self._failed, attempt, request.errback)
        return request

    def enqueue(self, request: Request) -> bool:
        """Take a request that stands on no page. It goes first, since nothing can rank it."""
        if (url := resolve("", request.url)) is None:
            return False
        if is_seed := request.meta.get("is_start_request", False):
            self._job.seeds.admit(url)
        row = LinkRow(
            self._stored.key_of(request, url),
            url,
            request.meta.get("depth", 0),
            flags=(Flag.SEED if is_seed else Flag.URGENT).value,
            request=self._stored.dump(request),
        )
        return bool(self._job.frontier.add([row]))

    async def _focused(
        self, attempt: Attempt, callback: Callback, response: Response, /, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """Our spider exports its pages, and follows all their links."""
        if (item := self._answered(attempt, response)) is not None:
            await self._job.crawler.engine.scraper.start_itemproc_async(item, response=response)
        if item is not None or attempt.row.request:
            async for output in _call(callback, response, **kwargs):
                yield output

    async def _guest(
        self, attempt: Attempt, callback: Callback, response: Response, /, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """Another spider chooses the links, and its items are kept if their page is relevant."""
        outputs, error = [], None
        try:
            async for output in _call(callback, response, **kwargs):
                outputs.append(output)
        except Exception as raised:  # the attempt must end before Scrapy hears of it
            error = raised
        others = self._take_links(attempt, outputs)
        if (item := self._answered(attempt, response)) is not None:
            await self._job.crawler.engine.scraper.start_itemproc_async(item, response=response)
        keeps_items = item is None or self._job.exports(attempt.result)
        for output in others:
            if keeps_items or isinstance(output, Request):
                yield output
        if error:
            raise error

    def _take_links(self, attempt: Attempt, outputs: list[Any]) -> list[Any]:
        """Make the plain requests the page's links, and return the other outputs."""
        result = attempt.result
        on_page = {url_key(link.url): link for link in (result.page.links if result.page else ())}
        links, requests, others = [], {}, []
        for output in outputs:
            is_plain = (
                isinstance(output, Request) and output.method == "GET" and not output.dont_filter
            )
            if (
                is_plain
                and result.outcome is not Outcome.ERROR
                and (url := resolve("", output.url))
            ):
                links.append(on_page.get(url_key(url), Link(url))._replace(url=url))
                requests[url] = self._stored.dump(output)
            else:
                others.append(output)
        attempt.result, attempt.redirect_to = replace(result, links=links, requests=requests), None
        return others

    def _answered(self, attempt: Attempt, response: Response) -> Any:
        with self._job.failing_on_error():
            return self._job.attempts.answered(attempt, response)
        return None

    def _failed(self, attempt: Attempt, errback: Callback | None, failure: Failure) -> Any:
        error = failure.value
        assert error is not None
        with self._job.failing_on_error():
            cause = error.response if isinstance(error, HttpError) else error
            if not self._job.attempts.failed(attempt, cause):
                return None
        return errback(failure) if errback else None


async def _call(callback: Callback, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
    outputs = await ensure_awaitable(iterate_spider_output(callback(response, **kwargs)))
    async for output in as_async_generator(outputs):
        yield output
