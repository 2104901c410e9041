"""Sees a refresh through: it checks every earlier result, and loses none that has moved."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from crawler.frontier.finish import finish_reason
from crawler.frontier.result import Result
from crawler.job import Job
from crawler.signals import fetch_completed
from crawler.storage.records import Flag, Outcome
from crawler.storage.versions import inherited_versions, results_by_age
from crawler.workflows.recrawl import results_to_check_first
from models.page.urls import url_key


class Refresh:
    """Completes a `since` job. `warm_start` has queued the results that go first."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._job = job = Job.of(self._crawler)
        self._due: list[str] = []
        self._heirs: set[str] = set()
        self._fetched: set[str] = set()
        self._copies: dict[str, str] = {}  # by the URL of the original
        self._position = 0
        with job.guard:
            if not (versions := inherited_versions(job.store)):
                return
            self._results = {url for url, version in versions.items() if version.is_result}
            self._crawler.signals.connect(self._on_fetch, fetch_completed)
            results_go_first = job.options["FOCUS_SINCE_CHANGED"]
            if results_go_first or job.options["FOCUS_SINCE_CHECK"]:
                self._due = results_by_age(versions)
                self._crawler.signals.connect(self._on_idle, signals.spider_idle)
                if results_go_first and job.store.progress().fetched:  # the budget may have grown
                    self._check(results_to_check_first(versions, job.options["FOCUS_BUDGET"]))

    def _on_fetch(self, url: str, result: Result) -> None:
        """Look again at a page that was only a copy, or was known, while the result stood."""
        if not (result.has_departed and (url in self._results or url in self._heirs)):
            return
        with self._job.guard:
            self._catch_up()
            heirs = [self._copies.pop(url, None)]
            if result.outcome is Outcome.REDIRECT and result.detail not in self._fetched:
                heirs.append(result.detail)
            for heir in set(filter(None, heirs)) - self._results - self._heirs:
                self._heirs.add(heir)
                self._job.frontier.fetch_again(url_key(heir), Flag(0))

    def _on_idle(self) -> None:
        """Spend what is left of the budget on the results that have yet to be checked."""
        job, due = self._job, []
        with job.guard:
            reason = job.guard.failure or finish_reason(job.store, job.options, job.frontier)
            budget, spent = job.options["FOCUS_BUDGET"], job.store.progress().spent
            if reason in ("finished", "outage") and not 0 < budget <= spent:
                due, self._due = self._check(self._due), []
        if due:
            raise DontCloseSpider

    def _check(self, urls: list[str]) -> list[str]:
        """Queue those of the pages that this job has not fetched, and return them."""
        self._catch_up()
        due = [url for url in urls if url not in self._fetched]
        for url in due:
            self._job.frontier.fetch_again(url_key(url), Flag.SEEN_BEFORE)
        return due

    def _catch_up(self) -> None:
        """Read what this and any other worker has fetched since the last call."""
        for fetch, _ in self._job.store.journal(self._position):
            self._position = fetch.number
            self._fetched.add(fetch.url)
            if fetch.outcome == Outcome.DUPLICATE:
                self._copies.setdefault(fetch.detail, fetch.url)
