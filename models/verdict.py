"""How the detector's and the filter's findings make one verdict."""

from dataclasses import dataclass, field

from models.lsod import Detection
from models.model import Model
from models.page import Page
from models.page.language import language_of


@dataclass
class Verdict:
    """Starts out accepting. Each stage can only lower it."""

    relevant: bool = True
    score: float = 1.0
    detection: Detection | None = None
    topic_score: float | None = None
    votes: dict[str, float] = field(default_factory=dict)

    def weigh(self, score: float, threshold: float) -> None:
        self.score = min(self.score, score)
        self.relevant = self.relevant and score >= threshold


@dataclass
class Judge:
    model: Model
    threshold: float = 0.5
    languages: frozenset[str] = frozenset()
    use_filter: bool = True

    def __call__(self, page: Page) -> Verdict:
        verdict = Verdict()
        self.detect(page, verdict)
        self.filter(page, verdict)
        return verdict

    def detect(self, page: Page, verdict: Verdict) -> None:
        if self.model.detector:
            verdict.detection = self.model.detector.detect(page)
            verdict.weigh(verdict.detection.score, self.threshold)
            verdict.relevant = verdict.relevant and verdict.detection.found

    def filter(self, page: Page, verdict: Verdict) -> None:
        if not (page.lines or page.title) or not self._is_in_language(page):
            verdict.relevant, verdict.score = False, 0.0
        elif self.use_filter and self.model.filter_decides:
            topic = self.model.filter.judge(page)
            verdict.topic_score, verdict.votes = topic.score, topic.votes
            verdict.weigh(topic.score, self.threshold)

    def _is_in_language(self, page: Page) -> bool:
        return not self.languages or language_of(page) in self.languages
