"""Commits each page when it leaves the pipelines, so that no feed has what the job lacks."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager

from crawler.frontier.result import Result
from crawler.items import PageItem, item_to_bytes
from crawler.job import Job
from crawler.signals import item_stored
from crawler.storage.records import Lease, Outcome, Part, Status
from crawler.storage.responses import response_to_bytes


class CommittingPipelineManager(ItemPipelineManager):
    """The ITEM_PROCESSOR. It ends a page's lease whether its item passes, is dropped or fails."""

    _job: Job

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        manager = super().from_crawler(crawler)
        manager._job = Job.of(crawler)
        return manager

    async def process_item_async(self, item: Any) -> Any:
        if not (isinstance(item, PageItem) and item.is_attached):
            return await super().process_item_async(item)
        lease, result, response = item.lease, item.result, item.response
        try:
            output = await super().process_item_async(item)
        except DropItem:
            await self._commit(lease, result, response, None)
            raise
        except Exception as error:
            with self._job.guard:
                self._job.leases.stop_on_local_fault(lease, error)
            if not self._job.leases.is_open(lease):
                raise DropItem("the next run fetches the page again", log_level="DEBUG") from error
            result.outcome, result.found, result.reward = Outcome.ERROR, False, 0.0
            result.detail = f"a pipeline failed ({type(error).__name__})"
            await self._commit(lease, result, response, None, Status.REFUSED)  # until the next run
            raise
        finally:
            item.detach()
        if not await self._commit(lease, result, response, output):
            raise DropItem("another worker or run has the page", log_level="DEBUG")
        assert self.crawler is not None
        self.crawler.signals.send_catch_log(item_stored, item=output)
        return output

    async def _commit(
        self,
        lease: Lease,
        result: Result,
        response: Response,
        item: Any,
        status: Status = Status.DONE,
    ) -> bool:
        job, parts = self._job, result.parts
        assert result.page is not None
        with job.guard:
            if Part.PAGE not in parts:  # a parser process has stored it already
                parts[Part.PAGE] = result.page.to_bytes()
            if item is not None:
                parts[Part.ITEM] = item_to_bytes(item)
            if job.options["FOCUS_KEEP_RESPONSES"] and result.outcome is not Outcome.NOINDEX:
                parts[Part.RESPONSE] = response_to_bytes(response)
            await job.leases.store_surplus_links(lease, result)
            return not job.guard.failure and job.leases.succeed(lease, result, status)
        return False
