"""Transitions, and the replay buffer of the latest ones."""

import json
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import TAG
from models.storage import State
from models.value.td.groups import OFFSETS
from models.value.td.record import RECORD
from models.value.td.statistics import STATISTICS, Features

SUCCESSORS = 5

STEP = np.dtype(
    [
        ("link", RECORD),
        ("reward", "<f4"),
        ("score", "<f4"),
        ("listing", "<f4"),
        ("dead", "<f4"),
        ("opened", "<f4"),
        ("new_links", "<f4"),
        ("successors", RECORD, SUCCESSORS),
        ("stands_for", "<f4", SUCCESSORS),
    ]
)
"""A fetch, with a sample of the links that it revealed; each stands for so many of them."""

ROW = np.dtype([("step", STEP), ("statistics", "<f2", len(STATISTICS))])


class Transition(NamedTuple):
    """All that is learned from one fetch."""

    step: NDArray[np.void]
    title: list[str]
    """Words of the title and the tags, which update the same statistics as anchor words."""
    names: list[tuple[str, str]]
    """The kind and name of the link's readable groups."""

    def to_bytes(self) -> bytes:
        return TAG + self.step.tobytes() + json.dumps([self.title, self.names]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read the result of `to_bytes`, without its tag."""
        return cls(np.frombuffer(data, STEP, 1), *json.loads(data[STEP.itemsize :]))


class Replay:
    """Holds the latest steps, each with its link's statistics from before the fetch."""

    def __init__(self, capacity: int) -> None:
        self.added = 0
        self._rows = np.zeros(capacity, ROW)

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, step: NDArray[np.void], features: Features) -> None:
        self._rows[self.added % len(self._rows)] = step[0], features.statistics[0]
        self.added += 1

    def sample(
        self, size: int, latest: int, random: np.random.Generator
    ) -> tuple[Features, NDArray[np.void]]:
        """Return the `latest` few steps and about `size` others."""
        recent = (self.added - 1 - np.arange(min(latest, len(self)))) % len(self._rows)
        others = random.integers(len(self), size=min(size, len(self) // 2))
        rows = self._rows.take(np.union1d(recent, others))
        slots = rows["step"]["link"]["keys"] + OFFSETS
        return Features(rows["statistics"].astype(np.float32), slots), rows["step"]

    def to_state(self) -> State:
        rows = self._rows[: len(self)]
        return {"added": self.added, "rows": rows.view(np.uint8)}

    def load_state(self, state: State) -> None:
        rows = state["rows"].view(ROW)[: len(self._rows)]
        self._rows[: len(rows)] = rows
        self.added = state["added"] if len(rows) == len(self._rows) else len(rows)
