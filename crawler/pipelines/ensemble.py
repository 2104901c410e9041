"""Scores a page's topic, by Kim and Kim's ensemble."""

import asyncio

from scrapy.crawler import Crawler

from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.storage.records import Flag, Part
from crawler.workflows.corrections import marked
from crawler.workflows.jobs import stored_marks


class EnsemblePipeline(PagePipeline):
    """Adds the topic filter's verdict and votes. The user's mark on the page overrules both."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._judge = job.judge
        self._marks = stored_marks(job.store)
        self._loading = asyncio.Lock()

    async def process_page(self, item: PageItem) -> None:
        page, judge, topic = item.page, self._judge, item.result.topic
        if judge.filters_topic and judge.reads(page) and not topic:
            async with self._loading:
                if not judge.model.filter.is_loaded_for(page):
                    await asyncio.to_thread(judge.model.filter.load_for, page)
            topic, item.result.parts[Part.MEMO] = judge.model.filter.judge_with(page)
        item.verdict = judge.classify(page, item.verdict, topic)
        # A mark from an earlier job is not for the error page that may stand there now.
        is_stand_in = page.page_type == "error" and item.lease.row.flags & Flag.SEEN_BEFORE
        if page.url in self._marks and not is_stand_in:
            item.verdict = marked(item.verdict, self._marks[page.url])
