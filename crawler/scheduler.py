"""The scheduler: hands Scrapy the most valuable link that politeness and the budget allow."""

import asyncio
import time

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.asyncio import CallLaterResult, call_later, create_looping_call

from crawler.frontier.finish import (
    NATURAL_ENDS,
    finish_reason,
    is_dry,
    outage_message,
    why_nothing_was_fetched,
)
from crawler.job import Component, Job
from crawler.middlewares.requests import IS_REDIRECT, RequestBuilder
from crawler.signals import fetch_completed
from crawler.storage.records import Flag
from crawler.utils.process import collect_garbage_if_due

_TICK = 0.25
_HEARTBEAT = 1.0


class FocusedScheduler(Component, BaseScheduler):
    """Builds each request when it is handed out, so that it is chosen on the latest knowledge."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._options, self._store, self._guard = job.options, job.store, job.guard
        self._frontier, self._leases, self._learner = job.frontier, job.leases, job.learner
        self._seeds = job.seeds
        self._requests = RequestBuilder(crawler, job)
        # A spider's start requests may bring the credentials that its stored requests lack.
        self._awaits_start = job.has_own_start
        self._alarm: CallLaterResult | None = None
        self._ticker = create_looping_call(self._tick)
        self._last_heartbeat = time.monotonic()
        self._has_news = False  # whether the journal has grown since the learner caught up
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._on_fetch, fetch_completed)

    def open(self, spider: Spider) -> None:
        self._ticker.start(_TICK, now=False)

    def close(self, reason: str) -> None:
        if self._ticker.running:
            self._ticker.stop()
        self._wake_in(None)
        self._has_news = False
        if not self._guard.failure:
            with self._guard:
                self._learner.finish()
                self._frontier.close()
                if reason in NATURAL_ENDS:
                    self._guard.failure = why_nothing_was_fetched(self._store)
                elif reason == "outage":
                    self._guard.failure = outage_message(self._frontier)

    def has_pending_requests(self) -> bool:
        return self._finish_reason() is None

    def enqueue_request(self, request: Request) -> bool:
        if request.meta.get(IS_REDIRECT):
            return True
        self._awaits_start = False
        with self._guard:
            if (row := self._requests.row_for(request)) is None:
                return False
            if row.flags & Flag.SEED:
                self._seeds.hosts.add(row.host)
            return bool(self._frontier.add([row]))
        return False

    def next_request(self) -> Request | None:
        self._learn()  # so that no choice depends on the order of the loop's callbacks
        with self._guard:
            is_full = 0 < self._options["CONCURRENT_REQUESTS"] <= self._leases.in_flight
            if self._guard.failure or is_full or self._awaits_start:
                return None
            while not is_dry(self._store, self._options) and (lease := self._leases.take()):
                if request := self._requests.request_for(lease):
                    self._crawler.stats.inc_value("scheduler/dequeued")
                    return request
            if not self._leases.is_paused:
                self._wake_in(self._frontier.dispatcher.seconds_to_wait())
        return None

    def _finish_reason(self) -> str | None:
        with self._guard:
            if not self._guard.failure:
                return finish_reason(self._store, self._options, self._frontier)
        return "failed"

    def _on_idle(self) -> None:
        raise CloseSpider(self._finish_reason() or "finished")

    def _on_fetch(self) -> None:
        self._has_news = True
        # In the loop's next turn: together with the commit, it would make one long pause.
        asyncio.get_event_loop().call_soon(self._learn)

    def _learn(self) -> None:
        if self._has_news and not self._guard.failure:
            with self._guard:
                self._has_news = self._learner.step()

    def _tick(self) -> None:
        """Do what must go on while no response arrives."""
        self._awaits_start = False
        with self._guard:
            if time.monotonic() - self._last_heartbeat >= _HEARTBEAT:
                self._last_heartbeat = time.monotonic()
                self._learner.leads = self._store.heartbeat()
                self._frontier.retry_hosts()
                collect_garbage_if_due()
                if not self._leases.in_flight and self._options["CONCURRENT_REQUESTS"] != 1:
                    self._frontier.queue.exchange()  # the queue may hold only paused hosts
            self._store.tidy()
        self._has_news |= self._store.shared
        self._learn()
        self._wake()

    def _wake_in(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None if seconds is None else call_later(seconds, self._wake)

    def _wake(self) -> None:
        # Left alone, the engine asks again after five seconds. There is no public way to tell it.
        if (slot := self._crawler.engine._slot) and not slot.closing:
            slot.nextcall.schedule()
