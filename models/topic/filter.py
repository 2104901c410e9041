"""The topic filter that the crawler and its users hold."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from math import exp, log, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.page import Page
from models.page.tokens import stems
from models.storage import State
from models.topic.options import FilterOptions


class TopicVerdict(NamedTuple):
    score: float
    votes: dict[str, float]


class Validation(NamedTuple):
    precision: float
    recall: float


def _counts(page: Page) -> dict[str, float]:
    counts = Counter(stems(page.text[:10_000]) + 3 * stems(page.title))
    return {word: 1 + log(count) for word, count in counts.items()}


class TopicFilter:
    def __init__(self, options: FilterOptions = FilterOptions()) -> None:  # noqa: B008
        self.options = options
        self.topic = ""
        self.example_titles: list[str] = []
        self.warnings: list[str] = []
        self.validation: Validation | None = None
        self._idf: dict[str, float] = {}
        self._weights: dict[str, float] = {}
        self._bias = 0.0

    def fit(
        self,
        examples: Sequence[Page] = (),
        counterexamples: Sequence[Page] = (),
        topic: str = "",
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        if not examples and not topic:
            raise FocusError("The filter needs a topic or examples.")
        self.topic, self.example_titles = topic, [page.title for page in examples]
        if not (examples and counterexamples):
            self._weights = dict.fromkeys([s for s in stems(topic) if len(s) > 3], 25.0)
            self._bias = -3.0
            return self
        pages = [*examples, *counterexamples]
        seen = Counter(word for page in pages for word in _counts(page))
        self._idf = {word: log((len(pages) + 1) / count) + 0.3 for word, count in seen.items()}
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression

        columns = DictVectorizer()
        matrix = columns.fit_transform(map(self._vector, pages)).toarray()
        labels = np.arange(len(pages)) < len(examples)
        model = LogisticRegression(C=100, class_weight="balanced").fit(matrix, labels)
        self._weights = dict(zip(columns.feature_names_, model.coef_[0].tolist(), strict=True))
        self._bias = float(model.intercept_[0])
        return self

    def _vector(self, page: Page) -> dict[str, float]:
        values = {word: n * self._idf.get(word, 1.0) for word, n in _counts(page).items()}
        norm = sqrt(sum(value**2 for value in values.values()))
        return {word: value / norm for word, value in values.items()}

    def _terms(self, page: Page) -> list[tuple[str, float]]:
        return [(word, x * self._weights.get(word, 0.0)) for word, x in self._vector(page).items()]

    def judge(self, page: Page) -> TopicVerdict:
        score = 1 / (1 + exp(-self._bias - sum(value for _, value in self._terms(page))))
        return TopicVerdict(score, {"words": score})

    def explain(self, page: Page) -> list[tuple[str, float]]:
        return sorted(self._terms(page), key=lambda term: -abs(term[1]))[:10]

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Three columns: word weights (-1 to 1), topic phrase and example titles (0 to 1)."""
        topic = {s for s in stems(self.topic) if len(s) > 3}
        titles = Counter(s for title in self.example_titles for s in set(stems(title)))
        top = max(self._weights.values(), default=1.0)
        scores = np.zeros((len(texts), 3), np.float32)
        for row, text in zip(scores, texts, strict=True):
            if found := sorted(set(stems(text))):
                row[0] = sum(self._weights.get(s, 0.0) for s in found) / top / sqrt(len(found))
                row[1] = sqrt(len(topic.intersection(found)) / max(len(topic), 1))
                row[2] = max(titles[s] for s in found) / max(len(self.example_titles), 1)
        return scores.clip(-1, 1)

    def observe(self, page: Page, score: float) -> None:
        """Take note of a fetched page."""

    def adapt(self) -> bool:
        return False

    def to_state(self) -> State:
        return vars(self) | {"options": asdict(self.options)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        self = cls()
        vars(self).update(state, options=FilterOptions(**state["options"]))
        return self
