"""Collects new example lines from each relevant page, for RAP rule augmentation."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.items import PageItem
from crawler.job import Job
from crawler.pipelines.base import PagePipeline
from crawler.storage.base import to_json
from crawler.storage.records import Outcome, Part


class RapPipeline(PagePipeline):
    """Adds the lines beside a found object. The learner derives new rules from them."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        if not job.options["FOCUS_RAP"]:
            raise NotConfigured
        self._model = job.judge.model

    async def process_page(self, item: PageItem) -> None:
        detector, verdict = self._model.detector, item.verdict
        is_result = verdict.relevant and item.result.outcome is Outcome.PAGE
        if not (is_result and detector and verdict.detection):
            return
        if lines := detector.harvest(item.page, verdict.detection):
            item.result.parts[Part.RAP_LINES] = to_json(lines)
