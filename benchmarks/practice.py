"""One practice crawl, and the samples that it leaves for pre-training.

The policy sees what it would in a real crawl: the filter's scores. The samples carry the task's
labels instead, so the network learns how far those scores can be trusted.
"""

from collections import deque
from itertools import compress
from urllib.parse import unquote

import numpy as np

from benchmarks.replay import crawl, harvest
from benchmarks.webs import Task, stored_web
from models.value import LinkFeatures, LinkTextScorer, PolicyOptions, Visit
from models.value.formats import untag
from models.value.td import TemporalDifference
from models.value.td.network import ValueNetwork
from models.value.td.replay import Transition

Samples = dict[str, np.ndarray]
"""`statistics` and `outcomes` (label, wanted new links, new links) have a row for each link, the
fetched ones first. `successors` has the statistics of some new links of each fetched one."""

_PROBES = 48
_PROBE_INTERVAL = 5
_RANKED = 2_500


class Practice(TemporalDifference):
    """Records every fetch, and probes links that wait, since it never fetches the worst."""

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer, task: Task) -> None:
        super().__init__(options, scorer)
        self._web = stored_web(task.web)
        self._relevant = set(map(unquote, task.relevant))
        self._known = set(map(unquote, task.seeds))
        self._waiting: dict[str, bytes] = {}
        self._dice = np.random.default_rng(options.random_seed)
        self._unobserved: deque[tuple[float, float, float]] = deque()
        self._fetched: list[tuple[np.ndarray, ...]] = []
        self._probed: list[tuple[np.ndarray, ...]] = []

    def rank(self, visit: Visit) -> tuple[LinkFeatures, np.ndarray, bytes]:
        link_features, values, transition = super().rank(visit)
        self._unobserved.append(self._outcome(unquote(visit.url)))
        self._known |= self._web.targets(unquote(visit.url))
        self._waiting.pop(unquote(visit.url), None)
        for link, record in zip(
            compress(visit.links, ~visit.is_fetched), link_features, strict=True
        ):
            self._waiting[unquote(link.url)] = record.tobytes()
        return link_features, values, transition

    def observe(self, transition: bytes) -> None:
        step, outcome = Transition.from_bytes(untag(transition)[1]).step, self._unobserved.popleft()
        before = self._statistics(step["link"])
        super().observe(transition)
        if step["link"]["totals"].any():
            successors = self._statistics(step["successors"][0])
            self._fetched.append((before, np.array([outcome]), successors[None]))
        fetches = self.statistics.fetches
        if self._waiting and (fetches < 20 or fetches % _PROBE_INTERVAL == 0):
            self._probe()

    def samples(self) -> Samples:
        rows = self._fetched + self._probed
        return {
            "statistics": np.concatenate([row[0] for row in rows]),
            "outcomes": np.concatenate([row[1] for row in rows], dtype=np.float32),
            "successors": np.concatenate([row[2] for row in self._fetched]),
        }

    def _probe(self) -> None:
        """Ranks are drawn evenly on a log scale: the top of the queue matters most."""
        urls = list(self._waiting)
        urls = [urls[index] for index in self._dice.permutation(len(urls))[:_RANKED].tolist()]
        link_features = np.frombuffer(b"".join([self._waiting[url] for url in urls]), self.dtype)
        ranks = 8 * (len(urls) / 8 + 1) ** self._dice.random(_PROBES) - 8
        chosen = np.argsort(-self.values(link_features))[np.unique(ranks.astype(int))]
        outcomes = [self._outcome(urls[index]) for index in chosen]
        self._probed.append((self._statistics(link_features.take(chosen)), np.array(outcomes)))

    def _outcome(self, url: str) -> tuple[float, float, float]:
        """Wanted links count for less among many others, where they would be hard to pick out."""
        new = self._web.targets(url) - self._known
        wanted = len(new & self._relevant)
        return url in self._relevant, wanted * (wanted / max(len(new), 1)) ** 0.5, len(new)

    def _statistics(self, link_features: LinkFeatures) -> np.ndarray:
        return self.statistics.features(link_features).statistics.astype(np.float16, order="C")


def practise(
    task: Task, given: str, options: PolicyOptions, network: ValueNetwork | None
) -> tuple[Samples, float]:
    """The samples, and the share of the wanted pages that the crawl found."""
    policies = []

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Practice:
        policies.append(Practice(options, scorer, task))
        if network:
            policies[0].network = ValueNetwork(network.layers)
        return policies[0]

    found = harvest(task, crawl(task, options, given, make=make))[-1]
    return policies[0].samples(), found
