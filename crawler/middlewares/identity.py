"""Says who is asking: a contact for every host, and a seed's credentials for its own host alone."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from crawler.job import Job
from crawler.runtime.seeds import Seeds


class IdentityMiddleware:
    """Sets the User-Agent and Authorization headers."""

    def __init__(self, user_agent: str | None, seeds: Seeds) -> None:
        self._user_agent = user_agent
        self._seeds = seeds

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        contact = job.options["FOCUS_CONTACT"]
        return cls(contact and f"{crawler.settings['USER_AGENT']} (+{contact})", job.seeds)

    def process_request(self, request: Request) -> None:
        if self._user_agent:
            request.headers.setdefault("User-Agent", self._user_agent)
        if authorization := self._seeds.authorization(request.url):
            request.headers.setdefault("Authorization", authorization)
