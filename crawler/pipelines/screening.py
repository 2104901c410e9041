"""Settles a judged page's outcome and reward."""

from dataclasses import replace
from typing import Self

from scrapy.crawler import Crawler

from crawler.frontier.frontier import Frontier
from crawler.frontier.guard import ErrorGuard
from crawler.frontier.lease import Result
from crawler.frontier.screening import custom_reward, screen
from crawler.items import PageItem
from crawler.job import Job
from crawler.options import Options
from crawler.pipelines.base import PagePipeline
from crawler.storage.records import LinkRow, Outcome
from models.page.template import HostTemplates


class ScreeningPipeline(PagePipeline):
    """Marks copies, old and noindex pages, completes the item, and calls FOCUS_REWARD."""

    def __init__(self, frontier: Frontier, options: Options, guard: ErrorGuard) -> None:
        self._frontier = frontier
        self._options = options
        self._guard = guard
        self._templates = HostTemplates()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        return cls(job.frontier, job.options, job.guard)

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        assert result.page is not None
        options, page = self._options, result.page
        # A pipeline of the user's may have changed the verdict.
        verdict = replace(result.verdict, relevant=item["relevant"], score=item["score"])
        without_template = self._templates.strip(page)
        with self._guard:
            result = screen(row, replace(result, verdict=verdict), self._frontier, options)
            if result.is_exported(options["FOCUS_KEEP_ALL"]) or options.reward:
                item.complete(page, without_template)
            if options.reward and result.outcome is Outcome.PAGE:
                result = replace(result, custom_reward=custom_reward(options.reward, item))
        return result
