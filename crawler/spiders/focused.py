"""The spider. It is thin: the scheduler chooses the links and the pipelines judge the pages."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.addon import FocusAddon
from crawler.utils.caller import ARGUMENTS
from crawler.utils.suggestions import unknown


class FocusedSpider(Spider):
    """Crawls from seeds towards the pages that the user wants.

    The arguments are those of `ARGUMENTS`.
    Each stands for the `FOCUS_` setting of its name, and a subclass may set it as an
    attribute. Any other argument raises `FocusError`, unless the class declares it.
    """

    name = "focused"
    follow_links = True

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        for name in kwargs:
            if not (name in ARGUMENTS or name.startswith("_") or cls._declares(name)):
                raise unknown("argument", name, ARGUMENTS, crawler.settings)
        FocusAddon().update_settings(crawler.settings)
        spider = super().from_crawler(crawler, *args, **kwargs)
        for name in ARGUMENTS:
            if value := getattr(spider, name, None):
                priority = "cmdline" if name in kwargs else "spider"
                crawler.settings.set(f"FOCUS_{name.upper()}", value, priority)
        return spider

    @classmethod
    def _declares(cls, name: str) -> bool:
        return hasattr(cls, name) or any(
            name in getattr(c, "__annotations__", ()) for c in cls.__mro__
        )

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing: the seeds, `start_urls` among them, are in the job already."""
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Receive the `response` of every page before it is judged. Its links are followed anyway.

        An override may return or yield requests and items, as in any spider.
        """

    def extract(self, response: Response, item: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """Return further fields for the `item` of a relevant page's `response`, or None.

        They are exported, and stored with the job.
        """
        return None
