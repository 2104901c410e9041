"""The ensemble filter: is the page on the topic?"""

from crawler.fetching.attempt import Attempt
from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline


class TopicPipeline(PagePipeline):
    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        self.job.judge.filter(attempt.page, attempt.verdict)
        item.take(attempt.verdict)
