"""Scores short texts, such as anchors, against the topic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.arrays import distinct
from models.embedding import Embedder, unit
from models.topic.brief import Brief
from models.topic.phrase import phrase_for
from models.topic.terms import Floats, Terms, encoder_for
from models.topic.vector import word_columns_of

_STRONG_FEATURES = 20


class LinkScorer:
    """See `TopicFilter.link_scores`."""

    def __init__(
        self,
        weights: NDArray[np.float32],
        topic: str,
        titles: tuple[Sequence[str], Sequence[str]],
        language: str,
        embedder: Embedder,
        brief: Brief,
    ) -> None:
        """`weights` are the ridge classifier's; `titles` the examples' and counterexamples'."""
        self._phrase = phrase_for(topic, language)
        self._encoder = encoder_for(language)
        self._weights, self._embedder = weights, embedder
        right, wrong = (embedder.embed(texts).sum(axis=0) / max(len(texts), 1) for texts in titles)
        examples = unit(right - wrong * (len(titles[0]) > 0))
        wanted = embedder.embed(brief.wanted) if brief.wanted else examples[None]
        self._wanted = unit(wanted + unit(wanted.sum(axis=0)) + 2 * examples)
        self._excluded = embedder.embed(brief.excluded)
        strongest = np.sort(weights[weights > 0])[-_STRONG_FEATURES:]
        self._strong = max(2 * float(strongest.sum()) / _STRONG_FEATURES, 1e-9)
        # The term 0 keeps the table from being empty.
        self._title_terms = np.union1d(self._content_terms(titles[0])[1], np.zeros(1, np.uint32))
        shares = self._title_shares(titles[0]) - self._title_shares(titles[1])
        self._title_weights = np.sqrt(shares.clip(0))

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows, terms = self._content_terms(texts)
        lengths = np.sqrt(np.maximum(np.bincount(rows, minlength=len(texts)), 1))
        weights = self._weights[word_columns_of(terms)].sum(axis=0)
        places, known = self._look_up(terms)
        words = np.bincount(rows, weights / self._strong, len(texts)) / lengths
        titles = np.bincount(rows, self._title_weights[places] * known, len(texts)) / lengths
        scores = [np.tanh(words), self._phrase.coverage(texts), np.minimum(titles, 1)]
        return np.array([*scores, self._meaning(texts)], np.float32).T

    def _meaning(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors, baseline = self._embedder.embed(texts), self._embedder.baseline
        wanted = (vectors @ self._wanted.T).max(axis=1)
        excluded = (vectors @ self._excluded.T).max(axis=1, initial=-1)
        return np.asarray((wanted - (excluded - wanted).clip(0) - baseline) / (1 - baseline))

    def _content_terms(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], Terms]:
        """Return the text index and the term of each text's distinct content words."""
        rows, terms = self._encoder.many(texts)
        pairs = distinct((rows.astype(np.int64) << 32 | terms)[terms % 2 == 0])
        return pairs >> 32, pairs.astype(np.uint32)

    def _look_up(self, terms: Terms) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        places = self._title_terms[:-1].searchsorted(terms)
        return places, self._title_terms[places] == terms

    def _title_shares(self, titles: Sequence[str]) -> Floats:
        places, known = self._look_up(self._content_terms(titles)[1])
        return np.bincount(places[known], minlength=len(self._title_terms)) / max(len(titles), 1)
