"""Scores a page's topic, by Kim and Kim's ensemble."""

from dataclasses import replace

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.pipelines.base import JudgingPipeline
from crawler.storage.records import LinkRow


class EnsemblePipeline(JudgingPipeline):
    """Adds the topic filter's verdict and votes."""

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        verdict = await self._executor.run(self._judge.classify, result.page, result.verdict)
        item.take(verdict)
        return replace(result, verdict=verdict)
