"""The spider middleware: takes each response from its callback to the pipelines."""

from collections.abc import AsyncIterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler.frontier.failures import DeniedError
from crawler.frontier.result import Result
from crawler.items import PageItem
from crawler.job import Component, Job
from crawler.middlewares.requests import lease_of, release, result_of
from crawler.pipelines.commit import CommittingPipelineManager
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Flag, Lease, Outcome
from models.errors import FocusError
from models.page import Link
from models.page.urls import resolve, url_key


class _Fetch(NamedTuple):
    lease: Lease
    result: Result | None
    """None for an error status that the spider has asked to see."""


class FocusSpiderMiddleware(Component):
    """Ends the lease of each response, for a page by way of the pipelines.

    The callback's output is held back until then. Under the add-on, its requests become the
    page's links, and its items pass only if the page is a result.
    """

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if not issubclass(
            load_object(crawler.settings["ITEM_PROCESSOR"]), CommittingPipelineManager
        ):
            raise FocusError("ITEM_PROCESSOR cannot be replaced, since it commits each page.")
        self._crawler = crawler
        self._frontier, self._leases, self._guard = job.frontier, job.leases, job.guard
        self._serializer = job.serializer
        self._keep_all: bool = job.options["FOCUS_KEEP_ALL"]
        self._is_add_on = not isinstance(crawler.spider, FocusedSpider)
        self._fetches = WeakKeyDictionary[Response, _Fetch]()

    def process_spider_input(self, response: Response) -> None:
        """Take the lease and the result from the request, before its callback runs."""
        request = response.request
        if not (request and (lease := lease_of(request))) or lease.row.flags & Flag.PROBE:
            return
        result = result_of(request)
        if result and result.page and self._leases.is_denial(lease.row, result.page):
            raise DeniedError  # to the errback, as Scrapy does with a 403
        release(request)
        self._fetches[response] = _Fetch(lease, result)
        is_page = result is not None and result.outcome is Outcome.PAGE
        if not (is_page or lease.row.request):
            request.callback = _ignore

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        fetch, outputs, error = self._fetches.pop(response, None), [], None
        try:
            async for output in result:
                outputs.append(output)
        except Exception as raised:  # the lease must end before Scrapy hears of it
            error = raised
        if fetch:
            outputs = await self._finish(fetch, response, outputs)
        for output in outputs:
            yield output
        if error:
            raise error

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> AsyncIterator[Any] | None:
        """End the lease of a callback that has raised before it returned any output."""
        if response not in self._fetches:
            return None
        return self.process_spider_output(response, _raising(exception))

    async def _finish(self, fetch: _Fetch, response: Response, outputs: list[Any]) -> list[Any]:
        """End the lease, and return those of the callback's outputs that go on."""
        lease, result = fetch
        with self._guard:
            if result is None:
                return outputs if self._leases.fail(lease, response) else []
            if result.outcome is Outcome.REDIRECT:
                self._leases.redirect(lease, result.detail)
                return outputs
            if self._is_add_on:
                outputs = self._take_links(result, outputs)
            if result.outcome is Outcome.PAGE:
                item = PageItem.fetched(lease, result, response)
                await self._crawler.engine.scraper.start_itemproc_async(item, response=response)
                drops_items = self._is_add_on and not result.is_exported(self._keep_all)
            else:
                await self._leases.store_surplus_links(lease, result)
                self._leases.succeed(lease, result)
                drops_items = False
            if drops_items or (result.seen_before and lease.row.flags & Flag.REVISIT):
                return [output for output in outputs if isinstance(output, Request)]
            return outputs
        return []

    def _take_links(self, result: Result, outputs: list[Any]) -> list[Any]:
        """Make the plain requests the page's links, and return the other outputs."""
        on_page = {url_key(link.url): link for link in (result.page.links if result.page else ())}
        links, requests, others = [], {}, []
        for output in outputs:
            is_plain = isinstance(output, Request) and output.method == "GET"
            if is_plain and not output.dont_filter and (url := resolve("", output.url)):
                key = url_key(url)
                links.append(on_page.get(key, Link(url))._replace(url=url))
                requests[url] = self._serializer.dump(output, url, key)
                self._frontier.remade(key)
            else:
                others.append(output)
        result.links, result.requests = links, requests
        return others


def _ignore(response: Response) -> None:
    """Stand in for `parse`, which is for pages."""


async def _raising(error: Exception) -> AsyncIterator[Any]:
    raise error
    yield
