"""The profile's life: reading pages, remembering them, and fitting again when that is due."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Self

from models.embedding import Embedder, embedder_for
from models.errors import FocusError
from models.page import Page
from models.storage import State
from models.topic.memory import Kind, Memory
from models.topic.options import FilterOptions
from models.topic.phrase import phrase_for
from models.topic.profile import Profile, learn
from models.topic.reading import Reading, read
from models.topic.terms import Floats, spellings
from models.topic.vector import BODY_LENGTH, WORD_BLOCKS, columns_of, weigh

_SHORTEST_WAIT, _LONGEST_WAIT = 4, 100
"""Pages between two fits. In between these, the wait is a fifth of the crawl so far."""


class Learner:
    def __init__(self, options: FilterOptions, topic: str, memory: Memory | None = None) -> None:
        self.options, self.topic = options, topic
        self.phrase = topic
        """The words of the topic that are looked for."""
        self.memory = memory or Memory(options.random_seed, self._embedding_width)
        self.profile, _ = learn(Memory(0, self.memory.embeddings.shape[1]), bool(topic))
        self.languages: Counter[str] = Counter()
        self.observed = self._fitted_at = 0
        self._last: tuple[Page, str, Reading] | None = None

    @property
    def language(self) -> str:
        """The commonest so far, which is assumed for links and for pages too short to tell."""
        return max(self.languages, key=self.languages.__getitem__, default="en")

    def read(self, page: Page) -> Reading:
        language = self.language
        if not self._last or self._last[0] is not page or self._last[1] != language:
            self._last = page, language, read(page, self.phrase, self._embedder, language)
        return self._last[2]

    def remember(self, reading: Reading, kind: Kind) -> None:
        self.languages[reading.language] += 1
        self.observed += kind in (Kind.ACCEPTED, Kind.REJECTED)
        self.memory.offer(reading, kind)

    @property
    def is_due(self) -> bool:
        wait = min(max(self._fitted_at // 5, _SHORTEST_WAIT), _LONGEST_WAIT)
        return self.observed >= self._fitted_at + wait

    def fit(self) -> Floats:
        """Returns the leave-one-out log-odds of the memory's pages."""
        self.profile, held_out = learn(self.memory, bool(self.topic))
        self._fitted_at = self.observed
        return held_out

    def contributions(self, page: Page) -> dict[str, float]:
        """What each word of the page adds to the profile's log-odds."""
        reading, found = self.read(page), defaultdict[str, float](float)
        spelled = spellings(f"{page.title} {page.text[:BODY_LENGTH]}", reading.language)
        for block, terms, values in weigh(page, reading.language):
            if block in WORD_BLOCKS:
                parts = self.profile.weights[columns_of(terms, block)] * values
                for term, part in zip(terms.tolist(), parts.tolist(), strict=True):
                    if term in spelled:
                        found[spelled[term]] += part
        by_phrase = self.profile.log_odds(reading)
        by_phrase -= self.profile.log_odds(reading._replace(phrase=0.0))
        for word, share in phrase_for(self.phrase, reading.language).found_in(page).items():
            found[word] += share * by_phrase
        return found

    @property
    def _embedding_width(self) -> int:
        return embedder_for(self.options.embeddings).dimensions if self.options.embeddings else 0

    @cached_property
    def _embedder(self) -> Embedder | None:
        if self._embedding_width != self.memory.embeddings.shape[1]:
            raise FocusError(f"{self.options.embeddings} is not the model that was used to train.")
        return embedder_for(self.options.embeddings) if self.options.embeddings else None

    def to_state(self) -> State:
        return {
            "topic": self.topic,
            "phrase": self.phrase,
            "memory": self.memory.to_state(),
            "profile": self.profile.to_state(),
            "languages": dict(self.languages),
            "observed": self.observed,
            "fitted_at": self._fitted_at,
        }

    @classmethod
    def from_state(cls, options: FilterOptions, state: State) -> Self:
        learner = cls(options, state["topic"], Memory.from_state(state["memory"]))
        learner.phrase = state["phrase"]
        learner.profile = Profile.from_state(state["profile"])
        learner.languages = Counter(state["languages"])
        learner.observed, learner._fitted_at = state["observed"], state["fitted_at"]
        return learner
