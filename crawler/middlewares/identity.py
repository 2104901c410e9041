"""Tells every host who is asking."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.job import Component, Job


class IdentityMiddleware(Component):
    """Adds FOCUS_CONTACT to the User-Agent."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if not job.options["FOCUS_CONTACT"]:
            raise NotConfigured
        self._user_agent = job.options.user_agent

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("User-Agent", self._user_agent)
