"""Marks the pages that are no results, whatever their verdict."""

from scrapy.crawler import Crawler

from crawler.frontier.screening import screen
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline


class ScreeningPipeline(PagePipeline):
    """Marks copies, old pages and noindex pages."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._frontier, self._options, self._guard = job.frontier, job.options, job.guard

    async def process_page(self, item: PageItem) -> None:
        with self._guard:
            screen(item.result, item.verdict.relevant, self._frontier, self._options)
