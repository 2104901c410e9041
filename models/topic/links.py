"""Scores short texts, such as anchors, against the topic."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.embedding import Vectors, unit
from models.topic.ensemble import Ensemble
from models.topic.query import matches
from models.topic.terms import Floats, Terms, encoder_for

LINK_SCORES = 6

_HEADING = 0.5
"""How much a heading of the wanted kind of page, such as "Careers", is like the topic."""
_STRONG_WORDS = 10
_BATCH = 500  # texts; each word of a batch has its vector in memory


class LinkScorer:
    """Gives each text six scores, of which 0 means no evidence.

    0. Its words' weights, from -1 to 1: as learned from examples, or else by their meaning.
    1. How much of the topic's words it has, from 0 to 1.
    2. Its match with the examples' titles and tags, from 0 to 1.
    3. Its nearness in meaning to the topic and the examples: a cosine.
    4. Its cosine with the topic's whole text, in which every word counts.
    5. Its cosine with the general subjects that the topic lies in.
    """

    def __init__(
        self, ensemble: Ensemble, language: str, titles: Sequence[str], others: Sequence[str]
    ) -> None:
        """`titles` are those of wanted pages, and `others` those of unwanted ones."""
        self._topic, self._lexicon = ensemble.topic, ensemble.embedder.lexicon
        self._encoder = encoder_for(language)
        # The term 0 keeps the table from being empty.
        self._title_terms = np.union1d(self._content_terms(titles)[1], np.zeros(1, np.uint32))
        shares = self._title_shares(titles) - self._title_shares(others)
        self._title_weights = np.sqrt(shares.clip(0))
        self._learned = ensemble.examples and ensemble.examples.regressions[0]
        meanings = [query.vector for query in self._topic.queries]
        if self._learned and ensemble.examples:
            self._strong = max(self._learned.strong_weight(_STRONG_WORDS), 1e-9)
            direction = ensemble.examples.direction
            meanings = [unit(meaning + direction) for meaning in meanings] or [direction]
        self._meanings = np.array(meanings, np.float32)
        embedder, queries = ensemble.embedder, self._topic.queries
        wholes = self._lexicon.bags([query.text for query in queries] or [""]).embeddings
        nearness = [embedder.subjects @ query.gist for query in queries]
        nearness = nearness or [embedder.subjects_by_words @ self._meanings[0]]
        fields = unit(np.array(nearness).clip(0) ** 4 @ embedder.subjects_by_words)
        self._further = wholes, fields
        self._long_forms = {k: run for query in queries for k, run in query.initialisms.items()}
        self._initialism = re.compile(rf"\b({'|'.join(self._long_forms)})s?\b", re.I | re.A)
        self._kinds = [
            (kind.genre, _HEADING * kind.lead * self._scores([kind.query.keywords])[0])
            for kind in self._topic.kinds.values()
        ]

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self._long_forms:
            texts = [self._initialism.sub(self._spelled_out, text) for text in texts]
        batches = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        scores = np.vstack([np.zeros((0, LINK_SCORES), np.float32), *map(self._scores, batches)])
        for genre, least in self._kinds:
            rows = np.array([genre.has_heading([text]) for text in texts], bool)
            scores[rows] = np.maximum(scores[rows], least)
        return scores

    def _spelled_out(self, initialism: re.Match[str]) -> str:
        return self._long_forms[initialism[1].lower()]

    def _scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        scores = np.zeros((len(texts), LINK_SCORES), np.float32)
        rows, bags = self._lexicon.sequences(texts)
        if not len(rows):
            return scores
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        filled = rows[starts]
        vectors = unit(np.add.reduceat(bags.vectors * bags.weights[:, None], starts))
        meaning = _nearest(vectors, self._meanings)
        if excluded := [query.vector for query in self._topic.excluded]:
            meaning -= (_nearest(vectors, np.array(excluded)) - meaning).clip(0)
        scores[filled, 3] = meaning
        scores[filled, 4:] = np.transpose([_nearest(vectors, own) for own in self._further])
        for query in self._topic.queries:
            coverage = np.maximum.reduceat(matches(query, bags), starts) @ query.shares
            scores[filled, 1] = np.maximum(scores[filled, 1], coverage**2)
        nearest = (_nearest(bags.vectors, self._meanings) - 0.1).clip(0) * bags.weights
        scores[filled, 0] = np.tanh(2 * np.maximum.reduceat(nearest, starts))
        if self._learned or len(self._title_terms) > 1:
            self._score_by_examples(texts, scores)
        return scores

    def _score_by_examples(self, texts: Sequence[str], scores: NDArray[np.float32]) -> None:
        rows, terms = self._content_terms(texts)
        lengths = np.sqrt(np.maximum(np.bincount(rows, minlength=len(texts)), 1))
        places, known = self._look_up(terms)
        titles = np.bincount(rows, self._title_weights[places] * known, len(texts))
        scores[:, 2] = np.minimum(titles / lengths, 1)
        if self._learned:
            weights = self._learned.word_weights(terms) / self._strong
            scores[:, 0] = np.tanh(np.bincount(rows, weights, len(texts)) / lengths)

    def _content_terms(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], Terms]:
        """Return the text index and the term of each text's distinct content words."""
        rows, terms = self._encoder.many(texts)
        pairs = np.unique((rows.astype(np.int64) << 32 | terms)[terms % 2 == 0])
        return pairs >> 32, pairs.astype(np.uint32)

    def _look_up(self, terms: Terms) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        places = self._title_terms[:-1].searchsorted(terms)
        return places, self._title_terms[places] == terms

    def _title_shares(self, titles: Sequence[str]) -> Floats:
        places, known = self._look_up(self._content_terms(titles)[1])
        return np.bincount(places[known], minlength=len(self._title_terms)) / max(len(titles), 1)


def _nearest(vectors: Vectors, meanings: Vectors) -> Vectors:
    return np.asarray((vectors @ meanings.T).max(axis=1))
