"""RAP: the lines beside a found object join the examples."""

import json

from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline
from crawler.runtime.lease import Attempt
from crawler.storage.records import Part


class AugmentationPipeline(PagePipeline):
    """The lines are committed with the page. The learner then derives the rules again."""

    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        detector, detection = self.job.model.detector, attempt.verdict.detection
        if not (self.job.options["FOCUS_RAP"] and attempt.result.found and detector and detection):
            return
        if lines := detector.harvest(attempt.page, detection):
            attempt.result.parts[Part.RAP_LINES] = json.dumps(lines).encode()
