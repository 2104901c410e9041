"""Collects new example lines from each relevant page, for RAP rule augmentation."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.frontier.lease import Result
from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import JudgingPipeline
from crawler.storage.base import to_json
from crawler.storage.records import LinkRow, Part


class RapPipeline(JudgingPipeline):
    """Adds the lines beside a found object. The learner derives new rules from them."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not Job.of(crawler).options["FOCUS_RAP"]:
            raise NotConfigured
        return super().from_crawler(crawler)

    async def process_page(self, item: PageItem, row: LinkRow, result: Result) -> Result:
        detector, detection = self._judge.model.detector, result.verdict.detection
        if not (result.found and detector and detection):
            return result
        lines = await self._executor.run(detector.harvest, result.page, detection)
        return result.with_part(Part.RAP_LINES, to_json(lines)) if lines else result
