"""What one fetch teaches, and the bounded replay of recent fetches."""

import json
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.td.groups import OFFSETS
from models.value.td.record import RECORD
from models.value.td.tallies import STATISTICS, Features

SUCCESSORS = 4

TRANSITION = np.dtype(
    [
        ("link", RECORD),
        ("reward", "<f4"),
        ("opened", "<f4"),
        ("new_links", "<f4"),
        ("successors", RECORD, SUCCESSORS),
        ("stands_for", "<f4", SUCCESSORS),
    ]
)
"""A fetch, with a sample of the links that it revealed; each stands for so many of them."""

_ROW = np.dtype([("transition", TRANSITION), ("statistics", "<f2", len(STATISTICS))])


class Lesson(NamedTuple):
    transition: NDArray[np.void]
    title: list[str]
    """A title is the anchor that its page would choose, so its words share in the outcome."""
    names: list[tuple[str, str]]
    """The kind and name of the link's readable groups."""

    def to_bytes(self) -> bytes:
        return self.transition.tobytes() + json.dumps([self.title, self.names]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.frombuffer(data, TRANSITION, 1), *json.loads(data[TRANSITION.itemsize :]))


class Replay:
    """The latest transitions, each with its link's statistics from before its outcome was known."""

    def __init__(self, capacity: int) -> None:
        self.added = 0
        self._rows = np.zeros(capacity, _ROW)

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, transition: NDArray[np.void], features: Features) -> None:
        self._rows[self.added % len(self._rows)] = transition[0], features.statistics[0]
        self.added += 1

    def sample(
        self, size: int, latest: int, random: np.random.Generator
    ) -> tuple[Features, NDArray[np.void]]:
        """The `latest` few transitions and about `size` others."""
        recent = (self.added - 1 - np.arange(min(latest, len(self)))) % len(self._rows)
        others = random.integers(len(self), size=min(size, len(self) // 2))
        rows = self._rows.take(np.union1d(recent, others))
        links = rows["transition"]["link"]
        statistics, meaning = (x.astype(np.float32) for x in (rows["statistics"], links["meaning"]))
        return Features(statistics, links["keys"] + OFFSETS, meaning), rows["transition"]

    def to_state(self) -> State:
        rows = self._rows[: len(self)]
        return {"added": self.added, "rows": rows.view(np.uint8)}

    def load_state(self, state: State) -> None:
        rows = state["rows"].view(_ROW)[: len(self._rows)]
        self._rows[: len(rows)] = rows
        self.added = state["added"] if len(rows) == len(self._rows) else len(rows)
