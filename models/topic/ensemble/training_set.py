"""The labelled pages that a model keeps, so that it can be trained again with corrections."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.counts import TermCounts
from models.topic.terms import Floats

_RAGGED = ("terms", "counts")
_SCALAR = ("keys", "labels", "importance")


class TrainingSet:
    def __init__(self) -> None:
        self._entries: dict[int, tuple[TermCounts, bool, float]] = {}

    def add(self, document: TermCounts, label: bool, importance: float = 1.0) -> None:
        """Add a page, replacing an earlier copy of it."""
        self._entries[document.key] = document, label, importance

    def keep(self, keys: set[int]) -> None:
        """Drop all other pages."""
        self._entries = {key: entry for key, entry in self._entries.items() if key in keys}

    def copy(self) -> "TrainingSet":
        other = TrainingSet()
        other._entries = dict(self._entries)
        return other

    @property
    def documents(self) -> list[TermCounts]:
        return [document for document, _, _ in self._entries.values()]

    @property
    def labels(self) -> NDArray[np.bool_]:
        return np.array([label for _, label, _ in self._entries.values()], bool)

    @property
    def importance(self) -> Floats:
        return np.array([importance for _, _, importance in self._entries.values()], float)

    @property
    def smaller_class(self) -> int:
        return int(np.bincount(self.labels, minlength=2).min())

    def to_state(self) -> State:
        if not self._entries:
            return {}
        keys, terms, counts, meta, embeddings = zip(*self.documents, strict=True)
        return {
            "keys": np.array(keys),
            "ends": np.cumsum([len(row) for row in terms]),
            "terms": np.concatenate(terms),
            "counts": np.concatenate(counts),
            "meta": np.stack(meta),
            "embeddings": np.stack(embeddings),
            "labels": self.labels,
            "importance": self.importance,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        training_set = cls()
        if state:
            terms, counts = (np.split(state[name], state["ends"][:-1]) for name in _RAGGED)
            keys, labels, importance = (state[name].tolist() for name in _SCALAR)
            documents = map(TermCounts, keys, terms, counts, state["meta"], state["embeddings"])
            for entry in zip(documents, labels, importance, strict=True):
                training_set.add(*entry)
        return training_set
