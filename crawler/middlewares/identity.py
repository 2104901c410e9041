"""Tells every host who is asking."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.job import Job


class IdentityMiddleware:
    """Adds FOCUS_CONTACT to the User-Agent."""

    def __init__(self, user_agent: str) -> None:
        self._user_agent = user_agent

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        options = Job.of(crawler).options
        if not options["FOCUS_CONTACT"]:
            raise NotConfigured
        return cls(options.user_agent)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("User-Agent", self._user_agent)
