"""Scores a page's topic, by Kim and Kim's ensemble."""

from dataclasses import replace

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.pipelines.base import JudgingPipeline
from crawler.storage.records import LinkRow


class EnsemblePipeline(JudgingPipeline):
    """Adds the topic filter's verdict and votes."""

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        page, judge = result.page, self._judge
        assert page is not None
        is_scored_here = judge.filters_topic and judge.reads(page) and not result.topic
        if is_scored_here and not judge.model.filter.is_loaded_for(page):
            await self._executor.run_slow(judge.model.filter.load_for, page)
        verdict = judge.classify(page, result.verdict, result.topic)
        item.take(verdict)
        return replace(result, verdict=verdict)
