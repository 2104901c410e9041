"""Combines the object detector's and the topic filter's scores into one verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from models.lsod import Detection
from models.model import Model
from models.page import Page
from models.page.language import language_of


@dataclass(frozen=True)
class Verdict:
    """Whether a page is relevant. It starts out accepting, and each stage can only lower it."""

    relevant: bool = True
    score: float = 1.0
    detection: Detection | None = None
    topic_score: float | None = None
    votes: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Judge:
    """Applies a model to pages. No method changes the model."""

    model: Model
    threshold: float = 0.5
    languages: frozenset[str] = frozenset()
    use_filter: bool = True

    def __call__(self, page: Page) -> Verdict:
        """Return the verdict of both stages."""
        return self.classify(page, self.detect(page))

    def detect(self, page: Page) -> Verdict:
        """Return the object detector's verdict, which accepts if there is no detector."""
        if self.model.detector is None:
            return Verdict()
        detection = self.model.detector.detect(page)
        is_relevant = detection.found and detection.score >= self.threshold
        return Verdict(is_relevant, detection.score, detection)

    def classify(self, page: Page, verdict: Verdict) -> Verdict:
        """Return `verdict`, lowered by the language check and the topic filter."""
        is_in_language = not self.languages or language_of(page) in self.languages
        if not (page.lines or page.title) or not is_in_language:
            return replace(verdict, relevant=False, score=0.0)
        if not (self.use_filter and self.model.filter_decides):
            return verdict
        topic = self.model.filter.judge(page)
        is_relevant = verdict.relevant and topic.score >= self.threshold
        score = min(verdict.score, topic.score)
        return Verdict(is_relevant, score, verdict.detection, topic.score, topic.votes)
