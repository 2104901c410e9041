"""Settles a page's verdict and reward, and drops it unless it is exported."""

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.frontier.screening import custom_reward
from crawler.items import PageItem, item_to_bytes
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Outcome, Part


class SelectionPipeline(PagePipeline):
    """Lets results pass to later pipelines and the feeds, with the fields that `extract` adds."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._spider, self._guard = crawler.spider, job.guard
        self._keep_all: bool = job.options["FOCUS_KEEP_ALL"]
        self._reward = job.options.reward

    async def process_page(self, item: PageItem) -> None:
        result, response, reward = item.result, item.response, None
        if self._reward and result.outcome is Outcome.PAGE:
            item.complete(item.page)
            with self._guard:
                reward = custom_reward(self._reward, item)
        result.settle(item.verdict, reward)
        if not result.is_exported(self._keep_all):
            raise DropItem(f"not a result: {item['url']}", log_level="DEBUG")
        item.complete(item.page)
        item.detach()
        if not isinstance(self._spider, FocusedSpider):
            result.parts[Part.ITEM] = item_to_bytes(item)
            raise DropItem("the spider exports items of its own", log_level="DEBUG")
        if item["relevant"]:
            item.update(self._spider.extract(response, item) or {})
