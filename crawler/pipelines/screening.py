"""Does the verdict count? Copies, old pages and barred ones are no results and earn nothing."""

import math

from crawler.items import PageItem
from crawler.pipelines.base import PagePipeline
from crawler.runtime.lease import Attempt
from crawler.storage.records import Flag, Outcome
from models.errors import FocusError
from models.page.language import language_of


class ScreeningPipeline(PagePipeline):
    def process_page(self, item: PageItem, attempt: Attempt) -> None:
        job, result, page = self.job, attempt.result, attempt.page
        result.score, result.relevant = item["score"], item["relevant"]
        is_old = page.published and page.published < job.options.published_after
        if result.noindex:
            result.outcome = Outcome.NOINDEX
        elif is_old or attempt.row.flags & Flag.SEEN_BEFORE:
            result.outcome = Outcome.OLD
        with job.failing_on_error():
            job.frontier.screen(attempt.row, result)
            if job.exports(result) or job.options.reward:
                item["language"] = language_of(page)
            if result.outcome is Outcome.PAGE:
                result.reward = self._own_reward(item)
                self._teach_filter(attempt)

    def _own_reward(self, item: PageItem) -> float | None:
        if (function := self.job.options.reward) is None:
            return None
        value = function(item)
        try:
            reward = float(value)
        except (TypeError, ValueError):
            reward = math.nan
        if not 0 <= reward <= 1:
            raise FocusError(f"FOCUS_REWARD must return a number from 0 to 1, not {value!r}.")
        return reward

    def _teach_filter(self, attempt: Attempt) -> None:
        if (score := attempt.verdict.topic_score) is not None and self.job.options[
            "FOCUS_FILTER_ADAPT"
        ]:
            self.job.model.filter.observe(attempt.page, score)
            self.job.model.filter.adapt()
