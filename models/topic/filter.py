"""The topic filter: the public class that trains and judges."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.logistic import sigmoid
from models.page import Page
from models.page.language import language_of
from models.page.urls import text_key
from models.storage import State
from models.topic.combiner import BASE, Score, Stages, shipped_stages
from models.topic.ensemble import Ensemble
from models.topic.evidence import Evidence, Memo, code_digest
from models.topic.explanation import reason_for, telling_words
from models.topic.inputs import checked
from models.topic.labels import Labels, key_of, labels_from_state, labels_to_state, titles_of
from models.topic.languages import ENGLISH, embedder_of, fetch_model, languages_of
from models.topic.links import LINK_SCORES, LinkScorer
from models.topic.options import FilterOptions
from models.topic.paper.voting import Committee
from models.topic.terms import Floats
from models.topic.wording import Wording, read_topic

MANY_EXAMPLES = 50
"""Of each class. From so many on, members are trained on them, the paper's among them."""
TAUGHT_SCORES = (0.05, 0.95)

_ENOUGH_TO_VALIDATE = 5
_QUERY_WORDS = 2
_MARK_WEIGHT = 3.0  # against an example, for the paper's methods
_MARKED = {"user": (0.0, 1.0), "teacher": TAUGHT_SCORES}
"""The scores of a page that is itself marked as unwanted, and as wanted."""


class TopicVerdict(NamedTuple):
    score: float
    """About the chance that the page is wanted. At 0.5 or more, it is on the topic."""
    votes: dict[str, float]
    """Each member's probability: over 0.5 if it speaks for the page."""


class Validation(NamedTuple):
    """Measured on the user's own pages, each judged by a model that was trained without it."""

    precision: float
    recall: float


class TopicFilter:
    """Tells pages on a topic from the rest. A verdict depends on no page but the labelled ones.

    Every method but `fit` raises `FocusError` until the filter has been trained.

    >>> birds = TopicFilter().fit(topic="birds")
    >>> birds.predict(["Birds migrate in autumn.", "Trains run on time."]).tolist()
    [True, False]
    """

    def __init__(self, options: FilterOptions | None = None, stages: Stages | None = None) -> None:
        """Make an untrained filter. `stages` replace the shipped weights."""
        self.options, self._stages = options or FilterOptions(), stages or shipped_stages()
        self.topic = self.exclude = ""
        self.wants_listings = False
        """Whether most examples are listings."""
        self.warnings: list[str] = []
        self.validation: Validation | None = None
        self._languages: frozenset[str] | None = None
        self._labels = Labels()
        self._committee: Committee | None = None
        self._ensembles: dict[bool, Ensemble] = {}

    @classmethod
    def empty(cls) -> Self:
        """Return a filter that prefers nothing, for a crawl that takes every page."""
        self = cls()
        self._languages = ENGLISH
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
            FocusError: If `stack` gets neither a topic nor examples, one of the paper's methods
                gets fewer than two pages of a class, or the sentence model cannot be had.
        """
        wording, progress = read_topic(topic, exclude), progress or _quietly
        right, wrong, self.warnings = checked(
            _pages(examples), _pages(counterexamples), wording, self.options.method
        )
        self.topic, self.exclude, self._labels = topic.strip(), exclude.strip(), Labels()
        self.wants_listings = 2 * sum(page.page_type == "listing" for page in right) > len(right)
        if right or wrong:
            progress(f"Reading {len(right) + len(wrong):,} pages")
        self._labels.add(right, wrong, "example", self.options.tagger)
        self._train(progress)
        return self

    def retarget(self, topic: str | None = None, exclude: str | None = None) -> None:
        """Replace the topic. The user's pages stay; a teacher's were for the old topic, and go.

        An argument of None keeps its value. Raises `FocusError` as `fit` does.
        """
        topic = self.topic if topic is None else topic.strip()
        exclude = self.exclude if exclude is None else exclude.strip()
        if (topic, exclude) == (self.topic, self.exclude):
            return
        wording = read_topic(topic, exclude)
        if not self.has_examples:
            checked([], [], wording, "stack")
        self.topic, self.exclude = topic, exclude
        self._labels = Labels(self._labels.by("example", "user"))
        self._train(_quietly)

    def correct(
        self,
        right: Sequence[Page | str],
        wrong: Sequence[Page | str],
        source: Literal["user", "teacher", "imagined"] = "user",
    ) -> None:
        """Learn from pages that were marked as wanted and as unwanted, or imagined as such.

        A teacher's labels never replace a user's.
        """
        self._labels.add(_pages(right), _pages(wrong), source, self.options.tagger)
        if not self.has_input:
            raise FocusError("The marks leave no wanted page, and there is no topic to go by.")
        if self.options.method != "stack":
            self._train(_quietly)
        self._forget()

    def prepare(self, *, other_languages: bool) -> None:
        """Load the sentence model, and download the multilingual one too if it may be needed."""
        if self.has_input:
            _ = self._home.examples, self._home.corrections
            if other_languages:
                fetch_model(self.options, is_english=False)

    def is_loaded_for(self, page: Page) -> bool:
        """Return whether `judge` can answer without loading a model, which takes a second."""
        return self._is_english(language_of(page)) in self._ensembles

    def load_for(self, page: Page) -> None:
        """Load the model that reads this page. Another thread may judge meanwhile."""
        embedder_of(self.options, self._is_english(language_of(page)))

    def judge(self, page: Page) -> TopicVerdict:
        """Return the page's score and each member's vote. The filter does not change."""
        return self.judge_with(page)[0]

    def judge_with(self, page: Page, memo: bytes = b"") -> tuple[TopicVerdict, bytes]:
        """As `judge`, with a `Memo` of this page from an earlier call, and one for the next."""
        ensemble, evidence = self._read(page, memo)
        score = self._score(ensemble, evidence)
        probability, votes = score.probability, dict(score.terms)
        allowed = math.exp(min(votes.pop("not_excluded", 0.0), 0))
        votes.pop(BASE, None)
        if self._committee and self.options.method != "stack":
            probability = allowed * float(self._committee.combiner(np.array([*votes.values()])))
        votes = dict(zip(votes, sigmoid(np.array([*votes.values()])).tolist(), strict=True))
        if self.wording.excluded:
            votes["not_excluded"] = allowed
        if mark := self._labels.mark_on(page):
            probability = _MARKED[mark.source][mark.wanted]
        return TopicVerdict(probability, votes), evidence.memo.to_bytes()

    def predict_proba(self, pages: Iterable[Page | str]) -> Floats:
        """Return a one-dimensional array with the score, from 0 to 1, of each page or text."""
        return np.array([self.judge(page).score for page in _pages(pages)])

    def predict(self, pages: Iterable[Page | str]) -> NDArray[np.bool_]:
        """Return an array that is true for each page or text that scores 0.5 or more."""
        return self.predict_proba(pages) >= 0.5

    def explain(self, page: Page) -> list[tuple[str, float]]:
        """Return the ten words of the page that weighed most, each with its log-odds."""
        ensemble, evidence = self._read(page)
        return telling_words(ensemble, evidence, self._score(ensemble, evidence))

    def reason(self, page: Page, threshold: float = 0.5) -> str:
        """Return the largest terms of the page's score in words, such as "excluded: planets"."""
        if mark := self._labels.mark_on(page):
            return "labelled by you" if mark.source == "user" else "labelled by the language model"
        ensemble, evidence = self._read(page)
        score = self._score(ensemble, evidence)
        is_stack = self.options.method == "stack"
        is_kept = (score.probability if is_stack else self.judge(page).score) >= threshold
        return reason_for(ensemble, evidence, score, is_kept)

    def describe(self) -> str:
        """Return one line that says how the topic was read."""
        if not self.has_input:
            return "Taking every page in scope."
        wanted = [*(self._home.topic.subjects or filter(None, [self.wording.wanted]))]
        wanted += ["pages like the examples"] * self.has_examples
        excluded = ", ".join(self.wording.excluded)
        return f"Looking for: {'; '.join(wanted)}." + f" Leaving out: {excluded}." * bool(excluded)

    def queries(self) -> list[str]:
        """Return words for a search engine: each subject's keywords, or words of the examples."""
        if self.wording.wanted:
            return [query.keywords for query in self._home.topic.queries]
        words = Counter(w for title in self.example_titles for w in set(title.lower().split()))
        usable = sorted(word for word in words if word.isalpha())
        weights = self.link_scores(usable)[:, 0] * [words[word] for word in usable]
        best = [usable[at] for at in np.argsort(-weights)[:_QUERY_WORDS] if weights[at] > 0]
        return [" ".join(best)] if best else []

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return several scores for each short text, such as an anchor. See `LinkScorer`."""
        return (
            self._link_scorer(texts)
            if self.has_input
            else np.zeros((len(texts), LINK_SCORES), np.float32)
        )

    @cached_property
    def wording(self) -> Wording:
        """The topic as it was read."""
        return read_topic(self.topic, self.exclude)

    @property
    def has_input(self) -> bool:
        """Whether there is a topic or a wanted page to go by."""
        return bool(self.wording.wanted) or any(label.wanted for label in self._labels)

    @property
    def has_examples(self) -> bool:
        """Whether the user has given wanted pages."""
        return any(label.wanted for label in self._labels.by("example"))

    @property
    def has_only_words(self) -> bool:
        """Whether the ensemble has a topic, but neither real nor imagined examples."""
        has_pages = self.has_examples or self._labels.by("imagined")
        return self.options.method == "stack" and bool(self.wording.wanted) and not has_pages

    @property
    def untaught_kinds(self) -> list[str]:
        """The kinds of page that the topic names, while there is no labelled page to go by."""
        if not self.has_only_words or self._labels.by("user") or self._labels.by("teacher"):
            return []
        return list(dict.fromkeys(kind.genre.name for kind in self._home.topic.kinds.values()))

    @property
    def example_titles(self) -> list[str]:
        """The titles and tags of the pages that the user has marked or given as wanted."""
        given = self._labels.by("user") + self._labels.by("example")
        return titles_of(label for label in given if label.wanted)

    def to_state(self) -> State:
        """Return all that the filter knows. What follows from that is computed again on loading."""
        return {
            "options": asdict(self.options),
            "words": [self.topic, self.exclude],
            "languages": self._languages and sorted(self._languages),
            "labels": labels_to_state(list(self._labels)),
            "committee": self._committee and self._committee.to_state(),
            "wants_listings": self.wants_listings,
            "warnings": self.warnings,
            "validation": self.validation,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the filter whose `to_state` gave this."""
        self = cls(FilterOptions(**state["options"]))
        (self.topic, self.exclude), self.wants_listings = state["words"], state["wants_listings"]
        self._labels = Labels(labels_from_state(state["labels"]))
        self._languages = frozenset(state["languages"] or self._own_languages())
        self._committee = state["committee"] and Committee.from_state(state["committee"])
        self.warnings = state["warnings"]
        self.validation = state["validation"] and Validation(*state["validation"])
        return self

    @property
    def _home(self) -> Ensemble:
        """The ensemble for pages in the language of the user's words."""
        return self._ensemble(self._languages == ENGLISH)

    @cached_property
    def _link_scorer(self) -> LinkScorer:
        others = titles_of(label for label in self._labels if not label.wanted)
        language = min(self._languages or ENGLISH)
        return LinkScorer(self._home, language, self.example_titles, others)

    def _ensemble(self, is_english: bool) -> Ensemble:
        if self._languages is None:
            raise FocusError("The filter has not been trained: call fit first.")
        if is_english not in self._ensembles:
            embedder, labels = embedder_of(self.options, is_english), list(self._labels)
            parts = self.wording, self._languages, labels, self._committee, embedder, self._stages
            self._ensembles[is_english] = Ensemble(*parts)
        return self._ensembles[is_english]

    def _is_english(self, language: str | None) -> bool:
        return self._languages == ENGLISH and language in ("en", None)

    def _read(self, page: Page, stored: bytes = b"") -> tuple[Ensemble, Evidence]:
        memo, key = Memo.from_bytes(stored), self._digest ^ key_of(page)
        if memo.key != key:
            memo = Memo(key, language_of(page), summary=memo.summary)
        ensemble = self._ensemble(self._is_english(memo.language))
        return ensemble, Evidence(page, ensemble.embedder, self.options.tagger, memo)

    @cached_property
    def _digest(self) -> int:
        """A hash of all that a page's score from the topic depends on, but for the page."""
        words = self.topic, self.exclude, sorted(self._languages or ())
        return text_key(repr([words, self.options, self._stages, code_digest()]))

    def _score(self, ensemble: Ensemble, evidence: Evidence) -> Score:
        if not self._committee or self.options.method == "stack":
            return ensemble.score(evidence)
        votes = self._committee.log_odds(evidence.document.counts)
        allowed = ensemble.by_topic(evidence, quickly=True).terms.get("not_excluded", 0.0)
        return Score(votes | {"not_excluded": allowed})

    def _own_languages(self) -> frozenset[str]:
        if self.wording.wanted:
            return languages_of(self.wording.wanted, self.options)
        known = Counter(a.document.page.declared_language or "en" for a in self._labels)
        return frozenset(code for code, _ in known.most_common(1)) or ENGLISH

    def _forget(self) -> None:
        """Drop all that was computed from the topic and the labels."""
        self._ensembles = {}
        for name in ("wording", "_link_scorer", "_digest"):
            vars(self).pop(name, None)

    def _train(self, progress: Callable[[str], None]) -> None:
        self._committee = self.validation = None
        self._forget()
        self._languages, is_stack = self._own_languages(), self.options.method == "stack"
        labels = self._labels.by("example") if is_stack else self._labels.by("example", "user")
        truth = np.array([label.wanted for label in labels], bool)
        if (fewer := min(truth.sum(), (~truth).sum())) < _ENOUGH_TO_VALIDATE and is_stack:
            return
        others = self._home.held_out(labels) if is_stack else None
        scores = sigmoid(0 if others is None else others)
        if fewer >= MANY_EXAMPLES or not is_stack:
            documents = [label.document.counts for label in labels]
            importance = np.array([_MARK_WEIGHT if a.source == "user" else 1 for a in labels])
            self._committee, scores = Committee.train(
                self.options, documents, truth, importance, others, progress
            )
            self._forget()
        if fewer >= _ENOUGH_TO_VALIDATE:
            hits, predicted = int(truth[scores >= 0.5].sum()), int((scores >= 0.5).sum())
            self.validation = Validation(hits / max(predicted, 1), hits / int(truth.sum()))


def _pages(items: Iterable[Page | str]) -> list[Page]:
    if isinstance(items, str):
        raise TypeError("expected pages or texts, not one string")
    return [Page.from_text(item) if isinstance(item, str) else item for item in items]


def _quietly(message: str) -> None:
    pass
