"""The three baseline policies of the YAFC slides."""

from collections.abc import Sequence

import numpy as np

from models.migrations.policy import FORMAT_VERSION, TAG, untagged
from models.storage import State
from models.value.policy import Floats, LinkFeatures, Policy, Visit


class FixedPriority(Policy):
    """A policy whose only link feature is the priority itself."""

    dtype = np.dtype([("priority", "<f4")])
    patient = False
    seed_priority = 0.0

    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        link_features = np.zeros(len(urls), self.dtype)
        link_features["priority"] = self.seed_priority
        return link_features

    def values(self, link_features: LinkFeatures) -> Floats:
        return link_features["priority"].copy()


class BreadthFirst(FixedPriority):
    """Fetches links in the order of their discovery."""

    def __init__(self) -> None:
        self._discovered = 0

    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        link_features, new = visit.waiting()
        count = int(new.sum())
        link_features["priority"][new] = -(self._discovered + 1 + np.arange(count))
        return link_features, self.values(link_features), TAG + count.to_bytes(4)

    def observe(self, transition: bytes) -> None:
        self._discovered += int.from_bytes(untagged(transition))

    def memory(self) -> State:
        return {"format": FORMAT_VERSION, "discovered": self._discovered}

    def load_memory(self, memory: State) -> None:
        self._discovered = memory["discovered"]


class RandomOrder(FixedPriority):
    """Makes every waiting link equally likely to be next.

    Each link is due an exponentially distributed time after its parent. That distribution has no
    memory, so a link that has waited long stands as well as a new one; a fixed uniform priority
    would favour new links over those that have already lost.
    """

    def __init__(self, random_seed: int) -> None:
        self._random_seed = random_seed

    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        link_features, new = visit.waiting()
        waits = np.random.default_rng([self._random_seed, visit.key]).exponential(size=new.sum())
        link_features["priority"][new] = visit.link_features["priority"] - waits
        return link_features, self.values(link_features), b""


class ParentRelevance(FixedPriority):
    """Gives a link the score of the best page that links to it."""

    seed_priority = 1.0

    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        link_features, _ = visit.waiting()
        link_features["priority"] = np.maximum(link_features["priority"], visit.score)
        return link_features, self.values(link_features), b""
