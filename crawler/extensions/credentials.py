"""Sends the user's credentials to the hosts that they are meant for, and nowhere else."""

import logging
import re
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers

from crawler.inputs.credentials import Credentials
from crawler.job import Job
from models.page.urls import resolve

logger = logging.getLogger(__name__)

_SECRET_NAME = re.compile(r"cookie|auth|token|key|secret|session", re.IGNORECASE)


class CredentialSender:
    """Adds a seed's login, FOCUS_SITE_HEADERS and the cookies of FOCUS_COOKIES_FILE.

    A request carries them only while it is in the downloader. So no redirect, callback, cache or
    stored copy of the request has them.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._credentials = Credentials.from_settings(crawler.settings)
        self._public_headers: WeakKeyDictionary[Request, Headers] = WeakKeyDictionary()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._add, signals.request_reached_downloader)
        crawler.signals.connect(self._remove, signals.request_left_downloader)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        headers = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        for name in filter(_SECRET_NAME.search, headers):
            logger.warning(
                "DEFAULT_REQUEST_HEADERS sends %s to every site that a link leads to. "
                "FOCUS_SITE_HEADERS sends it to one host alone.",
                name,
            )
        return cls(crawler)

    def _open(self) -> None:
        self._seeds = Job.of(self._crawler).seeds

    def _add(self, request: Request) -> None:
        if (url := resolve("", request.url)) is None:
            return
        secrets = Headers(self._credentials.headers_for(url))
        if (login := self._seeds.authorization(url)) and "Authorization" not in request.headers:
            secrets.setdefault("Authorization", login)
        if "Cookie" in secrets and (received := request.headers.get("Cookie")):
            secrets["Cookie"] = b"; ".join([received, *secrets.getlist("Cookie")])
        if secrets:
            self._public_headers[request] = request.headers.copy()
            request.headers.update(secrets)

    def _remove(self, request: Request) -> None:
        if request in self._public_headers:
            request.headers = self._public_headers.pop(request)
