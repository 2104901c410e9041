"""Searches again, with words from the latest finds, when the harvest dries up."""

import asyncio
import logging
from collections import deque
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured

from crawler.extras.http import in_thread
from crawler.extras.search.seeds import SeedFinder
from crawler.frontier.finish import finish_reason
from crawler.frontier.result import Result
from crawler.job import Job
from crawler.signals import fetch_completed
from crawler.utils.log import say
from models.errors import FocusError
from models.page import Page

logger = logging.getLogger(__name__)

_DRY_FETCHES = 25
_RECENT_FINDS = 20
_FRUITLESS_SEARCHES = 3


class SearchAgain:
    """Searches after a run of fetches without a find, and when no links are left."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._finds: deque[Page] = deque(maxlen=_RECENT_FINDS)
        self._dry_fetches = self._fruitless_searches = 0
        self._search: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._count, fetch_completed)
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings["FOCUS_SEARCH"]:
            raise NotConfigured
        return cls(crawler)

    def _open(self) -> None:
        job = Job.of(self._crawler)
        self._finder, self._filter = SeedFinder(job.options, job.searches), job.judge.model.filter
        self._searches = job.searches
        self._store, self._options, self._guard = job.store, job.options, job.guard
        self._frontier, self._learner, self._seeds = job.frontier, job.learner, job.seeds

    def _close(self) -> None:
        if self._search:
            self._search.cancel()

    def _count(self, result: Result) -> None:
        self._dry_fetches += 1
        if result.found and result.page:
            self._finds.append(result.page)
            self._dry_fetches = self._fruitless_searches = 0
        elif self._dry_fetches >= _DRY_FETCHES:
            self._start()

    def _on_idle(self) -> None:
        reason = finish_reason(self._store, self._options, self._frontier)
        if (
            reason in ("finished", "outage")
            and not self._frontier.outages.is_paused
            and self._start()
        ):
            raise DontCloseSpider

    def _start(self) -> bool:
        """Start a search if one is worth it. Return whether one is under way."""
        if self._search and not self._search.done():
            return True
        self._dry_fetches = 0
        is_spent = 0 < self._options["FOCUS_BUDGET"] <= self._store.progress().spent
        if is_spent or self._fruitless_searches >= _FRUITLESS_SEARCHES or not self._learner.leads:
            return False
        if queries := self._finder.next_queries(self._filter, self._finds):
            self._fruitless_searches += 1
            self._search = asyncio.create_task(self._add_hits(queries))
        return bool(queries)

    async def _add_hits(self, queries: list[str]) -> None:
        try:
            rows = await in_thread(self._finder.search, queries)
        except FocusError as error:
            logger.warning("%s The crawl goes on without it.", error)
            self._fruitless_searches = _FRUITLESS_SEARCHES
            return
        with self._guard:
            self._seeds.hosts |= self._searches.hosts
            admits = self._frontier.scope.admits
            count = self._frontier.add([row for row in rows if admits(row.url, 1)])
            self._searches.save(self._store)
            say(f"Searched again for {'; '.join(queries)}: {count:,} new links.")
