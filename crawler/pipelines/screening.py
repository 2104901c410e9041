"""Settles a judged page's outcome and reward."""

from dataclasses import replace
from typing import Self

from scrapy.crawler import Crawler

from crawler.frontier.frontier import Frontier
from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.job import Job
from crawler.options import Options
from crawler.pipelines.base import PagePipeline
from crawler.runtime.guard import ErrorGuard
from crawler.runtime.screening import custom_reward, screen
from crawler.storage.records import LinkRow, Outcome


class ScreeningPipeline(PagePipeline):
    """Marks copies, old pages and noindex pages, and calls FOCUS_REWARD for the others."""

    def __init__(self, frontier: Frontier, options: Options, guard: ErrorGuard) -> None:
        self._frontier = frontier
        self._options = options
        self._guard = guard

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        return cls(job.frontier, job.options, job.guard)

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        assert result.page is not None
        options, page = self._options, result.page
        # A pipeline of the user's may have changed the verdict.
        verdict = replace(result.verdict, relevant=item["relevant"], score=item["score"])
        with self._guard:
            result = screen(row, replace(result, verdict=verdict), self._frontier, options)
            if result.is_exported(options["FOCUS_KEEP_ALL"]) or options.reward:
                item.complete(page)
            if options.reward and result.outcome is Outcome.PAGE:
                result = replace(result, custom_reward=custom_reward(options.reward, item))
        return result
