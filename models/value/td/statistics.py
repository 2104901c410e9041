"""Tracks what each group of links has earned, and computes the network's input.

No statistic names a word, a host or a topic, so weights learned on one crawl serve another.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.policy import Floats, LinkFeatures
from models.value.td.groups import BAG_SIZE, BAGS, COLUMNS, GROUPS, OFFSETS, SLOTS, columns
from models.value.td.record import PEAKS, PLACE, RECORD, TOTALS, URL

OUTCOMES = ("reward", "opened", "new", "listings", "score")
"""Of a fetch: its reward, the logarithms of its links' gain and of the number of its new links,
whether it is a listing, and its score, which an on-topic listing has too."""

_TYPED_GROUPS = ("host", "top", "cousins", "shape", "block", "path")
_TYPED = [GROUPS.index(name) for name in _TYPED_GROUPS]

STATISTICS = (
    *(f"url: {name}" for name in URL),
    *(f"peak: {name}" for name in PEAKS),
    *(f"place: {name}" for name in PLACE),
    *(f"total: {name}" for name in TOTALS),
    *(f"mean: {name}" for name in TOTALS[1:]),
    *("share: relevant parents", "share: other parents"),
    *("crawl: age", "crawl: reward", "crawl: examples"),
    *(f"{kind}: {name}" for kind in ("tries", "reward", "opened", "new") for name in GROUPS),
    *(f"{kind}: {name}" for kind in ("listings", "score") for name in _TYPED_GROUPS),
    *(
        f"{kind}: {n}"
        for kind in ("tries", "reward", "best", "worst", "opened", "new")
        for n in BAGS
    ),
)

_IS_MEMBER = np.ones(len(COLUMNS), np.bool_)
_IS_MEMBER[columns("above", "two above")] = False
_STORED = len(URL) + len(PEAKS) + len(PLACE)
_FROM_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
# A group's good links go first, so its latest fetches say most about those that are left.
_KEPT_AT_EACH_TRY = 0.96
_HALF_LIFE = 2_048  # fetches; without it a long crawl would fill every slot
_FORGOTTEN = 0.3


class Features(NamedTuple):
    """The network's input, with a row for each link."""

    statistics: Floats
    slots: NDArray[np.intp]


class GroupStatistics:
    """Decaying sums of the tries and outcomes of each group of links."""

    def __init__(self, examples: int) -> None:
        # The number of examples tells the network how far the filter can be trusted.
        self._examples = min(examples / 10, 1)
        self.fetches = 0
        self._table = np.zeros((SLOTS, 1 + len(OUTCOMES)), np.float32)  # tries come first
        self._totals = np.zeros(1 + len(OUTCOMES))

    def add(
        self, keys: NDArray[np.uint16], more_slots: Sequence[int], outcome: Sequence[float]
    ) -> None:
        """Credit a fetch's `OUTCOMES` to each of its groups."""
        slots = [*(keys + OFFSETS)[_IS_MEMBER & (keys > 0)].tolist(), *more_slots]
        self._table[slots] = _KEPT_AT_EACH_TRY * self._table[slots] + (1, *outcome)
        self._totals += (1, *outcome)
        self.fetches += 1
        if self.fetches % _HALF_LIFE == 0:
            self._totals /= 2
            self._table /= 2
            self._table[self._table[:, 0] < _FORGOTTEN] = 0

    @property
    def earned(self) -> float:
        """The sum of the crawl's recent rewards."""
        return float(self._totals[1])

    def tries(self, slots: Sequence[int]) -> Floats:
        return self._table[slots, 0]

    def features(self, link_features: LinkFeatures) -> Features:
        """Return the network's input for some links."""
        # Links run along the second axis here, so that every operation sweeps contiguous memory.
        halves = np.ascontiguousarray(link_features).view("<u2").reshape(-1, RECORD.itemsize // 2).T
        keys, numbers = halves[: len(COLUMNS)].copy(), _FROM_HALF.take(halves[len(COLUMNS) :])
        slots = keys + OFFSETS[:, None]
        statistics = np.concatenate(
            [
                numbers[:_STORED],
                *self._of_in_links(numbers[_STORED:]),
                *self._of_groups(slots, keys),
            ]
        )
        return Features(statistics.T, slots.T)

    def to_state(self) -> State:
        used = np.flatnonzero(self._table[:, 0]).astype(np.uint32)
        rows = self._table[used]
        return {"fetches": self.fetches, "totals": self._totals, "slots": used, "rows": rows}

    def load_state(self, state: State) -> None:
        self.fetches, self._totals = state["fetches"], state["totals"].copy()
        self._table[:] = 0
        self._table[state["slots"]] = state["rows"]

    def _means(self) -> tuple[float, float]:
        """Return the crawl's mean reward and mean log of new links."""
        fetches, earned, _, new, *_ = self._totals.tolist()
        return (earned + 0.2) / (fetches + 2), new / (fetches + 1)

    def _of_in_links(self, totals: Floats) -> list[Floats]:
        fetches, earned = self._totals[:2].tolist()
        in_links, relevant = totals[:2]
        shares = [relevant / (earned + 2), (in_links - relevant) / (fetches - earned + 2)]
        crawl = math.log1p(min(fetches, 400)) / 4, self._means()[0], self._examples
        return [
            np.arcsinh(totals.clip(-100, 100)) / 2,
            totals[1:] / np.maximum(in_links, 1),
            np.sqrt(np.minimum(np.maximum(shares, 0), 1)),
            np.array(crawl, np.float32)[:, None].repeat(len(in_links), axis=1),
        ]

    def _of_groups(self, slots: NDArray[np.intp], keys: NDArray[np.uint16]) -> list[Floats]:
        """Return how each group differs from the crawl's mean, shrunk while it has few tries."""
        sums = self._table.take(slots, axis=0).transpose(2, 0, 1)
        tries, earned, opened, new, listings, scores = sums
        tries, (usual_reward, usual_new) = tries.copy(), self._means()
        weight = 1 / (tries + 1)
        measures = (
            np.log(tries + 1) / 2,
            (earned - usual_reward * tries) * weight,
            opened * weight,
            (new - usual_new * tries) * weight / 2,
        )
        single, shape = len(GROUPS), (len(BAGS), BAG_SIZE, slots.shape[1])
        sure, reward, opens, news = (measure[single:].reshape(shape) for measure in measures)
        words = np.maximum((keys[single:] > 0).reshape(shape).sum(axis=1, dtype=np.float32), 1)
        return [
            *(measure[:single] for measure in measures),
            (listings[_TYPED] - tries[_TYPED] / 2) * weight[_TYPED],
            scores[_TYPED] * weight[_TYPED],
            *(sure.sum(axis=1) / words, reward.sum(axis=1) / words),
            *(reward.max(axis=1), reward.min(axis=1), opens.max(axis=1), news.sum(axis=1) / words),
        ]
