"""The topic filter: the public class that trains, judges and adapts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.embedding import embedder_for
from models.errors import FocusError
from models.page import Page
from models.storage import State
from models.topic.brief import read_brief
from models.topic.combiner import Combiner, Scorer, sigmoid
from models.topic.counts import BAG_LENGTH
from models.topic.ensemble.training_set import TrainingSet
from models.topic.ensemble.voting import Ensemble
from models.topic.function_words import is_function_word
from models.topic.inputs import checked
from models.topic.links import LinkScorer
from models.topic.memory import Kind
from models.topic.options import FilterOptions
from models.topic.phrase import phrase_odds
from models.topic.self_training import SelfTrainer
from models.topic.terms import Floats, spellings

_ENSEMBLE_FROM, _ENSEMBLE_ALONE = 25, 60
"""Pages in the smaller class at which the ensemble begins to vote, and at which it decides."""
_CRAWL_SHARE, _HALF_LEARNED = 0.7, 10
"""The most weight that moves to the ridge classifier, and the crawled pages that move half."""
_CORRECTION_WEIGHT = 3.0
"""The weight of a correction in the ensemble's training."""
_ENOUGH_TO_VALIDATE = 5
_EXPLAINING_WORDS = 10
_MAX_TITLES = 200


class TopicVerdict(NamedTuple):
    score: float
    """From 0 to 1. At 0.5 or more, the page is on the topic."""
    votes: dict[str, float]
    """Each member's probability."""


class Validation(NamedTuple):
    """Measured on the user's own pages, each judged by a model that was trained without it."""

    precision: float
    recall: float


class TopicFilter:
    """Tells pages on a topic from the rest.

    >>> birds = TopicFilter().fit(topic="birds")
    >>> birds.predict(["Birds migrate in autumn.", "Trains run on time."]).tolist()
    [True, False]
    """

    def __init__(self, options: FilterOptions | None = None) -> None:
        self.options = options or FilterOptions()
        self.example_titles: list[str] = []
        self.warnings: list[str] = []
        self.validation: Validation | None = None
        self._counterexample_titles: list[str] = []
        self._fitted: SelfTrainer | None = None
        self._training_set = TrainingSet()
        self._ensemble: Ensemble | None = None
        self._link_scorer: LinkScorer | None = None

    @property
    def topic(self) -> str:
        return self._fitted.topic if self._fitted else ""

    def fit(
        self,
        examples: Sequence[Page | str] = (),
        counterexamples: Sequence[Page | str] = (),
        topic: str = "",
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        """Train the filter from nothing, and return it.

        Args:
            examples: Pages or texts on the topic.
            counterexamples: Pages or texts off the topic.
            topic: The topic in words.
            progress: Called with a message before each slow step.

        Raises:
            FocusError: If `stack` gets neither a topic nor examples, or one of the paper's
                methods gets fewer than two pages of a class.
        """
        topic, progress = topic.strip(), progress or _quietly
        right, wrong, self.warnings = checked(
            _pages(examples), _pages(counterexamples), topic, self.options.method
        )
        self._fitted, self._training_set = SelfTrainer(self.options, topic), TrainingSet()
        self.example_titles, self._counterexample_titles = _titles(right), _titles(wrong)
        if right or wrong:
            progress(f"Reading {len(right) + len(wrong):,} pages")
        self._add(right, Kind.EXAMPLE)
        self._add(wrong, Kind.COUNTEREXAMPLE)
        self._train(progress)
        return self

    def correct(self, right: Sequence[Page | str], wrong: Sequence[Page | str]) -> None:
        """Train again with pages that the user labelled as on the topic, and as off it."""
        self.example_titles = (_titles(_pages(right)) + self.example_titles)[:_MAX_TITLES]
        self._add(_pages(right), Kind.CORRECTED_RIGHT, _CORRECTION_WEIGHT)
        self._add(_pages(wrong), Kind.CORRECTED_WRONG, _CORRECTION_WEIGHT)
        self._train(_quietly)

    def judge(self, page: Page) -> TopicVerdict:
        """Return the page's score and each member's vote. The filter does not change.

        Raises:
            FocusError: If the filter has not been trained.
        """
        features, (scorers, combiner) = self._trainer.read(page), self._scorers()
        log_odds = np.array([scorer.log_odds(features) for scorer in scorers.values()])
        votes = dict(zip(scorers, sigmoid(log_odds).tolist(), strict=True))
        if self.topic and self.options.method == "stack":
            votes["phrase"] = float(sigmoid(phrase_odds(features.phrase)))
        return TopicVerdict(float(combiner(log_odds)), votes)

    def predict_proba(self, pages: Iterable[Page | str]) -> Floats:
        """Return a one-dimensional array with the score, from 0 to 1, of each page or text."""
        return np.array([self.judge(page).score for page in _pages(pages)])

    def predict(self, pages: Iterable[Page | str]) -> NDArray[np.bool_]:
        """Return an array that is true for each page or text that scores 0.5 or more."""
        return self.predict_proba(pages) >= 0.5

    def explain(self, page: Page) -> list[tuple[str, float]]:
        """Return the ten words of the page that weighed most, each with its log-odds."""
        language, share = self._trainer.read(page).language, self._ensemble_share
        parts: dict[str, float] = defaultdict(float)
        for word, part in self._trainer.contributions(page).items():
            parts[word] += (1 - share) * part
        if self._ensemble:
            spelled = spellings(f"{page.title} {page.text[:BAG_LENGTH]}", language)
            for term, part in self._ensemble.contributions(self._trainer.read(page).counts).items():
                if term in spelled:
                    parts[spelled[term]] += share * part
        telling = [
            (word, part)
            for word, part in parts.items()
            if abs(part) >= 0.005 and not is_function_word(word, language)
        ]
        return sorted(telling, key=lambda pair: -abs(pair[1]))[:_EXPLAINING_WORDS]

    def observe(self, page: Page, score: float) -> None:
        """Record a fetched page and its score. Verdicts change only at `adapt`."""
        if self.options.adapt and self.options.method == "stack" and page.lines:
            kind = Kind.ACCEPTED if score >= 0.5 else Kind.REJECTED
            self._trainer.remember(self._trainer.read(page), kind)

    def adapt(self) -> bool:
        """Refit if enough observed pages are new, and return whether the model changed."""
        if not self._trainer.is_due:
            return False
        self._trainer.fit()
        self._link_scorer = None
        return True

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return four scores for each short text, such as an anchor; 0 means no evidence.

        0. Its words' learned weights, from -1 to 1; one of the strongest words gives about 0.7.
        1. Its match with the topic phrase, from 0 to 1, compounds included.
        2. Its match with the examples' titles, from 0 to 1.
        3. Its nearness in meaning to the topic and the examples: a cosine, at most 1.
        """
        if not self._link_scorer:
            embedder, brief = embedder_for(self.options.embeddings), read_brief(self.topic)
            titles = self.example_titles, self._counterexample_titles
            weights, language = self._trainer.ridge.weights, self._trainer.language
            phrase = ", ".join(brief.wanted)
            self._link_scorer = LinkScorer(weights, phrase, titles, language, embedder, brief)
        return self._link_scorer(texts)

    def to_state(self) -> State:
        """Return the whole state, including what was learned from a crawl."""
        return {
            "options": asdict(self.options),
            "titles": [self.example_titles, self._counterexample_titles],
            "warnings": self.warnings,
            "validation": self.validation,
            "trainer": self._trainer.to_state(),
            "training_set": self._training_set.to_state(),
            "ensemble": self._ensemble and self._ensemble.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        self = cls(FilterOptions(**state["options"]))
        self.example_titles, self._counterexample_titles = state["titles"]
        self.warnings = state["warnings"]
        self.validation = state["validation"] and Validation(*state["validation"])
        self._fitted = SelfTrainer.from_state(self.options, state["trainer"])
        self._training_set = TrainingSet.from_state(state["training_set"])
        if state["ensemble"]:
            self._ensemble = Ensemble.from_state(state["ensemble"])
        return self

    @property
    def _trainer(self) -> SelfTrainer:
        if self._fitted is None:
            raise FocusError("The filter has not been trained: call fit first.")
        return self._fitted

    @property
    def _ensemble_share(self) -> float:
        if self.options.method != "stack":
            return 1.0
        size, seen = self._training_set.smaller_class, self._trainer.observed
        share = float(np.interp(size, [_ENSEMBLE_FROM, _ENSEMBLE_ALONE], [0, 1]))
        return share * (1 - _CRAWL_SHARE * seen / (seen + _HALF_LEARNED))

    def _scorers(self) -> tuple[dict[str, Scorer], Combiner]:
        ridge: dict[str, Scorer] = {"ridge": self._trainer.ridge}
        if not self._ensemble:
            return ridge, Combiner(np.ones(1))
        members: dict[str, Scorer] = dict(self._ensemble.members)
        if self.options.method != "stack":
            return members, self._ensemble.combiner
        share, (weights, intercept, _) = self._ensemble_share, self._ensemble.combiner
        return ridge | members, Combiner(np.r_[1 - share, share * weights], share * intercept)

    def _add(self, pages: list[Page], kind: Kind, importance: float = 1.0) -> None:
        for page in pages:
            is_right = kind in (Kind.EXAMPLE, Kind.CORRECTED_RIGHT)
            self._training_set.add(self._trainer.read(page).counts, is_right, importance)
            self._trainer.remember(self._trainer.read(page), kind)

    def _train(self, progress: Callable[[str], None]) -> None:
        held_out, kinds = self._trainer.fit(), self._trainer.memory.kinds
        labelled = kinds < Kind.ACCEPTED
        predicted = held_out[labelled] >= 0
        truth = np.isin(kinds[labelled], [Kind.EXAMPLE, Kind.CORRECTED_RIGHT])
        self._ensemble = self._link_scorer = self.validation = None
        if self._ensemble_share:
            self._ensemble, scores = Ensemble.train(self.options, self._training_set, progress)
            if self._ensemble_share >= 0.5:
                predicted, truth = scores >= 0.5, self._training_set.labels
        if self._training_set.smaller_class >= _ENOUGH_TO_VALIDATE:
            hits = int((predicted & truth).sum())
            self.validation = Validation(
                hits / max(int(predicted.sum()), 1), hits / int(truth.sum())
            )


def _pages(items: Iterable[Page | str]) -> list[Page]:
    if isinstance(items, str):
        raise TypeError("expected pages or texts, not one string")
    return [Page.from_text(item) if isinstance(item, str) else item for item in items]


def _titles(pages: list[Page]) -> list[str]:
    return [page.title for page in pages if page.title][:_MAX_TITLES]


def _quietly(message: str) -> None:
    pass
