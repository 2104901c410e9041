"""`scrapy runspider`, which exits with an error if the crawl has failed or given up."""

from typing import Any

from scrapy.commands.runspider import Command as StockCommand
from scrapy.crawler import Crawler

from crawler.command import complain
from crawler.signals import crawl_failed


class Command(StockCommand):
    def _create_crawler(self, spidercls: Any) -> Crawler:
        crawler = super()._create_crawler(spidercls)
        crawler.signals.connect(self._fail, crawl_failed)
        return crawler

    def _fail(self, message: str) -> None:
        complain(message)
        self.exitcode = 1
