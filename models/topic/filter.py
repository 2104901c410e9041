"""The topic filter that the crawler and its users hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.page import Page
from models.storage import State
from models.topic.ensemble.committee import Committee
from models.topic.ensemble.corpus import Corpus
from models.topic.ensemble.features import BAG_LENGTH, Document
from models.topic.function_words import is_function_word
from models.topic.inputs import checked
from models.topic.learner import Learner
from models.topic.links import LinkScorer
from models.topic.memory import Kind
from models.topic.odds import logit, sigmoid
from models.topic.options import FilterOptions
from models.topic.phrase import phrase_odds, with_subject
from models.topic.terms import Floats, spellings

_COMMITTEE_FROM, _COMMITTEE_ALONE = 25, 60
"""Pages in the smaller class at which the committee begins to vote, and at which it decides."""
_CRAWL_SHARE, _HALF_LEARNED = 0.7, 10
"""The say that the profile wins back from the committee as it sees the crawl's pages."""
_MARK_WEIGHT = 3.0
"""For the committee, a page that the user marked counts as so many."""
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
        self._fitted: Learner | None = None
        self._corpus = Corpus()
        self._committee: Committee | None = None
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
        """Learn afresh. `stack` needs a topic or examples, the paper's methods both classes."""
        topic, progress = topic.strip(), progress or _quietly
        right, wrong, self.warnings = checked(
            _pages(examples), _pages(counterexamples), topic, self.options.method
        )
        self._fitted, self._corpus = Learner(self.options, topic), Corpus()
        if not right:  # examples would show what "home pages of" is worth
            self._fitted.phrase = with_subject(topic)
        self.example_titles, self._counterexample_titles = _titles(right), _titles(wrong)
        if right or wrong:
            progress(f"Reading {len(right) + len(wrong):,} pages")
        self._add(right, Kind.EXAMPLE)
        self._add(wrong, Kind.COUNTEREXAMPLE)
        self._train(progress)
        return self

    def correct(self, right: Sequence[Page | str], wrong: Sequence[Page | str]) -> None:
        """Train again with pages that the user marked as on the topic, and as off it."""
        self.example_titles = (_titles(_pages(right)) + self.example_titles)[:_MAX_TITLES]
        self._add(_pages(right), Kind.MARKED_RIGHT, _MARK_WEIGHT)
        self._add(_pages(wrong), Kind.MARKED_WRONG, _MARK_WEIGHT)
        self._train(_quietly)

    def judge(self, page: Page) -> TopicVerdict:
        """Changes nothing."""
        reading = self._learner.read(page)
        if self._committee and self.options.method != "stack":
            return TopicVerdict(*self._committee.judge(self._document(page)))
        log_odds = self._learner.profile.log_odds(reading)
        votes = {"profile": float(sigmoid(log_odds))}
        if self.topic:
            votes["phrase"] = float(sigmoid(phrase_odds(reading.phrase)))
        if self._committee:
            score, members = self._committee.judge(self._document(page))
            log_odds += self._committee_share * (float(logit(score, 1e-9)) - log_odds)
            votes |= members
        return TopicVerdict(float(sigmoid(log_odds)), votes)

    def predict_proba(self, pages: Iterable[Page | str]) -> Floats:
        """The score of each page, in one dimension."""
        return np.array([self.judge(page).score for page in _pages(pages)])

    def predict(self, pages: Iterable[Page | str]) -> NDArray[np.bool_]:
        return self.predict_proba(pages) >= 0.5

    def explain(self, page: Page) -> list[tuple[str, float]]:
        """The words that weighed most, with the log-odds that each added or took away."""
        language, share = self._learner.read(page).language, self._committee_share
        parts: dict[str, float] = defaultdict(float)
        for word, part in self._learner.contributions(page).items():
            parts[word] += (1 - share) * part
        if self._committee:
            spelled = spellings(f"{page.title} {page.text[:BAG_LENGTH]}", language)
            for term, part in self._committee.contributions(self._document(page)).items():
                if term in spelled:
                    parts[spelled[term]] += share * part
        telling = [
            (word, part)
            for word, part in parts.items()
            if abs(part) >= 0.005 and not is_function_word(word, language)
        ]
        return sorted(telling, key=lambda pair: -abs(pair[1]))[:_EXPLAINING_WORDS]

    def observe(self, page: Page, score: float) -> None:
        """Take note of a fetched page and its score. Verdicts change only at `adapt`."""
        if self.options.adapt and self.options.method == "stack" and page.lines:
            kind = Kind.ACCEPTED if score >= 0.5 else Kind.REJECTED
            self._learner.remember(self._learner.read(page), kind)

    def adapt(self) -> bool:
        """Learn from the observed pages if enough are new. True if the model changed."""
        if not self._learner.is_due:
            return False
        self._learner.fit()
        self._link_scorer = None
        return True

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """For each short text, such as an anchor, three scores that are 0 without evidence.

        0. Its words' learned weights, from -1 to 1; one of the strongest words gives about 0.7.
        1. Its match with the topic phrase, from 0 to 1, compounds included.
        2. Its match with the examples' titles, from 0 to 1.
        """
        if not self._link_scorer:
            titles = self.example_titles, self._counterexample_titles
            weights, language = self._learner.profile.weights, self._learner.language
            self._link_scorer = LinkScorer(weights, self._learner.phrase, titles, language)
        return self._link_scorer(texts)

    def to_state(self) -> State:
        """Everything, including what was learned from a crawl."""
        return {
            "options": asdict(self.options),
            "titles": [self.example_titles, self._counterexample_titles],
            "warnings": self.warnings,
            "validation": self.validation,
            "learner": self._learner.to_state(),
            "corpus": self._corpus.to_state(),
            "committee": self._committee and self._committee.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        self = cls(FilterOptions(**state["options"]))
        self.example_titles, self._counterexample_titles = state["titles"]
        self.warnings = state["warnings"]
        self.validation = state["validation"] and Validation(*state["validation"])
        self._fitted = Learner.from_state(self.options, state["learner"])
        self._corpus = Corpus.from_state(state["corpus"])
        if state["committee"]:
            self._committee = Committee.from_state(self.options, state["committee"])
        return self

    @property
    def _learner(self) -> Learner:
        if self._fitted is None:
            raise FocusError("The filter has not been trained: call fit first.")
        return self._fitted

    @property
    def _committee_share(self) -> float:
        if self.options.method != "stack":
            return 1.0
        size, seen = self._corpus.smaller_class, self._learner.observed
        share = float(np.interp(size, [_COMMITTEE_FROM, _COMMITTEE_ALONE], [0, 1]))
        return share * (1 - _CRAWL_SHARE * seen / (seen + _HALF_LEARNED))

    def _document(self, page: Page) -> Document:
        return Document.of(page, self._learner.read(page), self.options.tagger)

    def _add(self, pages: list[Page], kind: Kind, importance: float = 1.0) -> None:
        for page in pages:
            is_right = kind in (Kind.EXAMPLE, Kind.MARKED_RIGHT)
            self._corpus.add(self._document(page), is_right, importance)
            self._learner.remember(self._learner.read(page), kind)

    def _train(self, progress: Callable[[str], None]) -> None:
        held_out, kinds = self._learner.fit(), self._learner.memory.kinds
        labelled = kinds < Kind.ACCEPTED
        said = held_out[labelled] >= 0
        truth = np.isin(kinds[labelled], [Kind.EXAMPLE, Kind.MARKED_RIGHT])
        self._committee = self._link_scorer = self.validation = None
        if self._committee_share:
            self._committee, scores = Committee.train(self.options, self._corpus, progress)
            if self._committee_share >= 0.5:
                said, truth = scores >= 0.5, self._corpus.labels
        if self._corpus.smaller_class >= _ENOUGH_TO_VALIDATE:
            hits = int((said & truth).sum())
            self.validation = Validation(hits / max(int(said.sum()), 1), hits / int(truth.sum()))


def _pages(items: Iterable[Page | str]) -> list[Page]:
    if isinstance(items, str):
        raise TypeError("expected pages or texts, not one string")
    return [Page.from_text(item) if isinstance(item, str) else item for item in items]


def _titles(pages: list[Page]) -> list[str]:
    return [page.title for page in pages if page.title][:_MAX_TITLES]


def _quietly(message: str) -> None:
    pass
