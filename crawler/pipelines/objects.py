"""LSOD: does the page hold the object, and where?"""

from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline
from crawler.runtime.lease import Attempt


class ObjectPipeline(PagePipeline):
    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        self.job.judge.detect(attempt.page, attempt.verdict)
        item.take(attempt.verdict)
