"""Has a language model check each result before it is exported."""

import asyncio

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.extras.teacher.teacher import Teacher
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.storage.base import load_json, to_json
from crawler.storage.records import Outcome
from crawler.workflows.corrections import TEACHER_CHECKS, TeacherLabels
from crawler.workflows.jobs import stored_marks


class TeacherPipeline(PagePipeline):
    """Gives a page the teacher's verdict. One call runs at a time, and the page waits for it.

    It comes after screening, so that no call is spent on a copy or an old page.
    """

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if not (job.options["FOCUS_LLM_URL"] and job.judge.filters_topic):
            raise NotConfigured
        self._crawler, self._job, topic_filter = crawler, job, job.judge.model.filter
        self._record = TeacherLabels(job.store, topic_filter)
        self._teacher = Teacher(job.options, topic_filter, self._record)
        self._marks = stored_marks(job.store)
        self._turn = asyncio.Lock()

    async def process_page(self, item: PageItem) -> None:
        url, verdict = item.page.url, item.verdict
        if item.result.outcome is not Outcome.PAGE or verdict.reason or url in self._marks:
            return
        if self._needs_label(item):
            async with self._turn:
                if self._job.store.shared:  # another worker may have led before
                    self._record.reload()
                for _ in range(2):  # a page that fails twice may be the cause
                    if self._needs_label(item):
                        await self._teacher.check(item.page, lambda: self._crawler.crawling)
                if verdict.relevant and url in self._record.labels:
                    self._count_check(is_right=self._record.labels[url])
        self._crawler.stats.set_value("focus/llm_calls", self._record.calls)
        if (label := self._record.labels.get(url)) is not None:
            item.verdict = self._job.judge.with_label(verdict, label)
            if label and not verdict.relevant:  # it has not been compared with the results yet
                self._job.frontier.mark_copy(item.result, is_relevant=True)

    def _count_check(self, *, is_right: bool) -> None:
        right, checked = load_json(self._job.store, TEACHER_CHECKS, (0, 0))
        self._job.store.save({TEACHER_CHECKS: to_json([right + is_right, checked + 1])})

    def _needs_label(self, item: PageItem) -> bool:
        # Of several workers only one asks, so that they cannot pass the cap together.
        if item.page.url in self._record.labels or not self._job.learner.leads:
            return False
        spare = 2 * self._teacher.calls_left > self._job.options["FOCUS_LLM_CALLS"]
        is_worth_it = self._teacher.is_worth_asking(item.verdict, self._job.judge, spare=spare)
        return is_worth_it and self._crawler.crawling
