"""Self-training: keeps a sample of the pages and refits the ridge classifier when it is due."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from models.embedding import Embedder, embedder_for
from models.errors import FocusError
from models.page import Page
from models.page.language import language_of
from models.storage import State
from models.topic.features import PageFeatures
from models.topic.memory import Kind, Memory
from models.topic.options import FilterOptions
from models.topic.phrase import phrase_for
from models.topic.ridge import Ridge, learn
from models.topic.sites import signature_of
from models.topic.terms import Floats, spellings
from models.topic.vector import BODY_LENGTH, WORD_BLOCKS, columns_of, vector_of, weigh

_SHORTEST_WAIT, _LONGEST_WAIT = 4, 100
"""Pages between two fits. In between these, the wait is a fifth of the crawl so far."""


class SelfTrainer:
    def __init__(self, options: FilterOptions, topic: str, memory: Memory | None = None) -> None:
        self.options, self.topic = options, topic
        self.memory = memory or Memory(options.random_seed, self._embedding_width)
        self.ridge, _ = learn(Memory(0, self.memory.embeddings.shape[1]), bool(topic))
        self.languages: Counter[str] = Counter()
        self.observed = self._fitted_at = 0
        self._last: PageFeatures | None = None

    @property
    def language(self) -> str:
        """The commonest language so far, assumed for links and for very short pages."""
        return max(self.languages, key=self.languages.__getitem__, default="en")

    def read(self, page: Page) -> PageFeatures:
        """Return the page's features. The last result is cached for `observe`."""
        language, last = language_of(page) or self.language, self._last
        if last and last.page is page and last.language == language:
            return last
        embedding = np.zeros(0, np.float32)
        if self._embedder:
            embedding = self._embedder.embed([f"{page.title}\n{page.text[:1_500]}"])[0]
        vector, phrase = vector_of(page, language), phrase_for(self.topic, language).evidence(page)
        site, tagger = signature_of(page), self.options.tagger
        self._last = last = PageFeatures(page, language, vector, phrase, embedding, site, tagger)
        return last

    def remember(self, features: PageFeatures, kind: Kind) -> None:
        self.languages[features.language] += 1
        self.observed += kind in (Kind.ACCEPTED, Kind.REJECTED)
        self.memory.offer(features, kind)

    @property
    def is_due(self) -> bool:
        wait = min(max(self._fitted_at // 5, _SHORTEST_WAIT), _LONGEST_WAIT)
        return self.observed >= self._fitted_at + wait

    def fit(self) -> Floats:
        """Refit, and return the leave-one-out log-odds of the memory's pages."""
        self.ridge, held_out = learn(self.memory, bool(self.topic))
        self._fitted_at = self.observed
        return held_out

    def contributions(self, page: Page) -> dict[str, float]:
        """Return what each word of the page adds to the ridge classifier's log-odds."""
        features, found = self.read(page), defaultdict[str, float](float)
        spelled = spellings(f"{page.title} {page.text[:BODY_LENGTH]}", features.language)
        for block, terms, values in weigh(page, features.language):
            if block in WORD_BLOCKS:
                parts = self.ridge.weights[columns_of(terms, block)] * values
                for term, part in zip(terms.tolist(), parts.tolist(), strict=True):
                    if term in spelled:
                        found[spelled[term]] += part
        by_phrase = self.ridge.log_odds(features)
        by_phrase -= self.ridge.log_odds(replace(features, phrase=0.0))
        for word, share in phrase_for(self.topic, features.language).found_in(page).items():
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
            "memory": self.memory.to_state(),
            "ridge": self.ridge.to_state(),
            "languages": dict(self.languages),
            "observed": self.observed,
            "fitted_at": self._fitted_at,
        }

    @classmethod
    def from_state(cls, options: FilterOptions, state: State) -> Self:
        trainer = cls(options, state["topic"], Memory.from_state(state["memory"]))
        trainer.ridge = Ridge.from_state(state["ridge"])
        trainer.languages = Counter(state["languages"])
        trainer.observed, trainer._fitted_at = state["observed"], state["fitted_at"]
        return trainer
