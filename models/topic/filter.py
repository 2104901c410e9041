"""The topic filter: the public class that trains, judges and adapts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.page import Page
from models.storage import State
from models.topic.brief import read_brief
from models.topic.combiner import sigmoid
from models.topic.explanation import deciding_reason, telling_words
from models.topic.features import Extractor
from models.topic.inputs import checked
from models.topic.links import LinkScorer
from models.topic.options import FilterOptions
from models.topic.sample import CORRECTED, GIVEN, TAUGHT, Kind
from models.topic.self_training import exclusion
from models.topic.state import FilterState
from models.topic.terms import Floats

_ENOUGH_TO_VALIDATE = 5
_MAX_TITLES = 200
_QUERY_WORDS = 2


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

    Every method but `fit` raises `FocusError` until the filter has been trained.

    >>> birds = TopicFilter().fit(topic="birds")
    >>> birds.predict(["Birds migrate in autumn.", "Trains run on time."]).tolist()
    [True, False]
    """

    def __init__(self, options: FilterOptions | None = None) -> None:
        self.options = options or FilterOptions()
        self.topic = self.exclude = ""
        self.wants_listings = False
        """Whether most examples are listings."""
        self.example_titles: list[str] = []
        self.warnings: list[str] = []
        self.validation: Validation | None = None
        self._counterexample_titles: list[str] = []
        self._fitted: FilterState | None = None
        self._link_scorer: LinkScorer | None = None

    @classmethod
    def empty(cls) -> Self:
        """Return a filter that prefers nothing, for a crawl that takes every page."""
        self = cls(FilterOptions(adapt=False))
        self._fitted = FilterState(self.options, read_brief(""))
        return self

    def fit(
        self,
        examples: Sequence[Page | str] = (),
        counterexamples: Sequence[Page | str] = (),
        topic: str = "",
        progress: Callable[[str], None] | None = None,
        exclude: str = "",
    ) -> Self:
        """Train the filter from nothing, and return it.

        Args:
            examples: Pages or texts on the topic.
            counterexamples: Pages or texts off the topic.
            topic: What is wanted, in a few words or sentences. It may also say what is not.
            progress: Called with a message before each slow step.
            exclude: What is not wanted, in words.

        Raises:
            FocusError: If `stack` gets neither a topic nor examples, or one of the paper's
                methods gets fewer than two pages of a class.
        """
        brief, progress = read_brief(topic, exclude), progress or _quietly
        right, wrong, self.warnings = checked(
            _pages(examples), _pages(counterexamples), brief, self.options.method
        )
        self.topic, self.exclude = topic.strip(), exclude.strip()
        self.wants_listings = 2 * sum(page.page_type == "listing" for page in right) > len(right)
        self.example_titles, self._counterexample_titles = _titles(right), _titles(wrong)
        self._fitted = FilterState(self.options, brief)
        if right or wrong:
            progress(f"Reading {len(right) + len(wrong):,} pages")
        self._fitted.extractor.sites.observe_examples(right)
        self._add(right, wrong, GIVEN)
        self._train(progress)
        return self

    def retarget(self, topic: str | None = None, exclude: str | None = None) -> None:
        """Replace the brief. The user's pages stay, and a crawl's lessons if the same is wanted.

        An argument of None keeps its value. Raises `FocusError` as `fit` does.
        """
        topic = self.topic if topic is None else topic.strip()
        exclude = self.exclude if exclude is None else exclude.strip()
        brief = read_brief(topic, exclude)
        if not len(self._state.sample.rows(Kind.EXAMPLE)):
            checked([], [], brief, "stack")
        self.topic, self.exclude, self._fitted = topic, exclude, self._state.retargeted(brief)
        self._train(_quietly)

    def correct(
        self,
        right: Sequence[Page | str],
        wrong: Sequence[Page | str],
        source: Literal["user", "teacher"] = "user",
    ) -> None:
        """Learn from pages that were labelled as on the topic, and as off it.

        A teacher's labels weigh less than a user's, and never replace them.
        """
        if source == "teacher":
            self._add(_pages(right), _pages(wrong), TAUGHT)
            self._state.refit()
            self._link_scorer = None
            return
        self.example_titles = (_titles(_pages(right)) + self.example_titles)[:_MAX_TITLES]
        self._add(_pages(right), _pages(wrong), CORRECTED)
        self._train(_quietly)

    def judge(self, page: Page) -> TopicVerdict:
        """Return the page's score and each member's vote. The filter does not change."""
        features = self.extractor(page)
        score, log_odds = self._state.score(features)
        votes = dict(zip(log_odds, sigmoid(np.array([*log_odds.values()])).tolist(), strict=True))
        if self._state.extractor.brief.excluded:
            votes["not_excluded"] = 1 - float(exclusion(features.signals))
        return TopicVerdict(score, votes)

    def predict_proba(self, pages: Iterable[Page | str]) -> Floats:
        """Return a one-dimensional array with the score, from 0 to 1, of each page or text."""
        return np.array([self.judge(page).score for page in _pages(pages)])

    def predict(self, pages: Iterable[Page | str]) -> NDArray[np.bool_]:
        """Return an array that is true for each page or text that scores 0.5 or more."""
        return self.predict_proba(pages) >= 0.5

    def explain(self, page: Page) -> list[tuple[str, float]]:
        """Return the ten words of the page that weighed most, each with its log-odds."""
        return telling_words(self._state, self.extractor(page))

    def reason(self, page: Page) -> str:
        """Return what decided the page's verdict, such as "excluded: planets"."""
        return deciding_reason(self._state, self.extractor(page))

    def doubt(self, page: Page) -> float:
        """Return how much a label for the page would tell: 1 at a score of 0.5, 0 if it is sure."""
        features = self.extractor(page)
        if not self._is_candidate(page) or self._state.kind_of(features) in (*CORRECTED, *TAUGHT):
            return 0.0
        return 1 - abs(2 * self._state.score(features)[0] - 1)

    def reward(self, page: Page, score: float) -> float:
        """Return the page's score, lowered if its topic has more than its share of the results."""
        needs = self._state.needs
        return score * float(needs[self.extractor(page).topic]) if len(needs) > 1 else score

    def describe(self) -> str:
        """Return one line that says how the brief was understood."""
        extractor, kinds = self._state.extractor, self._state.sample.offered
        wanted = extractor.wanted.topics + ["pages like the examples"] * bool(kinds[Kind.EXAMPLE])
        if not wanted:
            return "Taking every page in scope."
        excluded = ", ".join(extractor.brief.excluded)
        return f"Looking for: {'; '.join(wanted)}." + f" Leaving out: {excluded}." * bool(excluded)

    def queries(self) -> list[str]:
        """Return words for a search engine: the wanted phrases, or the examples' title words."""
        if wanted := self._state.extractor.brief.wanted:
            return list(wanted)
        words = Counter(
            word for title in self.example_titles for word in set(title.lower().split())
        )
        usable = sorted(word for word in words if word.isalpha())
        weights = self.link_scores(usable)[:, 0] * [words[word] for word in usable]
        best = [
            usable[index] for index in np.argsort(-weights)[:_QUERY_WORDS] if weights[index] > 0
        ]
        return [" ".join(best)] if best else []

    def counts(self) -> dict[str, int]:
        """Return how many of the observed pages were accepted, for each topic of the brief."""
        state = self._state
        return dict(zip(state.extractor.wanted.topics, state.accepted.tolist(), strict=False))

    @property
    def extractor(self) -> Extractor:
        """What turns a page into features. It is not part of the public interface."""
        return self._state.extractor

    @property
    def little_matches(self) -> bool:
        """Whether a crawl has met next to no page that is clearly on the topic."""
        return self._state.little_matches

    def observe(self, page: Page, score: float) -> None:
        """Record a fetched page and its score. Listings only tell of the pages that they hold."""
        if self.options.adapt and self.options.method == "stack" and page.lines:
            self._state.observe(page, score, self._is_candidate(page))

    def adapt(self) -> bool:
        """Refit if enough observed pages are new, and return whether the model changed."""
        if has_changed := self._state.adapt():
            self._link_scorer = None
        return has_changed

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return four scores for each short text, such as an anchor; 0 means no evidence.

        0. Its words' learned weights, from -1 to 1; one of the strongest words gives about 0.7.
        1. Its match with the topic's phrases, from 0 to 1, compounds included.
        2. Its match with the examples' titles and tags, from 0 to 1.
        3. Its nearness in meaning to the topic and its pages: a cosine, at most 1.

        All are lowered for a topic that has more than its share of the results.
        """
        if not self._link_scorer:
            state, titles = self._state, (self.example_titles, self._counterexample_titles)
            learned = state.fit.linear_scorers["ridge"]
            self._link_scorer = LinkScorer(state.extractor, learned, titles, state.needs)
        return self._link_scorer(texts)

    def to_state(self) -> State:
        """Return the whole state, including what was learned from a crawl."""
        return self._state.to_state() | {
            "options": asdict(self.options),
            "words": [self.topic, self.exclude],
            "wants_listings": self.wants_listings,
            "titles": [self.example_titles, self._counterexample_titles],
            "warnings": self.warnings,
            "validation": self.validation,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the filter whose `to_state` gave this."""
        self = cls(FilterOptions(**state["options"]))
        (self.topic, self.exclude), self.wants_listings = state["words"], state["wants_listings"]
        self.example_titles, self._counterexample_titles = state["titles"]
        self.warnings = state["warnings"]
        self.validation = state["validation"] and Validation(*state["validation"])
        self._fitted = FilterState.from_state(self.options, state)
        return self

    @property
    def _state(self) -> FilterState:
        if self._fitted is None:
            raise FocusError("The filter has not been trained: call fit first.")
        return self._fitted

    def _is_candidate(self, page: Page) -> bool:
        return page.page_type != "error" and (page.page_type != "listing" or self.wants_listings)

    def _add(self, right: list[Page], wrong: list[Page], kinds: tuple[Kind, Kind]) -> None:
        for pages, kind in zip((right, wrong), kinds, strict=True):
            for page in pages:
                self._state.add(self.extractor(page), kind)

    def _train(self, progress: Callable[[str], None]) -> None:
        state, self._link_scorer, self.validation = self._state, None, None
        held_out, rows = state.refit(), state.sample.rows(*GIVEN, *CORRECTED)
        scores, truth = held_out[rows], state.sample.kinds[rows] % 2 == 0
        validated = state.train(held_out, progress)
        if validated is not None and state.trained_share >= 0.5:
            scores, truth = validated, state.labelled.labels
        if state.labelled.smaller_class >= _ENOUGH_TO_VALIDATE:
            hits, predicted = int(truth[scores >= 0.5].sum()), int((scores >= 0.5).sum())
            self.validation = Validation(hits / max(predicted, 1), hits / int(truth.sum()))


def _pages(items: Iterable[Page | str]) -> list[Page]:
    if isinstance(items, str):
        raise TypeError("expected pages or texts, not one string")
    return [Page.from_text(item) if isinstance(item, str) else item for item in items]


def _titles(pages: list[Page]) -> list[str]:
    titles = (" ".join([page.title, *(tag.text for tag in page.tags)]).strip() for page in pages)
    return [title for title in titles if title][:_MAX_TITLES]


def _quietly(message: str) -> None:
    pass
