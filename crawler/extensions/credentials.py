"""Sends the user's credentials to the hosts that they are meant for, and nowhere else."""

from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers

from crawler.inputs.credentials import Credentials
from crawler.job import Job
from crawler.spiders.focused import FocusedSpider
from crawler.utils.secrets import is_login_header
from models.page.urls import host_of, resolve, site_of


class CredentialSender:
    """Adds a seed's login, FOCUS_SITE_HEADERS and the cookies of FOCUS_COOKIES_FILE.

    A request carries them only while it is in the downloader. So no redirect, callback, cache or
    stored copy of the request has them. A secret in DEFAULT_REQUEST_HEADERS goes to the seeds'
    sites alone, unless the spider chooses its own links. Where the seeds use https, a link to
    plain http gets neither kind of header.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._credentials = Credentials.from_settings(crawler.settings)
        defaults = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        is_ours = isinstance(crawler.spider, FocusedSpider)
        self._default_secrets = Headers(
            {
                name: value
                for name, value in defaults.items()
                if is_ours and is_login_header(name, value)
            }
        )
        self._public_headers: WeakKeyDictionary[Request, Headers] = WeakKeyDictionary()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._add, signals.request_reached_downloader)
        crawler.signals.connect(self._remove, signals.request_left_downloader)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        job = Job.of(self._crawler)
        self._seeds = job.seeds
        urls = job.seeds.urls if self._default_secrets and job.options["FOCUS_TRUST_SEEDS"] else ()
        self._sites = {site_of(host_of(url)) for url in urls}

    def _add(self, request: Request) -> None:
        if (url := resolve("", request.url)) is None:
            return
        is_exposed = self._seeds.is_downgrade(url)
        for name, values in self._default_secrets.items():
            is_meant = not is_exposed and site_of(host_of(url)) in self._sites
            if request.headers.getlist(name) == values and not is_meant:
                del request.headers[name]
        secrets = Headers(self._credentials.headers_for(url, is_exposed=is_exposed))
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
