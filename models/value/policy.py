"""What the frontier asks of a crawl policy.

A policy keeps no list of links. What it knows of one link is a fixed-size record, its *evidence*,
which the frontier stores and hands back in batches. What it learns from one fetch is a *lesson*,
which goes through the job's journal, so that a resumed crawl and every worker of a shared crawl
learn the same things.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from models.page import Link, Page
from models.storage import State

LinkFeatures = NDArray[np.void]
"""One record of `Policy.dtype` for each link."""


class LinkTextScorer(Protocol):
    """What a policy may know of the topic before its first fetch."""

    @property
    def topic(self) -> str: ...

    @property
    def example_titles(self) -> list[str]: ...

    def link_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each short text: several measures of how well it matches the topic."""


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
    link_rewards: NDArray[np.float32]
    """What each fetched link earned, and NaN for the others."""

    def waiting(self) -> tuple[LinkFeatures, NDArray[np.bool_]]:
        """A copy of the evidence of the links not yet fetched, and which of them are new."""
        return self.outlink_features[~self.is_fetched], self.is_new[~self.is_fetched]


class Policy(ABC):
    dtype: ClassVar[np.dtype[Any]]
    patient: ClassVar[bool] = True
    """Whether values are non-negative and their ratios mean something, so that waiting for a
    busy host can pay."""
    frontier_cap: int = 0
    """If not 0, links beyond the best so many are set aside."""

    @abstractmethod
    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        """Evidence for addresses that no page links to: seeds, and sitemaps in robots.txt."""

    @abstractmethod
    def examine(self, visit: Visit) -> tuple[LinkFeatures, bytes]:
        """The updated evidence of the links not yet fetched, in order, and the visit's lesson."""

    @abstractmethod
    def values(self, link_features: LinkFeatures) -> NDArray[np.float32]:
        """The priority of each link as things stand; higher is sooner."""

    def rank(self, visit: Visit) -> tuple[LinkFeatures, NDArray[np.float32], bytes]:
        """As `examine`, with the links' values in between."""
        link_features, transition = self.examine(visit)
        return (
            link_features,
            self.values(link_features) if len(link_features) else np.zeros(0, np.float32),
            transition,
        )

    def observe(self, transition: bytes) -> None:  # noqa: B027
        """Take in a lesson, this process's or another's. Cheap: every worker sees every one."""

    def train(self) -> bool:
        """One bounded slice of learning, called after each lesson. True if the weights moved."""
        return False

    def train_offline(self, visits: Iterable[Visit]) -> None:  # noqa: B027
        """Train to the end on an earlier job's fetches, in their order. `weights` is the result."""

    def preferences(self, count: int) -> list[tuple[str, float]]:
        """Up to `count` features learned to be liked and as many to be avoided, best first."""
        return []

    def weights(self) -> State:
        """What `train` changes. The worker that trains publishes this for the others."""
        return {}

    def load_weights(self, weights: State) -> None:  # noqa: B027
        """The inverse of `weights`."""

    def memory(self) -> State:
        """What `absorb` changes. With `weights`, all that a resumed job needs."""
        return {}

    def load_memory(self, memory: State) -> None:  # noqa: B027
        """The inverse of `memory`."""


def extremes(weights: Mapping[str, float], count: int) -> list[tuple[str, float]]:
    """The `count` highest of the positive weights and the lowest of the negative, best first."""
    ranked = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
    liked = [item for item in ranked[:count] if item[1] > 0]
    return liked + [item for item in ranked[max(len(ranked) - count, 0) :] if item[1] < 0]
