"""Scores short texts, such as anchors, against the topic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.arrays import distinct
from models.embedding import unit
from models.topic.features import Extractor
from models.topic.ridge import LinearScorer
from models.topic.self_training import WEIGHTS
from models.topic.terms import Floats, Terms, encoder_for
from models.topic.vector import word_columns_of

_STRONG_FEATURES = 20


class LinkScorer:
    """See `TopicFilter.link_scores`."""

    def __init__(
        self,
        extractor: Extractor,
        learned: LinearScorer,
        titles: tuple[Sequence[str], Sequence[str]],
        needs: Floats,
    ) -> None:
        """`titles` are the examples' and counterexamples'; `needs` weigh the brief's topics."""
        self._extractor, self._language, self._needs = extractor, extractor.language, needs
        self._encoder, self._weights = encoder_for(self._language), learned.weights
        positive = learned.weights[learned.weights > 0]
        strongest = np.sort(positive)[-_STRONG_FEATURES:]
        self._strong = max(2 * float(strongest.sum()) / _STRONG_FEATURES, 1e-9)
        # The term 0 keeps the table from being empty.
        self._title_terms = np.union1d(self._content_terms(titles[0])[1], np.zeros(1, np.uint32))
        shares = self._title_shares(titles[0]) - self._title_shares(titles[1])
        self._title_weights = np.sqrt(shares.clip(0))
        trust = float(learned.scaling[:, 1].min() / WEIGHTS["ridge"]["intercept"])
        direction = trust * unit(learned.embedding_weights.astype(np.float32))
        wanted = extractor.wanted.vectors
        self._meanings = unit(wanted + direction if len(wanted) else direction[None])

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        wanted, excluded = self._extractor.wanted, self._extractor.excluded
        rows, terms = self._content_terms(texts)
        lengths = np.sqrt(np.maximum(np.bincount(rows, minlength=len(texts)), 1))
        weights = self._weights[word_columns_of(terms)].sum(axis=0)
        places, known = self._look_up(terms)
        words = np.bincount(rows, weights / self._strong, len(texts)) / lengths
        titles = np.bincount(rows, self._title_weights[places] * known, len(texts)) / lengths
        phrase = wanted.words(self._language).coverage(texts).max(axis=1, initial=0)
        vectors = self._extractor.embedder.embed_cheaply(texts)
        nearness = wanted.nearness(vectors, self._meanings)
        meaning = nearness.max(axis=1)
        if excluded.phrases:
            meaning -= (excluded.nearness(vectors, excluded.vectors).max(axis=1) - meaning).clip(0)
        meaning *= vectors.any(axis=1)
        scores = np.array([np.tanh(words), phrase, np.minimum(titles, 1), meaning], np.float32)
        if len(self._needs) > 1:
            scores *= self._needs[wanted.topic_of[nearness.argmax(axis=1)]]
        return scores.T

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
