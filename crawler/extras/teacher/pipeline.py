"""Has a language model check each result before it is exported."""

import asyncio
from dataclasses import replace
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.extras.http import in_thread
from crawler.extras.teacher.teacher import Teacher
from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.storage.records import Flag, LinkRow
from crawler.workflows.corrections import TeacherLabels
from models.page import Page
from models.verdict import Verdict

_POLL = 0.2  # seconds between two looks at whether the crawl is being stopped


class TeacherPipeline(PagePipeline):
    """Gives a page the teacher's verdict. One call runs at a time, and the page waits for it."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._job, topic_filter = crawler, job, job.judge.model.filter
        self._record = TeacherLabels(job.store, topic_filter)
        self._teacher = Teacher(job.options, topic_filter, self._record)
        self._turn = asyncio.Lock()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        if not (job.options["FOCUS_LLM_URL"] and job.judge.filters_topic):
            raise NotConfigured
        return cls(crawler, job)

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        page, verdict = result.page, result.verdict
        if not page or verdict.reason or result.noindex or row.flags & Flag.SEEN_BEFORE:
            return result
        if self._needs_label(page, verdict):
            async with self._turn:
                await self._check(page, verdict)
        self._crawler.stats.set_value("focus/llm_calls", self._record.calls)
        if (label := self._record.labels.get(page.url)) is None:
            return result
        item.take(verdict := self._job.judge.with_label(verdict, label))
        return replace(result, verdict=verdict)

    def _needs_label(self, page: Page, verdict: Verdict) -> bool:
        # Of several workers only one asks, so that they cannot pass the cap together.
        if page.url in self._record.labels or not self._job.learner.leads:
            return False
        spare = 2 * self._teacher.calls_left > self._job.options["FOCUS_LLM_CALLS"]
        is_worth_it = self._teacher.is_worth_asking(verdict, self._job.judge, spare=spare)
        return is_worth_it and self._crawler.crawling

    async def _check(self, page: Page, verdict: Verdict) -> None:
        if self._job.store.shared:  # another worker may have led before
            self._record.reload()
        for _ in range(2):  # a page that fails twice may be the cause
            if self._needs_label(page, verdict):
                self._teacher.count_call()
                call = in_thread(self._teacher.ask, page)
                while self._crawler.crawling and not call.done():
                    await asyncio.wait([call], timeout=_POLL)
                if call.done() and (label := call.result()) is not None:
                    self._teacher.keep(page.url, label)
