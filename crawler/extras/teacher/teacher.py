"""A language model as teacher: it imagines examples and checks results, within a cap on calls."""

import asyncio
import logging
import time
from collections.abc import Callable

from crawler.extras.http import ServiceError, in_thread
from crawler.extras.teacher.client import LanguageModel
from crawler.options import Options
from crawler.workflows.corrections import TeacherLabels
from models.page import Page
from models.topic import TopicFilter
from models.verdict import Judge, Verdict

logger = logging.getLogger(__name__)

_FAILURES_TO_GIVE_UP = 4
_POLL = 0.2  # seconds
_NEAR_MISS = 0.5  # of the threshold


class Teacher:
    """Asks the language model. Each call is charged to the job before it is made."""

    def __init__(self, options: Options, topic_filter: TopicFilter, record: TeacherLabels) -> None:
        parts = {
            "Wanted": topic_filter.topic,
            "Not wanted": topic_filter.exclude,
            "Titles of wanted pages": "; ".join(topic_filter.example_titles[:10]),
        }
        topic = "\n".join(f"{name}: {text}" for name, text in parts.items() if text)
        url, name = options["FOCUS_LLM_URL"], options["FOCUS_LLM_MODEL"]
        self._model = LanguageModel(url, name, topic, options["FOCUS_LLM_TIMEOUT"])
        self.record, self._filter, self._options = record, topic_filter, options
        self._failures, self._resumes_at = 0, 0.0

    @property
    def calls_left(self) -> int:
        """How many more calls may be made: none once the server has kept failing."""
        left: int = max(self._options["FOCUS_LLM_CALLS"] - self.record.calls, 0)
        return left if self._failures < _FAILURES_TO_GIVE_UP else 0

    def imagine(self) -> None:
        """Give the filter imagined examples, if it has nothing but words to go by."""
        if self._filter.has_only_words and self.calls_left:
            self._count_call()
            try:
                self._filter.correct(*self._model.imagine(), source="imagined")
            except ServiceError as error:
                logger.warning("The language model imagined no examples (%s).", error)

    def is_worth_asking(self, verdict: Verdict, judge: Judge, *, spare: bool) -> bool:
        """Return whether a page is a result or, if calls are to `spare`, narrowly is none."""
        is_near = not verdict.reason and verdict.score >= _NEAR_MISS * judge.threshold
        return bool(self.calls_left) and (verdict.relevant or (spare and is_near))

    async def check(self, page: Page, goes_on: Callable[[], bool] = lambda: True) -> None:
        """Make one call for the page's label, and store that with the job, unless the call fails.

        It stops waiting for the reply once `goes_on` returns False.
        """
        self._count_call()
        call = in_thread(self._ask, page)
        while goes_on() and not call.done():
            await asyncio.wait([call], timeout=_POLL)
        if call.done() and (label := call.result()) is not None:
            self.record.labels[page.url] = label
            self.record.save()

    def _count_call(self) -> None:
        self.record.calls += 1
        self.record.save()

    def _ask(self, page: Page) -> bool | None:
        """Return the page's label, or None if the call failed. This runs in a thread."""
        time.sleep(max(self._resumes_at - time.monotonic(), 0))
        try:
            label = self._model.label(page)
        except ServiceError as error:
            self._note_failure(error)
            return None
        self._failures = 0
        return label

    def _note_failure(self, error: ServiceError) -> None:
        self._failures += 1
        pause = error.retry_after or self._options["FOCUS_BACKOFF"] * 2 ** (self._failures - 1)
        if pause > self._options["FOCUS_MAX_PAUSE"]:
            self._failures = _FAILURES_TO_GIVE_UP
        self._resumes_at = time.monotonic() + pause
        if self._failures == _FAILURES_TO_GIVE_UP:
            logger.warning(
                "The language model keeps failing (%s), and is not asked again. "
                "`rejudge` can have it check the remaining results.",
                error,
            )
        elif self._failures == 1:
            logger.warning("The language model gave no label (%s).", error)
