"""Commits each page when it leaves the pipelines, so that no feed has what the job lacks."""

from dataclasses import replace
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager

from crawler.frontier.guard import ErrorGuard
from crawler.frontier.lease import Lease
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.commit import Leases
from crawler.storage.records import Outcome


class CommittingPipelineManager(ItemPipelineManager):
    """The ITEM_PROCESSOR. It ends a page's lease whether its item passes, is dropped or fails."""

    _leases: Leases
    _guard: ErrorGuard

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        manager, job = super().from_crawler(crawler), Job.of(crawler)
        manager._leases, manager._guard = job.leases, job.guard
        return manager

    async def process_item_async(self, item: Any) -> Any:
        if not (isinstance(item, PageItem) and item.lease and item.response):
            return await super().process_item_async(item)
        lease, response = item.lease, item.response
        try:
            output = await super().process_item_async(item)
        except Exception as error:
            with self._guard:
                self._leases.stop_on_local_fault(lease, error)
            if lease.is_over:
                raise DropItem("the next run fetches the page again", log_level="DEBUG") from error
            if not isinstance(error, DropItem):
                cause = f"a pipeline failed ({type(error).__name__})"
                lease.result = replace(lease.result, outcome=Outcome.ERROR, detail=cause)
            await self._commit(lease, response, None)
            raise
        if not await self._commit(lease, response, output):
            raise DropItem("another worker or run has the page", log_level="DEBUG")
        return output

    async def _commit(self, lease: Lease, response: Response, item: Any) -> bool:
        with self._guard:
            await self._leases.store_surplus_links(lease)
            return not self._guard.failure and self._leases.commit_page(lease, response, item)
        return False
