"""Which pages go on to later pipelines and the feeds."""

from scrapy.exceptions import DropItem

from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline
from crawler.runtime.lease import Attempt
from crawler.spiders.focused import FocusedSpider


class SelectionPipeline(PagePipeline):
    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        spider, item.attempt = self.job.spider, None
        if self.job.failure or not self.job.exports(attempt.result):
            raise DropItem(f"not a result: {attempt.row.url}", log_level="DEBUG")
        if not isinstance(spider, FocusedSpider):
            attempt.item_to_store = item
            raise DropItem("the spider exports items of its own", log_level="DEBUG")
        if item["relevant"] and attempt.response:
            item.update(spider.extract(attempt.response, item) or {})
