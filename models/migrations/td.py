"""Upgrades the link records, transitions, memory and weights of the `td` policy.

Numbers are matched by name: one that a format lacks starts at zero, and one that is no longer used
is dropped. td_formats.json has each format's names, today's included. A released entry describes
stored data, and must never change.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import FORMAT_VERSION, split_tag, version_of
from models.storage import State

_Rows = NDArray[np.void]


class Layout:
    """The names and the binary layout of one format's link records, steps and replay rows."""

    def __init__(self, version: int) -> None:
        formats = json.loads(files(__package__).joinpath("td_formats.json").read_text())
        own = formats[str(version)]
        self.fields = {field: tuple(text.split(", ")) for field, text in own["fields"].items()}
        self.statistics = tuple(own["statistics"].split(", "))
        self.numbers = tuple(own["step"].split(", "))
        self.record = np.dtype(
            [(f, "<u2" if f == "keys" else "<f2", (len(n),)) for f, n in self.fields.items()]
        )
        self.step = np.dtype(
            [
                ("link", self.record),
                *((name, "<f4") for name in self.numbers),
                ("successors", self.record, own["successors"]),
                ("sample_weights", "<f4", own["successors"]),
            ]
        )
        self.row = np.dtype([("step", self.step), ("statistics", "<f2", len(self.statistics))])


_layout = cache(Layout)


def upgrade_record(stored: bytes) -> bytes:
    """Return a link record in today's layout, without its tag."""
    version, data = split_tag(stored)
    if version == FORMAT_VERSION:
        return data
    old = _layout(version)
    return _records(np.frombuffer(data, old.record), old).tobytes()


def upgrade_transition(stored: bytes) -> bytes:
    """Return a transition in today's layout, without its tag."""
    version, data = split_tag(stored)
    if version == FORMAT_VERSION:
        return data
    old = _layout(version)
    title, names = json.loads(data[old.step.itemsize :])
    names = [(_renamed(kind), name) for kind, name in names]
    step = _steps(np.frombuffer(data, old.step, 1), old)
    return step.tobytes() + json.dumps([title, names]).encode()


def upgrade_memory(memory: State) -> State:
    """Return a checkpoint's memory in today's format."""
    if (version := version_of(memory)) == FORMAT_VERSION:
        return memory
    old, new = _layout(version), _layout(FORMAT_VERSION)
    stored = memory["replay"]["rows"].view(old.row)
    rows = np.zeros(len(stored), new.row)
    rows["step"] = _steps(stored["step"], old)
    rows["statistics"] = _by_name(stored["statistics"], old.statistics, new.statistics)
    statistics = _statistics_from_1(memory["tallies"]) if version == 1 else memory["statistics"]
    return {
        "statistics": statistics,
        "replay": {"added": memory["replay"]["added"], "rows": rows.view(np.uint8)},
        "names": [(slot, _renamed(name)) for slot, name in memory["names"]],
    }


def upgrade_weights(weights: State, current: State) -> State:
    """Return stored weights for the network whose own weights are `current`.

    An earlier format keeps its sparse weights and takes the current dense layers. The hidden layer
    never changes in a crawl, so the sparse weights hold what a job has learned.
    """
    if (version := version_of(weights)) == FORMAT_VERSION:
        first, *others = weights["layers"]
        first = _by_name(first.T, weights["statistics"], current["statistics"]).T
        return weights | {"statistics": current["statistics"], "layers": [first, *others]}
    sparse = weights["sparse"]
    if version == 1:
        sparse = _by_name(sparse, ("reward", "future", ""), ("reward", "future", "alive"))
    return current | {"slots": weights["slots"], "sparse": sparse}


def _records(stored: _Rows, old: Layout) -> _Rows:
    new = _layout(FORMAT_VERSION)
    records = np.zeros(stored.shape, new.record)
    for field in new.fields.keys() & old.fields.keys():
        records[field] = _by_name(stored[field], old.fields[field], new.fields[field])
    return records


def _steps(stored: _Rows, old: Layout) -> _Rows:
    steps = np.zeros(len(stored), _layout(FORMAT_VERSION).step)
    steps["link"], steps["score"] = _records(stored["link"], old), stored["reward"]
    for name in old.numbers:
        steps[name] = stored[name]
    # The last successor leads furthest, and the others were drawn for their reward.
    count = stored["successors"].shape[1]
    steps["successors"][:, -count:] = _records(stored["successors"], old)
    steps["sample_weights"][:, -count:] = stored["sample_weights"]
    if "score" not in old.numbers:
        steps["sample_weights"][:, -1] = stored["new_links"] > 0
    return steps


def _statistics_from_1(tallies: State) -> State:
    """Return the group statistics. In format 1, a page's reward was its score too."""
    old = ("tries", "reward", "opened", "new")
    new = (*old, "listings", "reward")
    return tallies | {name: _by_name(tallies[name], old, new) for name in ("totals", "rows")}


def _by_name(values: NDArray[Any], old: Sequence[str], new: Sequence[str]) -> NDArray[Any]:
    """Return `values` with its last axis rearranged from the `old` names to the `new` ones."""
    places = {name: place for place, name in enumerate(old)}
    padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1), values.dtype)], axis=-1)
    return padded[..., [places.get(name, -1) for name in new]]


def _renamed(name: str) -> str:
    return name.replace("address word", "url word", 1)
