"""Obeys robots.txt by RFC 9309.

Scrapy's own middleware lets waiting requests through unchecked, takes a failing robots.txt for
permission, and never asks again.
"""

import asyncio
import codecs
import math
import time
import zlib
from contextlib import suppress
from itertools import islice

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.sitemap import sitemap_urls_from_robots

from crawler.frontier.failures import NO_NETWORK_STATUSES, PostponedError, RefusedError
from crawler.job import Component, Job
from crawler.middlewares.requests import OPT_OUTS, lease_of
from crawler.middlewares.robots_cache import RobotsCache, Rules
from crawler.parsing.opt_outs import RobotsOptOuts
from crawler.storage.records import Flag, LinkRow
from crawler.utils.agents import product_token, rules_for
from models.page.urls import host_of, origin_of, resolve, url_key

_MAX_BYTES = 512 * 1024
_MAX_REDIRECTS = 5
_MAX_SITEMAPS = 50
_URGENT_SITEMAPS = 2


class RobotsMiddleware(Component):
    """Refuses forbidden requests, and passes on Crawl-delay, opt-outs and sitemaps."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, settings = crawler, crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._store, self._guard, self._hosts = job.store, job.guard, job.hosts
        self._frontier, self._seed_hosts = job.frontier, job.seeds.hosts
        self._expiry: float = job.options["FOCUS_ROBOTS_EXPIRY"]
        follows_links = getattr(crawler.spider, "follow_links", False)
        self._reads_sitemaps = follows_links and job.options["FOCUS_SITEMAP_LIMIT"]
        self._agent = product_token(settings)
        self._parser_class = load_object(settings["ROBOTSTXT_PARSER"])
        self._cache = RobotsCache()
        self._doubtful: set[str] = set()
        self._recoveries = 0
        self._began_at = time.time()
        self._loading: dict[str, asyncio.Task[Rules]] = {}

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not (url := resolve("", request.url)):
            return
        origin = origin_of(url)
        if self._recoveries != self._frontier.outages.recoveries:
            self._forget_doubtful()
        rules = self._cache.get(origin)
        must_wait = False
        if rules is None or rules.expires_at < time.monotonic():
            if origin not in self._loading:
                self._loading[origin] = asyncio.create_task(self._load(origin))
            rules = await self._loading[origin]
            must_wait = rules.is_news
        lease = lease_of(request)
        if lease and rules.sitemaps:  # a host that only serves a page's scripts is not crawled
            self._cache[origin] = rules._replace(sitemaps=())
            self._add_sitemaps(rules.sitemaps, host_of(url))
        can_wait = lease or request.meta.get("focus_can_wait")
        if must_wait and can_wait and self._hosts.delay(host_of(url)):
            raise PostponedError
        if rules.parser and not rules.parser.allowed(url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise RefusedError("forbidden by robots.txt")
        if lease:
            request.meta[OPT_OUTS] = rules.opt_outs(url)

    def _forget_doubtful(self) -> None:
        """Drop the refusals and redirects that were read as permission: a block has just ended."""
        self._recoveries = self._frontier.outages.recoveries
        for origin in self._doubtful:
            self._cache.pop(origin, None)
        with self._guard:
            self._store.save({f"robots {origin}": b"" for origin in self._doubtful})
        self._doubtful.clear()

    async def _load(self, origin: str) -> Rules:
        try:
            recalled = self._recall(origin)
            body, age = recalled or (await self._download(origin), 0.0)
        finally:
            del self._loading[origin]
        own = rules_for(body.decode(), self._agent).encode()
        parser = build_from_crawler(self._parser_class, self._crawler, own) if own else None
        delay = float((parser and parser.crawl_delay(self._agent)) or 0)
        hosts, host = self._hosts, host_of(f"{origin}/")
        earlier_delay = hosts.delay(host)
        hosts.set_crawl_delay(host, origin, delay if 0 < delay < math.inf else 0)
        if not recalled:
            hosts.responded(host)
            stored = zlib.compress(b"%f %s" % (time.time(), body), 1)
            with self._guard:
                self._store.save({f"robots {origin}": stored})
        is_news = not recalled or hosts.delay(host) > earlier_delay
        lifetime = max(self._expiry - age, 3 * hosts.delay(host))
        sitemaps = _sitemaps_in(body, origin) if self._reads_sitemaps else ()
        opt_outs = RobotsOptOuts(own.decode())
        size = len(own) + sum(map(len, sitemaps))
        rules = Rules(parser, size, time.monotonic() + lifetime, is_news, sitemaps, opt_outs)
        self._cache.put(origin, rules)
        return rules

    def _recall(self, origin: str) -> tuple[bytes, float] | None:
        """Return the stored file and its age. A new run asks again, unless it joins workers."""
        with self._guard, suppress(zlib.error):  # a damaged one is fetched again
            if stored := self._store.load(f"robots {origin}"):
                fetched_at, _, body = zlib.decompress(stored).partition(b" ")
                age = abs(time.time() - float(fetched_at))
                if age < self._expiry and (
                    self._store.shared or float(fetched_at) >= self._began_at
                ):
                    return body, age
        return None

    async def _download(self, origin: str) -> bytes:
        """Return the file, empty if there is none. Raise `PostponedError` if the host fails."""
        meta = {"dont_obey_robotstxt": True, "dont_retry": True, "redirect_ttl": _MAX_REDIRECTS}
        request = Request(f"{origin}/robots.txt", NO_CALLBACK, meta=meta, dont_filter=True)
        self._crawler.stats.inc_value("robotstxt/request_count")
        try:
            response: Response = await self._crawler.engine.download_async(request)
        except RefusedError:
            raise
        except IgnoreRequest:  # endless redirects
            return b""
        except Exception as error:
            raise PostponedError(error) from error
        if response.status in (429, *NO_NETWORK_STATUSES) or response.status >= 500:
            raise PostponedError(response)
        if response.status not in (200, 404) or not response.url.endswith("/robots.txt"):
            self._doubtful.add(origin)
        body = response.body if 200 <= response.status < 300 else b""
        if len(body) > _MAX_BYTES:
            body = body[:_MAX_BYTES].rpartition(b"\n")[0]
        return body.removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()

    def _add_sitemaps(self, urls: tuple[str, ...], host: str) -> None:
        """Queue a host's sitemaps. The first ones of a seed's host go before all links."""
        urgent = _URGENT_SITEMAPS if host in self._seed_hosts else 0
        flags = [Flag.SITEMAP | Flag.URGENT] * urgent + [Flag.SITEMAP] * _MAX_SITEMAPS
        pairs = zip(urls, flags, strict=False)
        rows = [LinkRow(url_key(url), url, flags=flag.value) for url, flag in pairs]
        with self._guard:
            self._frontier.add(rows)


def _sitemaps_in(body: bytes, origin: str) -> tuple[str, ...]:
    urls = (resolve(f"{origin}/robots.txt", href) for href in sitemap_urls_from_robots(body))
    return tuple(islice(filter(None, urls), _URGENT_SITEMAPS + _MAX_SITEMAPS))
