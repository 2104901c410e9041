"""Reads the link records, transitions, memory and weights of earlier formats.

Numbers are matched by name: one that a format lacks starts at zero, and one that is no longer used
is dropped. released.json has each format's names. They describe stored data, and must never change.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.policy import LinkFeatures
from models.value.td.record import FIELDS, RECORD, record_type
from models.value.td.replay import ROW, STEP, Transition
from models.value.td.statistics import OUTCOMES, STATISTICS

_STEPS = {
    1: (("reward", "opened", "new_links"), 4),
    2: (("reward", "score", "listing", "dead", "opened", "new_links"), 5),
}
"""By format, the numbers of a step, and how many successors it has."""


class _Format:
    """The layout of one format's records."""

    def __init__(self, version: int) -> None:
        names = json.loads(files("models.value.td").joinpath("released.json").read_text())
        own, (self.numbers, successors) = names[str(version)], _STEPS[version]
        self.fields = {field: text.split(", ") for field, text in own["fields"].items()}
        self.statistics = own["statistics"].split(", ")
        self.record = record_type(self.fields)
        sampled = [("successors", self.record, successors), ("stands_for", "<f4", successors)]
        numbers = [(name, "<f4") for name in self.numbers]
        self.step = np.dtype([("link", self.record), *numbers, *sampled])
        self.row = np.dtype([("step", self.step), ("statistics", "<f2", len(self.statistics))])

    def records(self, old: LinkFeatures) -> LinkFeatures:
        new = np.zeros(old.shape, RECORD)
        for field in FIELDS.keys() & self.fields.keys():
            new[field] = by_name(old[field], self.fields[field], FIELDS[field])
        return new

    def steps(self, old: NDArray[np.void]) -> NDArray[np.void]:
        new, count = np.zeros(len(old), STEP), old["stands_for"].shape[1]
        new["link"], new["score"] = self.records(old["link"]), old["reward"]
        for field in self.numbers:
            new[field] = old[field]
        # The last successor leads furthest, and the others were drawn for their reward.
        new["successors"][:, -count:] = self.records(old["successors"])
        new["stands_for"][:, -count:] = old["stands_for"]
        if "score" not in self.numbers:
            new["stands_for"][:, -1] = old["new_links"] > 0
        return new


_format = cache(_Format)


def by_name(values: NDArray[Any], old: Sequence[str], new: Sequence[str]) -> NDArray[Any]:
    """Return `values` with its last axis rearranged from the `old` names to the `new` ones."""
    places = {name: place for place, name in enumerate(old)}
    padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1), values.dtype)], axis=-1)
    return padded[..., [places.get(name, -1) for name in new]]


def upgrade_record(version: int, data: bytes) -> bytes:
    """Return a link record in today's layout."""
    old = _format(version)
    return old.records(np.frombuffer(data, old.record)).tobytes()


def upgrade_transition(version: int, data: bytes) -> Transition:
    """Return the transition in a journal entry."""
    old = _format(version)
    title, names = json.loads(data[old.step.itemsize :])
    names = [(_renamed(kind), name) for kind, name in names]
    return Transition(old.steps(np.frombuffer(data, old.step, 1)), title, names)


def upgrade_memory(version: int, memory: State) -> State:
    """Return a checkpoint's memory in today's format."""
    old = _format(version)
    stored = memory["replay"]["rows"].view(old.row)
    rows = np.zeros(len(stored), ROW)
    rows["step"] = old.steps(stored["step"])
    rows["statistics"] = by_name(stored["statistics"], old.statistics, STATISTICS)
    return {
        "statistics": _statistics_from_1(memory["tallies"])
        if version == 1
        else memory["statistics"],
        "replay": {"added": memory["replay"]["added"], "rows": rows.view(np.uint8)},
        "names": [(slot, _renamed(name)) for slot, name in memory["names"]],
    }


def upgrade_weights(version: int, weights: State, current: State) -> State:
    """Return the `current` dense layers with the sparse weights that an earlier format had learned.

    The hidden layer never changes in a crawl, so the sparse weights hold what a job has learned.
    """
    sparse = weights["sparse"]
    if version == 1:
        sparse = by_name(sparse, ("reward", "future", ""), ("reward", "future", "alive"))
    return current | {"slots": weights["slots"], "sparse": sparse}


def _statistics_from_1(sums: State) -> State:
    names = ("tries", "reward", "opened", "new")
    sums = sums | {k: by_name(sums[k], names, ("tries", *OUTCOMES)) for k in ("totals", "rows")}
    for values in (sums["totals"], sums["rows"]):  # a page's reward was its score then
        values[..., 1 + OUTCOMES.index("score")] = values[..., 1]
    return sums


def _renamed(name: str) -> str:
    return name.replace("address word", "url word", 1)
