"""Drops the pages that are not exported, before later pipelines and the feeds see them."""

from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.items import PageItem, item_to_bytes
from crawler.job import Job
from crawler.spiders.focused import FocusedSpider
from crawler.storage.records import Part


class SelectionPipeline:
    """Lets results pass, with the fields that the spider's `extract` adds."""

    def __init__(self, spider: Spider | None, keep_all: bool) -> None:
        self._spider = spider
        self._keep_all = keep_all

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider, Job.of(crawler).options["FOCUS_KEEP_ALL"])

    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, PageItem) and item.lease and item.response):
            return item
        lease, response = item.lease, item.response
        item.lease = item.response = None  # later pipelines may copy or keep the item
        if not lease.result.is_exported(self._keep_all):
            raise DropItem(f"not a result: {lease.row.url}", log_level="DEBUG")
        if not isinstance(self._spider, FocusedSpider):
            lease.result = lease.result.with_part(Part.ITEM, item_to_bytes(item))
            raise DropItem("the spider exports items of its own", log_level="DEBUG")
        if item["relevant"]:
            item.update(self._spider.extract(response, item) or {})
        return item
