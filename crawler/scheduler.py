"""The scheduler: hands Scrapy the most valuable link that politeness and the budget allow."""

from typing import Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.asyncio import CallLaterResult, call_later, create_looping_call

from crawler.extensions.job import Job
from crawler.runtime.callbacks import Callbacks

_TICK = 0.25


class FocusedScheduler(BaseScheduler):
    """Requests are built when they are handed out, so each is chosen on the latest knowledge."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = Job.of(crawler)
        self._callbacks = Callbacks(self._job)
        self._alarm: CallLaterResult | None = None
        self._ticker = create_looping_call(self._tick)
        crawler.signals.connect(self._on_idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._ticker.start(_TICK, now=False)

    def close(self, reason: str) -> None:
        if self._ticker.running:
            self._ticker.stop()
        self._wake_in(None)
        self._job.finish(reason)

    def has_pending_requests(self) -> bool:
        with self._job.failing_on_error():
            return self._job.reason_to_stop() is None
        return False

    def enqueue_request(self, request: Request) -> bool:
        if request.meta.get("focus_absorbed"):  # a redirect, which the frontier has already
            return True
        with self._job.failing_on_error():
            return self._callbacks.enqueue(request)
        return False

    def next_request(self) -> Request | None:
        job = self._job
        with job.failing_on_error():
            job.learn()  # so that no choice depends on the order of the loop's callbacks
            if job.failure or 0 < job.options["CONCURRENT_REQUESTS"] <= job.attempts.in_flight:
                return None
            if not job.is_dry() and (attempt := job.attempts.begin()):
                self._crawler.stats.inc_value("scheduler/dequeued")
                return self._callbacks.request_for(attempt)
            frontier = job.frontier
            self._wake_in(0 if frontier.dispatcher.interrupted else frontier.hosts.next_opening())
        return None

    def _tick(self) -> None:
        with self._job.failing_on_error():
            self._job.tick()
        self._wake()

    def _wake_in(self, seconds: float | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None if seconds is None else call_later(seconds, self._wake)

    def _wake(self) -> None:
        # Left alone, the engine asks again after five seconds. There is no public way to tell it.
        if (slot := self._crawler.engine._slot) and not slot.closing:
            slot.nextcall.schedule()

    def _on_idle(self) -> None:
        with self._job.failing_on_error():
            reason = self._job.reason_to_stop()
        raise CloseSpider("failed" if self._job.failure else reason or "finished")
