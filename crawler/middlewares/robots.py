"""robots.txt by RFC 9309.

Scrapy's own middleware lets waiting requests through unchecked, takes a failing robots.txt for
permission, and never asks again.
"""

import asyncio
import codecs
import math
import time
import zlib

from scrapy import Request
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.sitemap import sitemap_urls_from_robots

from crawler.extensions.job import Job
from crawler.jobs.component import JobComponent
from crawler.politeness.robots_cache import RobotsCache, Rules
from crawler.runtime.lease import PostponedError, RefusedError, attempt_of
from crawler.storage.records import Flag, LinkRow
from models.page.urls import host_of, origin_of, resolve, url_key

_MAX_BYTES = 512 * 1024
_MAX_REDIRECTS = 5
_MAX_SITEMAPS = 50
_URGENT_SITEMAPS = 2


class RobotsMiddleware(JobComponent):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        settings = job.crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._agent: str = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]
        self._parser_class = load_object(settings["ROBOTSTXT_PARSER"])
        self._cache = RobotsCache()
        self._began_at = time.time()
        self._loading: dict[str, asyncio.Task[Rules]] = {}

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not (url := resolve("", request.url)):
            return
        origin = origin_of(url)
        rules = self._cache.get(origin)
        must_wait = False
        if rules is None or rules.expires_at < time.monotonic():
            if origin not in self._loading:
                self._loading[origin] = asyncio.create_task(self._load(origin))
            rules = await self._loading[origin]
            must_wait = rules.is_news
        if must_wait and attempt_of(request) and self.job.frontier.hosts.delay(host_of(url)):
            raise PostponedError
        if rules.parser and not rules.parser.allowed(url, self._agent):
            self.job.crawler.stats.inc_value("robotstxt/forbidden")
            raise RefusedError("forbidden by robots.txt")

    async def _load(self, origin: str) -> Rules:
        try:
            body, age = await self._recall_or_download(origin)
        finally:
            del self._loading[origin]
        parser = build_from_crawler(self._parser_class, self.job.crawler, body) if body else None
        delay = float((parser and parser.crawl_delay(self._agent)) or 0)
        hosts, host = self.job.frontier.hosts, host_of(f"{origin}/")
        earlier_delay = hosts.delay(host)
        hosts.set_crawl_delay(host, origin, delay if 0 < delay < math.inf else 0)
        if not age:
            hosts.answered(host)
        is_news = not age or hosts.delay(host) > earlier_delay
        with self.job.failing_on_error():
            self._add_sitemaps(body, origin)
        lifetime = max(self.job.options["FOCUS_ROBOTS_EXPIRY"] - age, 3 * hosts.delay(host))
        rules = Rules(parser, len(body), time.monotonic() + lifetime, is_news)
        self._cache.put(origin, rules)
        return rules

    async def _recall_or_download(self, origin: str) -> tuple[bytes, float]:
        """The file and its age, which is 0 only for a download.

        A new run asks the host again, unless it is one of many workers.
        """
        job, name = self.job, f"robots {origin}"
        with job.failing_on_error():
            if stored := job.store.load(name):
                fetched_at, _, body = zlib.decompress(stored).partition(b" ")
                age = abs(time.time() - float(fetched_at))
                is_ours = job.store.shared or float(fetched_at) >= self._began_at
                if is_ours and age < job.options["FOCUS_ROBOTS_EXPIRY"]:
                    return body, max(age, 1e-6)
        body = await self._download(origin)
        with job.failing_on_error():
            job.store.save({name: zlib.compress(b"%f %s" % (time.time(), body), 1)})
        return body, 0.0

    async def _download(self, origin: str) -> bytes:
        """Empty where the host has no rules. Raises `PostponedError` where it cannot say."""
        meta = {"dont_obey_robotstxt": True, "dont_retry": True, "redirect_ttl": _MAX_REDIRECTS}
        request = Request(f"{origin}/robots.txt", NO_CALLBACK, meta=meta, dont_filter=True)
        self.job.crawler.stats.inc_value("robotstxt/request_count")
        try:
            response: Response = await self.job.crawler.engine.download_async(request)
        except RefusedError:
            raise
        except IgnoreRequest:  # endless redirects
            return b""
        except Exception as error:
            raise PostponedError(error) from error
        if response.status == 429 or response.status >= 500:
            raise PostponedError(response)
        body = response.body if 200 <= response.status < 300 else b""
        if len(body) > _MAX_BYTES:
            body = body[:_MAX_BYTES].rpartition(b"\n")[0]
        return body.removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()

    def _add_sitemaps(self, body: bytes, origin: str) -> None:
        """The first sitemaps of a seed's host are read at once; others compete as links."""
        job, base = self.job, f"{origin}/robots.txt"
        if not (job.options["FOCUS_SITEMAP_LIMIT"] and getattr(job.spider, "follow_links", False)):
            return
        urls = filter(None, (resolve(base, href) for href in sitemap_urls_from_robots(body)))
        urgent = _URGENT_SITEMAPS if host_of(base) in job.seeds.hosts else 0
        flags = [Flag.SITEMAP | Flag.URGENT] * urgent + [Flag.SITEMAP] * _MAX_SITEMAPS
        pairs = zip(urls, flags, strict=False)
        job.frontier.add([LinkRow(url_key(url), url, flags=flag.value) for url, flag in pairs])
