"""The bounded sample of pages that the filter learns from, with their pairwise similarities."""

from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.features import PageFeatures
from models.topic.query import SIGNALS
from models.topic.terms import Floats
from models.topic.vector import COLUMNS, WIDTH

Rows = NDArray[np.intp]


class Kind(IntEnum):
    """Where a page's label came from. The even kinds are on the topic. The numbers are stored."""

    EXAMPLE = 0
    COUNTEREXAMPLE = 1
    CORRECTED_RIGHT = 2
    CORRECTED_WRONG = 3
    ACCEPTED = 4
    REJECTED = 5
    TAUGHT_RIGHT = 6
    TAUGHT_WRONG = 7


GIVEN = (Kind.EXAMPLE, Kind.COUNTEREXAMPLE)
CORRECTED = (Kind.CORRECTED_RIGHT, Kind.CORRECTED_WRONG)
CRAWLED = (Kind.ACCEPTED, Kind.REJECTED)
TAUGHT = (Kind.TAUGHT_RIGHT, Kind.TAUGHT_WRONG)

CAPACITY = 80
"""The most pages of each kind."""
_LEAST_CHANCE = 0.05
"""However long the crawl, this share of its pages gets in, so that new sites are learned."""
EMBEDDING_SHARE = 0.5
_TABLES = ("keys", "kinds", "hosts", "topics", "signals", "columns", "values", "embeddings")


class Sample:
    """A random sample of each kind of page. Each table has a row for each page."""

    def __init__(self, random_seed: int, dimensions: int) -> None:
        self.random_seed = random_seed
        self.offered = np.zeros(len(Kind), np.int64)
        self.keys = np.zeros(0, np.int64)
        self.kinds = np.zeros(0, np.int8)
        self.hosts = np.zeros(0, np.int64)
        self.topics = np.zeros(0, np.int64)
        self.signals = np.zeros((0, 2, len(SIGNALS)))
        self.columns = np.zeros((0, WIDTH), np.int32)
        self.values = np.zeros((0, WIDTH), np.float32)
        self.embeddings = np.zeros((0, dimensions), np.float32)
        self.similarity = np.zeros((0, 0), np.float32)

    def rows(self, *kinds: Kind) -> Rows:
        return np.flatnonzero(np.isin(self.kinds, kinds))

    def offer(self, features: PageFeatures, kind: Kind) -> bool:
        """Add the page to its kind's sample by chance, and return whether it was added.

        A correction replaces the page's earlier label, but a teacher's never replaces a user's.
        """
        if len(same := np.flatnonzero(self.keys == features.key)):
            is_open = self.kinds[same[0]] in (*CRAWLED, *TAUGHT)
            if kind in CORRECTED or (kind in TAUGHT and is_open):
                self.kinds[same] = kind
            return False
        self.offered[kind] += 1
        peers = np.flatnonzero(self.kinds == kind)
        if len(peers) < CAPACITY:
            self._write(self._new_row(), features, kind)
            return True
        random = np.random.default_rng([self.random_seed, kind, int(self.offered[kind])])
        # The commonest site and topic make room, so that neither can take over the sample.
        groups = self.hosts[peers] + (self.topics[peers] << 32)
        sizes = (groups[:, None] == groups).sum(axis=1)
        is_rare = (groups == features.host + (features.topic << 32)).sum() < min(3, sizes.max() - 1)
        chance = max(CAPACITY / self.offered[kind], _LEAST_CHANCE)
        if not (is_rare or kind in (*CORRECTED, *TAUGHT) or random.random() < chance):
            return False
        self._write(int(random.choice(peers[sizes == sizes.max()])), features, kind)
        return True

    def keep(self, rows: Rows) -> None:
        """Drop all other rows."""
        for name in _TABLES:
            setattr(self, name, getattr(self, name)[rows])
        self.similarity = self.similarity[np.ix_(rows, rows)]

    def primal(self, coefficients: Floats) -> tuple[NDArray[np.float32], Floats]:
        """Return the column weights and embedding weights for these dual coefficients."""
        used = coefficients.nonzero()[0]
        weights = np.zeros(COLUMNS, np.float32)
        weighted = self.values[used] * coefficients[used, None].astype(np.float32)
        np.add.at(weights, self.columns[used].ravel(), weighted.ravel())
        return weights, EMBEDDING_SHARE * coefficients @ self.embeddings

    def _new_row(self) -> int:
        for name in _TABLES:
            old = getattr(self, name)
            setattr(self, name, np.concatenate([old, np.zeros((1, *old.shape[1:]), old.dtype)]))
        self.similarity = np.pad(self.similarity, (0, 1))
        return len(self.keys) - 1

    def _write(self, row: int, features: PageFeatures, kind: Kind) -> None:
        columns, values = features.vector
        self.keys[row], self.kinds[row], self.hosts[row] = features.key, kind, features.host
        self.topics[row], self.signals[row] = features.topic, features.signals
        self.columns[row] = self.values[row] = 0
        self.columns[row, : len(columns)], self.values[row, : len(values)] = columns, values
        self.embeddings[row] = features.embedding
        spread = np.zeros(COLUMNS, np.float32)
        np.add.at(spread, columns, values)
        products = np.einsum("ij,ij->i", spread.take(self.columns), self.values)
        products += EMBEDDING_SHARE * self.embeddings @ self.embeddings[row]
        self.similarity[row] = self.similarity[:, row] = products

    def to_state(self) -> State:
        return {name: np.copy(value) for name, value in vars(self).items()} | {
            "random_seed": self.random_seed
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        sample = cls(state["random_seed"], 0)
        for name in vars(sample).keys() - {"random_seed"}:
            setattr(sample, name, np.copy(state[name]))
        return sample
