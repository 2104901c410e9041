"""Finds the user's object in a page, by Barbosa and Freire's LSOD."""

from dataclasses import replace

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.pipelines.base import JudgingPipeline
from crawler.storage.records import LinkRow


class LsodPipeline(JudgingPipeline):
    """Adds the object detector's verdict and the object's lines."""

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        verdict = await self._executor.run(self._judge.detect, result.page)
        item.take(verdict)
        return replace(result, verdict=verdict)
