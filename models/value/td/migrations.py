"""Reads the link records, transitions, memory and weights of format 1.

Numbers are matched by name: one that format 1 lacks starts at zero, and one that is no longer
used is dropped. The names here describe released data, so they must never change.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.policy import LinkFeatures
from models.value.td.record import FIELDS, RECORD
from models.value.td.replay import ROW, STEP, Transition
from models.value.td.statistics import OUTCOMES, STATISTICS


def _matches(*texts: str) -> list[str]:
    return [f"{text} {match}" for text in texts for match in ("words", "topic", "titles")]


_GROUPS = (
    *("host", "top", "area", "folder", "cousins", "shape", "prefix", "ending", "parent", "above"),
    *("two above", "page", "block", "section", "path", "relation", "anchor shape"),
    *("anchor ending", "first page", "first block", "last page", "last block"),
)
_BAGS = ("url word", "anchor word", "heading word")
_FIELDS = {
    "keys": (*_GROUPS, *(f"{bag} {n}" for bag in _BAGS for n in range(5))),
    "url": (
        *("folders", "front page", "root", "query", "digits", "other file", "length", "list name"),
        *_matches("name", "folder"),
    ),
    "peaks": (
        *("parent score", "page yield", "block yield", "trail", "near seed", "near root"),
        *("title ending", "title shape", "list anchor", *_matches("anchor", "context", "heading")),
    ),
    "place": (
        *("page size", "page new", "page tried", "page yield", "page words", "block size"),
        *("block new", "block tried", "block yield", "block words", "block folders", "position"),
        *("boilerplate", "alone", "listed", "anchor length", "capital", "merit", "parent score"),
        *("parent front page", "parent folders", "parent inside", "parent list", "parent prose"),
        *("grandparent score", *_matches("parent title", "parent anchor")),
        *("same folder", "below", "above", "same host", "other host"),
    ),
    "totals": (
        *("in-links", "parent score", "score a link", "page yield", "block yield"),
        *("in main text", "from outside", "anchor words", "context words"),
    ),
    "meaning": ("anchor",),
}
_STATISTICS = (
    *(f"url: {name}" for name in _FIELDS["url"]),
    *(f"peak: {name}" for name in _FIELDS["peaks"]),
    *(f"place: {name}" for name in _FIELDS["place"]),
    *(f"total: {name}" for name in _FIELDS["totals"]),
    *(f"mean: {name}" for name in _FIELDS["totals"][1:]),
    *("share: relevant parents", "share: other parents"),
    *("crawl: age", "crawl: reward", "crawl: examples"),
    *(f"{kind}: {name}" for kind in ("tries", "reward", "opened", "new") for name in _GROUPS),
    *(f"{k}: {n}" for k in ("tries", "reward", "best", "worst", "opened", "new") for n in _BAGS),
)
_RECORD = np.dtype([(f, "<u2" if f == "keys" else "<f2", (len(n),)) for f, n in _FIELDS.items()])
_STEP = np.dtype(
    [
        *[("link", _RECORD), ("reward", "<f4"), ("opened", "<f4"), ("new_links", "<f4")],
        *[("successors", _RECORD, 4), ("stands_for", "<f4", 4)],
    ]
)
_ROW = np.dtype([("step", _STEP), ("statistics", "<f2", len(_STATISTICS))])


def by_name(values: NDArray[Any], old: Sequence[str], new: Sequence[str]) -> NDArray[Any]:
    """Return `values` with its last axis rearranged from the `old` names to the `new` ones."""
    places = {name: place for place, name in enumerate(old)}
    padded = np.concatenate([values, np.zeros((*values.shape[:-1], 1), values.dtype)], axis=-1)
    return padded[..., [places.get(name, -1) for name in new]]


def upgrade_record(data: bytes) -> bytes:
    """Return a link record in today's layout."""
    return _records(np.frombuffer(data, _RECORD)).tobytes()


def upgrade_transition(data: bytes) -> Transition:
    """Return the transition in a journal entry."""
    title, names = json.loads(data[_STEP.itemsize :])
    names = [(_renamed(kind), name) for kind, name in names]
    return Transition(_steps(np.frombuffer(data, _STEP, 1)), title, names)


def upgrade_memory(memory: State) -> State:
    """Return a checkpoint's memory in today's format."""
    old = memory["replay"]["rows"].view(_ROW)
    rows = np.zeros(len(old), ROW)
    rows["step"] = _steps(old["step"])
    rows["statistics"] = by_name(old["statistics"], _STATISTICS, STATISTICS)
    sums, names = memory["tallies"], ("tries", "reward", "opened", "new")
    sums = sums | {k: by_name(sums[k], names, ("tries", *OUTCOMES)) for k in ("totals", "rows")}
    for values in (sums["totals"], sums["rows"]):  # a page's reward was its score then
        values[..., 1 + OUTCOMES.index("score")] = values[..., 1]
    return {
        "statistics": sums,
        "replay": {"added": memory["replay"]["added"], "rows": rows.view(np.uint8)},
        "names": [(slot, _renamed(name)) for slot, name in memory["names"]],
    }


def upgrade_weights(weights: State, current: State) -> State:
    """Return the `current` dense layers with the sparse weights that format 1 had learned.

    Its hidden layer never changed in a crawl, so the sparse weights hold what a job learned.
    """
    sparse = by_name(weights["sparse"], ("reward", "future", ""), ("reward", "future", "alive"))
    return current | {"slots": weights["slots"], "sparse": sparse}


def _records(old: LinkFeatures) -> LinkFeatures:
    new = np.zeros(old.shape, RECORD)
    for field in FIELDS.keys() & _FIELDS.keys():
        new[field] = by_name(old[field], _FIELDS[field], FIELDS[field])
    return new


def _steps(old: NDArray[np.void]) -> NDArray[np.void]:
    new = np.zeros(len(old), STEP)
    for field in ("reward", "opened", "new_links"):
        new[field] = old[field]
    new["link"], new["score"] = _records(old["link"]), old["reward"]
    # The last successor leads furthest, and the others were drawn for their reward.
    new["successors"][:, -4:] = _records(old["successors"])
    new["stands_for"][:, -4:] = old["stands_for"]
    new["stands_for"][:, -1] = old["new_links"] > 0
    return new


def _renamed(name: str) -> str:
    return name.replace("address word", "url word", 1)
