"""The ensemble filter: is the page on the topic?"""

from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline
from crawler.runtime.lease import Attempt


class TopicPipeline(PagePipeline):
    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        self.job.judge.filter(attempt.page, attempt.verdict)
        item.take(attempt.verdict)
