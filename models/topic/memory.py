"""The ridge classifier's bounded sample of pages, with their pairwise similarities."""

from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.features import PageFeatures, key_of
from models.topic.sites import SIGNATURE_LENGTH
from models.topic.terms import Floats
from models.topic.vector import COLUMNS, WIDTH


class Kind(IntEnum):
    EXAMPLE = 0
    COUNTEREXAMPLE = 1
    CORRECTED_RIGHT = 2
    CORRECTED_WRONG = 3
    ACCEPTED = 4
    REJECTED = 5


_CAPACITY = 80
"""The most pages of each kind."""
_LEAST_CHANCE = 0.05
"""However long the crawl, this share of its pages gets in, so that new sites are learned."""
_EMBEDDING_SHARE = 0.5


class Memory:
    """A random sample of each kind of page. A row is a page; rows are reused, never removed."""

    def __init__(self, random_seed: int, embedding_width: int = 0) -> None:
        self.random_seed = random_seed
        self.offered = np.zeros(len(Kind), np.int64)
        self.keys = np.zeros(0, np.int64)
        self.kinds = np.zeros(0, np.int8)
        self.phrase = np.zeros(0)
        self.sites = np.zeros((0, SIGNATURE_LENGTH), np.uint32)
        self.columns = np.zeros((0, WIDTH), np.int32)
        self.values = np.zeros((0, WIDTH), np.float32)
        self.embeddings = np.zeros((0, embedding_width), np.float32)
        self.similarity = np.zeros((0, 0), np.float32)

    def rows(self, *kinds: Kind) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.kinds, kinds))

    def offer(self, features: PageFeatures, kind: Kind) -> None:
        """Add the page to its kind's sample. A correction replaces the page's earlier label."""
        is_correction = kind in (Kind.CORRECTED_RIGHT, Kind.CORRECTED_WRONG)
        if len(same := np.flatnonzero(self.keys == key_of(features.page))):
            if is_correction:
                self.kinds[same] = kind
            return
        self.offered[kind] += 1
        peers = np.flatnonzero(self.kinds == kind)
        if len(peers) < _CAPACITY:
            self._write(self._new_row(), features, kind)
            return
        random = np.random.default_rng([self.random_seed, kind, int(self.offered[kind])])
        if is_correction or random.random() < max(_CAPACITY / self.offered[kind], _LEAST_CHANCE):
            self._write(int(random.choice(peers)), features, kind)

    def blend(self, coefficients: Floats) -> tuple[NDArray[np.float32], Floats]:
        """Return the column weights and embedding weights for these dual coefficients."""
        weighted = self.values * coefficients[:, None]
        sparse = np.bincount(self.columns.ravel(), weighted.ravel(), COLUMNS)
        return sparse.astype(np.float32), _EMBEDDING_SHARE * coefficients @ self.embeddings

    def _new_row(self) -> int:
        row = len(self.keys)
        for name in ("keys", "kinds", "phrase", "sites", "columns", "values", "embeddings"):
            old = getattr(self, name)
            setattr(self, name, np.concatenate([old, np.zeros((1, *old.shape[1:]), old.dtype)]))
        self.similarity = np.pad(self.similarity, (0, 1))
        return row

    def _write(self, row: int, features: PageFeatures, kind: Kind) -> None:
        columns, values = features.vector
        self.keys[row], self.kinds[row], self.phrase[row] = (
            key_of(features.page),
            kind,
            features.phrase,
        )
        self.columns[row] = self.values[row] = 0
        self.columns[row, : len(columns)], self.values[row, : len(values)] = columns, values
        self.embeddings[row], self.sites[row] = features.embedding, features.site
        spread = np.zeros(COLUMNS, np.float32)
        np.add.at(spread, columns, values)
        products = np.einsum("ij,ij->i", spread.take(self.columns), self.values)
        products += _EMBEDDING_SHARE * self.embeddings @ self.embeddings[row]
        self.similarity[row] = self.similarity[:, row] = products

    def to_state(self) -> State:
        return {name: np.copy(value) for name, value in vars(self).items()} | {
            "random_seed": self.random_seed
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        memory = cls(state["random_seed"])
        for name in vars(memory).keys() - {"random_seed"}:
            setattr(memory, name, np.copy(state[name]))
        return memory
