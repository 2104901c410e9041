"""Lets a language model settle the pages that the ensemble is least sure of."""

from dataclasses import replace
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.statscollectors import StatsCollector

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.runtime.learner import Learner, pack_labels
from crawler.runtime.teacher import Teacher
from crawler.services.llm import LanguageModel
from crawler.storage.records import LinkRow, Part
from models.verdict import Judge

_SCORES = {True: 0.95, False: 0.05}


class TeacherPipeline(PagePipeline):
    """Gives a labelled page the teacher's verdict, and passes new labels on to the learner."""

    def __init__(
        self, teacher: Teacher, judge: Judge, learner: Learner, stats: StatsCollector
    ) -> None:
        self._teacher = teacher
        self._judge = judge
        self._learner = learner
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        options, topic_filter = job.options, job.judge.model.filter
        if not (options["FOCUS_LLM_URL"] and job.judge.filters_topic):
            raise NotConfigured
        parts = {
            "Wanted": topic_filter.topic,
            "Not wanted": topic_filter.exclude,
            "Titles of wanted pages": "; ".join(topic_filter.example_titles[:10]),
        }
        brief = "\n".join(f"{name}: {text}" for name, text in parts.items() if text)
        url, name = options["FOCUS_LLM_URL"], options["FOCUS_LLM_MODEL"]
        model = LanguageModel(url, name, brief, options["FOCUS_LLM_TIMEOUT"])
        teacher = Teacher(model, job.store, options["FOCUS_LLM_CALLS"], options["FOCUS_BUDGET"])
        return cls(teacher, job.judge, job.learner, crawler.stats)

    async def close_spider(self) -> None:
        await self._teacher.close()

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        page, verdict = result.page, result.verdict
        # Of several workers only one asks, so that they cannot pass the cap together.
        if page and self._learner.leads and not (verdict.reason or result.noindex):
            label = await self._teacher.label(page, self._judge.model.filter.doubt(page))
            self._stats.set_value("focus/llm_calls", self._teacher.calls)
            if label is not None:
                votes = {**verdict.votes, "teacher": float(label)}
                verdict = self._judge.with_topic(verdict, _SCORES[label], votes)
                item.take(verdict)
                result = replace(result, verdict=verdict)
        if labels := self._teacher.take_unlearned():
            return result.with_part(Part.TEACHER_LABELS, pack_labels(labels))
        return result
