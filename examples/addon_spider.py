"""An existing spider, made focused by the add-on. It still chooses its links and makes its items.

scrapy runspider examples/addon_spider.py -a url=http://127.0.0.1:8765/ -O titles.jsonl
"""

import scrapy


class TitlesSpider(scrapy.Spider):
    name = "titles"
    custom_settings = {  # noqa: RUF012
        "ADDONS": {"crawler.addon.FocusAddon": 0},
        "FOCUS_TOPIC": "recipes",
        "FOCUS_BUDGET": 50,
    }

    def __init__(self, url, **kwargs):
        super().__init__(start_urls=[url], **kwargs)

    def parse(self, response):
        yield {"headline": response.css("h1::text").get()}
        yield from response.follow_all(css="a")
