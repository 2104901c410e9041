"""The child process of `crawler.inputs.fetch`. It reads its settings as JSON on standard input."""

import json
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler.spiders.focused import FocusedSpider


class Fetcher(FocusedSpider):
    name = "fetcher"
    follow_links = False
    custom_settings = {  # noqa: RUF012
        "FOCUS_TOPIC": "anything",
        "FOCUS_FILTER": "off",
        "FOCUS_POLICY": "breadth",
        "FOCUS_BUDGET": 0,
        "FOCUS_SITEMAP_LIMIT": 0,
        "LOG_LEVEL": "ERROR",
    }


if __name__ == "__main__":
    settings = Settings()
    settings.setmodule("crawler.settings")
    settings.update(json.load(sys.stdin), priority="cmdline")
    process = AsyncCrawlerProcess(settings)
    crawl = process.crawl(Fetcher)
    process.start()
    crawl.result()
