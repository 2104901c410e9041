"""The interface between the frontier and a crawl policy.

A policy keeps no list of links. Each link has a fixed-size record of features, which the frontier
stores and hands back in batches. Each fetch gives a transition, which goes through the job's
journal, so that a resumed crawl and every worker of a shared crawl learn the same things.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import TAG, untagged
from models.page import Link, Page
from models.storage import State

Floats = NDArray[np.float32]

LinkFeatures = NDArray[np.void]
"""One record of `Policy.dtype` for each link."""


class LinkTextScorer(Protocol):
    """Scores short texts, such as anchors, against the topic."""

    @property
    def example_titles(self) -> list[str]: ...

    def link_scores(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text, with several measures of how well it matches the topic."""


@dataclass(frozen=True)
class Visit:
    """One finished fetch, and the links that it gave."""

    url: str
    key: int
    depth: int
    link_features: LinkFeatures
    """The one record by which the link was chosen."""
    page: Page | None
    """None for an error or a file that is not HTML. A sitemap or feed is a page of links."""
    score: float
    """How relevant the page looks, from 0 to 1."""
    reward: float
    """What the fetch earned: its score, but 0 for a duplicate or a page that is too old."""
    links: Sequence[Link]
    """The links that may be followed. The arrays below have an entry for each."""
    link_keys: NDArray[np.int64]
    outlink_features: LinkFeatures
    """As stored; all zeros for a link that is new or already fetched."""
    is_new: NDArray[np.bool_]
    is_fetched: NDArray[np.bool_]
    """Includes links in flight, whose reward is still NaN."""
    link_rewards: Floats
    """What each fetched link earned, and NaN for the others."""

    def waiting(self) -> tuple[LinkFeatures, NDArray[np.bool_]]:
        """Return a copy of the features of the links not yet fetched, and which are new."""
        return self.outlink_features[~self.is_fetched], self.is_new[~self.is_fetched]


class Policy(ABC):
    """Gives each waiting link a priority, and learns from each fetch."""

    dtype: ClassVar[np.dtype[Any]]
    patient: ClassVar[bool] = True
    """Whether values are non-negative and their ratios mean something, so that waiting for a
    busy host can pay."""
    frontier_cap: int = 0
    """If not 0, links beyond the best so many are set aside."""

    @abstractmethod
    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        """Return features for URLs that no page links to: seeds, and sitemaps in robots.txt."""

    @abstractmethod
    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        """Return the updated features and priorities of a page's waiting links, and a transition.

        The links keep their order. The policy learns nothing until it observes the transition.
        """

    @abstractmethod
    def values(self, link_features: LinkFeatures) -> Floats:
        """Return the current priority of each link; higher is sooner."""

    def encode(self, link_features: LinkFeatures) -> list[bytes]:
        """Return a versioned record to store for each link."""
        data, size = link_features.tobytes(), self.dtype.itemsize
        return [TAG + data[start : start + size] for start in range(0, len(data), size)]

    def decode(self, records: Sequence[bytes]) -> LinkFeatures:
        """Return the features in stored records of any format. An empty record gives zeros.

        Raises:
            FocusError: A record comes from a later release.
        """
        zeros = bytes(self.dtype.itemsize)
        bodies = [self._read_record(record) if record else zeros for record in records]
        return np.frombuffer(bytearray().join(bodies), self.dtype)

    def observe(self, transition: bytes) -> None:  # noqa: B027
        """Record a transition from any worker. Every worker sees every one, so keep this cheap."""

    def train(self) -> bool:
        """Take one bounded step of learning after a transition. Return whether values moved."""
        return False

    def train_offline(self, visits: Iterable[Visit]) -> None:  # noqa: B027
        """Train on an earlier job's fetches, in their order. `weights` has the result."""

    def preferences(self, count: int) -> list[tuple[str, float]]:
        """Return up to `count` features learned to be good and as many bad ones, best first."""
        return []

    def weights(self) -> State:
        """Return what `train` changes. The worker that trains publishes this for the others."""
        return {}

    def load_weights(self, weights: State) -> None:  # noqa: B027
        """Restore what `weights` returned, in this release or an earlier one."""

    def memory(self) -> State:
        """Return what `observe` changes. With `weights`, it is all that a resumed job needs."""
        return {}

    def load_memory(self, memory: State) -> None:  # noqa: B027
        """Restore what `memory` returned, in this release or an earlier one."""

    def _read_record(self, record: bytes) -> bytes:
        """Return a stored link record in the layout of `dtype`."""
        return untagged(record)


def extremes(weights: Mapping[str, float], count: int) -> list[tuple[str, float]]:
    """Return the `count` highest positive weights and the lowest negative ones, best first."""
    ranked = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
    liked = [item for item in ranked[:count] if item[1] > 0]
    return liked + [item for item in ranked[max(len(ranked) - count, 0) :] if item[1] < 0]
