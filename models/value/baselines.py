"""The three crawlers that the slides compare theirs with."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.policy import LinkFeatures, Policy, Visit


class FixedPriority(Policy):
    """A policy whose evidence is the priority itself."""

    dtype = np.dtype([("priority", "<f4")])
    patient = False
    seed_priority = 0.0

    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        link_features = np.zeros(len(urls), self.dtype)
        link_features["priority"] = self.seed_priority
        return link_features

    def values(self, link_features: LinkFeatures) -> NDArray[np.float32]:
        return link_features["priority"].copy()


class BreadthFirst(FixedPriority):
    """First in, first out."""

    def __init__(self) -> None:
        self._discovered = 0

    def examine(self, visit: Visit) -> tuple[LinkFeatures, bytes]:
        link_features, new = visit.waiting()
        count = int(new.sum())
        link_features["priority"][new] = -(self._discovered + 1 + np.arange(count))
        return link_features, count.to_bytes(4)

    def observe(self, transition: bytes) -> None:
        self._discovered += int.from_bytes(transition)

    def memory(self) -> State:
        return {"discovered": self._discovered}

    def load_memory(self, memory: State) -> None:
        self._discovered = memory["discovered"]


class RandomOrder(FixedPriority):
    """Every waiting link is as likely to be next as any other.

    Each link is due an exponentially distributed time after its parent. That distribution has no
    memory, so a link that has waited long stands as well as a new one; a fixed uniform priority
    would favour new links over those that have already lost.
    """

    def __init__(self, random_seed: int) -> None:
        self._random_seed = random_seed

    def examine(self, visit: Visit) -> tuple[LinkFeatures, bytes]:
        link_features, new = visit.waiting()
        waits = np.random.default_rng([self._random_seed, visit.key]).exponential(size=new.sum())
        link_features["priority"][new] = visit.link_features["priority"] - waits
        return link_features, b""


class ParentRelevance(FixedPriority):
    """A link is worth the relevance of the best page that it stands on."""

    seed_priority = 1.0

    def examine(self, visit: Visit) -> tuple[LinkFeatures, bytes]:
        link_features, _ = visit.waiting()
        link_features["priority"] = np.maximum(link_features["priority"], visit.score)
        return link_features, b""
