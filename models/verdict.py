"""Combines the object detector's and the topic filter's scores into one verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from models.lsod import Detection
from models.model import Model
from models.page import Page
from models.page.language import language_of
from models.topic import TAUGHT_SCORES, TopicVerdict

NO_OBJECT = "no object lines"
NO_TEXT = "no text"
OTHER_LANGUAGE = "another language"
UNWANTED_TYPES = {
    "listing": "a listing",
    "error": "an error or login page",
    "article": "an article",
    "forum": "a forum page",
    "product": "a product page",
    "other": "another type of page",
}
"""By page type, the reason that is given when that type is not wanted."""


@dataclass(frozen=True)
class Verdict:
    """Whether a page is relevant. It starts out accepting, and each stage can only lower it."""

    relevant: bool = True
    score: float = 1.0
    detection: Detection | None = None
    topic_score: float | None = None
    votes: Mapping[str, float] = field(default_factory=dict)
    reason: str = ""
    """Why the page is rejected, unless that is for its topic."""
    reward: float | None = None
    """What the page is worth to the crawl, if that is not its score."""


@dataclass(frozen=True)
class Judge:
    """Applies a model to pages. No method changes the model."""

    model: Model
    threshold: float = 0.5
    languages: frozenset[str] = frozenset()
    use_filter: bool = True
    page_types: frozenset[str] = frozenset()
    """The types that can be relevant. If empty, that follows from the model."""

    def __call__(self, page: Page) -> Verdict:
        """Return the verdict of both stages."""
        return self.classify(page, self.detect(page))

    def detect(self, page: Page) -> Verdict:
        """Return the object detector's verdict, which accepts if there is no detector."""
        if self.model.detector is None:
            return Verdict()
        detection = self.model.detector.detect(page)
        is_found = detection.found and detection.score >= self.threshold
        return Verdict(is_found, detection.score, detection, reason="" if is_found else NO_OBJECT)

    def classify(self, page: Page, verdict: Verdict, topic: TopicVerdict | None = None) -> Verdict:
        """Return `verdict`, lowered by the page's language, its type and `topic`, the filter's."""
        if page.needs_javascript or not page.text:
            return replace(verdict, relevant=False, score=0.0, reason=NO_TEXT)
        if not self.reads(page):
            return replace(verdict, relevant=False, score=0.0, reason=OTHER_LANGUAGE)
        if self.filters_topic:
            verdict = self._with_topic(verdict, *(topic or self.model.filter.judge(page)))
        if page.page_type and not self._is_wanted(page.page_type):
            # It keeps its score, which tells the policy whether its links are on the topic.
            return replace(verdict, relevant=False, reason=UNWANTED_TYPES[page.page_type], reward=0)
        return verdict

    def prepare(self) -> None:
        """Fetch all that judging will need. Raise `FocusError` if that cannot be had."""
        self.model.filter.prepare(other_languages=self.filters_topic and self.languages != {"en"})

    def reads(self, page: Page) -> bool:
        """Return whether the page is in a wanted language."""
        return not self.languages or language_of(page) in self.languages

    def with_label(self, verdict: Verdict, is_wanted: bool) -> Verdict:
        """Return `verdict` with a teacher's label in place of the filter's score."""
        votes = {**verdict.votes, "teacher": float(is_wanted)}
        taught = self._with_topic(verdict, TAUGHT_SCORES[is_wanted], votes)
        return replace(taught, relevant=is_wanted and not verdict.reason)

    def _with_topic(self, verdict: Verdict, score: float, votes: Mapping[str, float]) -> Verdict:
        """Return `verdict` with this topic score, in place of any that it had."""
        lowest = min(verdict.detection.score, score) if verdict.detection else score
        is_relevant = not verdict.reason and score >= self.threshold
        return Verdict(is_relevant, lowest, verdict.detection, score, votes, verdict.reason)

    @property
    def filters_topic(self) -> bool:
        """Whether the topic filter has a vote."""
        return self.use_filter and self.model.filter_decides

    def _is_wanted(self, page_type: str) -> bool:
        if self.page_types:
            return page_type in self.page_types
        if page_type == "listing":
            return self.model.wants_listings or not (self.filters_topic or self.model.detector)
        return page_type != "error"
