"""The base of the pipelines."""

from abc import ABC, abstractmethod
from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.job import Job
from crawler.parsing.executor import Executor
from crawler.storage.records import LinkRow
from models.verdict import Judge


class PagePipeline(ABC):
    """Processes the items of fetched pages, and lets all others pass."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and (lease := item.lease):
            lease.result = await self.process_page(item, lease.row, lease.result)
        return item

    @abstractmethod
    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        """Return `result` with what this stage adds, and bring `item` up to date."""


class JudgingPipeline(PagePipeline):
    """A pipeline that applies the job's model."""

    def __init__(self, judge: Judge, executor: Executor) -> None:
        self._judge = judge
        self._executor = executor

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        return cls(job.judge, job.executor)
