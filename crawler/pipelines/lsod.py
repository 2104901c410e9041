"""Finds the user's object in a page, by Barbosa and Freire's LSOD."""

from scrapy.crawler import Crawler

from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline


class LsodPipeline(PagePipeline):
    """Adds the object detector's verdict and the object's lines."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._judge = job.judge

    async def process_page(self, item: PageItem) -> None:
        item.verdict = self._judge.detect(item.page)
