"""Broad fields, such as sport or computing: which a topic names, and how far a page lies in one.

A page on Git seldom says "computing", and is far from that word in meaning. But it is near to
"version control", and fields.toml lists that, in English, among the subjects of computing.
"""

import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from models.embedding import Embedder, Vectors
from models.topic.query import Query, matches

_ALIKE = (0.4, 0.7)
"""Between these values of `matches`, two words come to count as one."""
_COVERED = (0.7, 0.9)
"""Between these shares of a topic's weight, a field comes to be all that it asks for."""
_IN_PASSING = 0.3
_STRESS = 1.5  # a power of the terms' weights, so that filler words count for little
_TEMPERATURE = 0.04  # of the softmax over cosines
_GENERIC = 0.6  # about the cosine of any page with ordinary text
_LEAST, _MOST = 1e-4, 0.999


class WantedField(NamedTuple):
    lead: float
    """1 for "sport" and "health and medicine", but 0 for "water sports"."""
    holds: Vectors
    """How far each subject of the catalogue belongs to it, from 0 to 1."""
    catalogue: "Catalogue"

    def log_odds(self, embedding: Vectors) -> float:
        """Return the log-odds that a page's subject is one of the field's."""
        cosines = self.catalogue.nearness(embedding)
        odds = np.exp((cosines - cosines.max()) / _TEMPERATURE)
        chance = min(max(float(odds @ self.holds / odds.sum()), _LEAST), _MOST)
        return float(np.log(chance / (1 - chance)))


def wanted_field(query: Query, embedder: Embedder) -> WantedField | None:
    """Return the fields that a query names, as one, unless it asks for less than those."""
    catalogue = _catalogue(embedder)
    named, leads = catalogue.named_by(query), np.zeros(len(catalogue.holds), np.float32)
    for phrase in query.phrases:  # each must be one field: "the history of fashion" is not two
        covered = named @ _stressed(phrase)
        is_best = covered > covered.max() - 0.02
        leads = np.maximum(leads, np.interp(covered, _COVERED, [0, 1]) * is_best)
    if not leads.any():
        return None
    holds = (leads[:, None] * catalogue.holds).max(axis=0)
    names = named[leads > 0].max(axis=0)
    # The topic's other words may list what the field holds: "wars, battles and sieges".
    listed = catalogue.subject_words.having(query)[holds > 0].max(axis=0)
    explained = [np.maximum(names, listed) @ _stressed(query.shares)]
    # But in one phrase with its name, they narrow it: "recipes for soups".
    in_phrases = [names @ _stressed(phrase) for phrase in query.phrases[:-1]]
    explained += [share for share in in_phrases if share > _IN_PASSING]
    lead = float(holds.max() * np.interp(min(explained), _COVERED, [0, 1]))
    return WantedField(lead, holds / holds.max(), catalogue) if lead else None


class _Texts:
    """Short texts, to be matched with a topic's terms."""

    def __init__(self, texts: list[str], embedder: Embedder) -> None:
        rows, self._bags = embedder.lexicon.sequences(texts)
        self._starts = np.flatnonzero(np.diff(rows, prepend=-1))

    def having(self, query: Query) -> Vectors:
        """Return how far each text (row) has each term."""
        return np.maximum.reduceat(self._alike(query), self._starts)

    def within(self, query: Query) -> Vectors:
        """Return how much of each text is among the terms."""
        weights = self._bags.weights
        found = np.add.reduceat(self._alike(query).max(axis=1) * weights, self._starts)
        return np.asarray(found / np.add.reduceat(weights, self._starts))

    def _alike(self, query: Query) -> Vectors:
        return np.interp(matches(query, self._bags), _ALIKE, [0, 1]).astype(np.float32)


class Catalogue:
    """fields.toml, as one model reads it."""

    def __init__(self, embedder: Embedder) -> None:
        tables = tomllib.loads(files("models.topic").joinpath("fields.toml").read_text())
        fields = list(_fields(tables.values()))
        self._embedder = embedder
        self._subjects = list(dict.fromkeys(subject for _, own in fields for subject in own))
        self.holds = np.array([[subject in own for subject in self._subjects] for _, own in fields])
        """Whether each field (row) holds each subject."""
        self._names = _Texts([name for names, _ in fields for name in names], embedder)
        self._first_names = np.cumsum([0, *(len(names) for names, _ in fields[:-1])])

    def named_by(self, query: Query) -> Vectors:
        """Return how far each term is part of a whole name of each field (row)."""
        by_name = self._names.having(query) * self._names.within(query)[:, None] ** 2
        return np.maximum.reduceat(by_name, self._first_names)

    def nearness(self, embedding: Vectors) -> Vectors:
        """Return a page's cosine with each subject, less what that has with any page."""
        subjects, ordinary = self._embeddings
        return subjects @ (embedding - _GENERIC * ordinary)

    @cached_property
    def subject_words(self) -> _Texts:
        return _Texts(self._subjects, self._embedder)

    @cached_property
    def _embeddings(self) -> tuple[Vectors, Vectors]:
        ordinary = files("models.page").joinpath("ordinary.txt").read_text("utf-8")
        rows = self._embedder.lexicon.bags([*self._subjects, ordinary]).embeddings
        return rows[:-1], rows[-1]


_catalogue = cache(Catalogue)


def _fields(tables: Iterable[Any]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each field's names, and its subjects with those of its parts."""
    for table in tables:
        parts = list(_fields(value for value in table.values() if isinstance(value, dict)))
        inherited = [subject for _, subjects in parts for subject in subjects]
        yield table["names"].split(", "), table.get("subjects", []) + inherited
        yield from parts


def _stressed(weights: Vectors) -> Vectors:
    return np.asarray(weights**_STRESS / (weights**_STRESS).sum())
