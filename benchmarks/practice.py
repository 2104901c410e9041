"""Runs one practice crawl, and records the samples that it leaves for pre-training.

The policy sees what it would in a real crawl: the filter's scores. The samples carry the task's
labels instead, so the network learns how far those scores can be trusted. Dead links leave no
samples: a stored web lacks most of the sites that it links to, and the real web does not.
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
from models.value.td.groups import COLUMNS
from models.value.td.network import ALIVE, ValueNetwork
from models.value.td.replay import Transition

Samples = dict[str, np.ndarray]
"""`statistics` and `labels` have a row for each link, the fetched ones first. `stands_for` and
`listed` have one for each fetched link, and `successors` and `alive` one for each positive entry of
`stands_for`."""

_PROBES = 48
_PROBE_INTERVAL = 8
_RANKED = 600
_FAVOURED = 40


class Practice(TemporalDifference):
    """Records every fetch, and probes links that wait, since it never fetches the worst."""

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer, task: Task) -> None:
        super().__init__(options, scorer)
        self._stored = stored_web(task.web).stored
        self._relevant = set(map(unquote, task.relevant))
        self._waiting: dict[str, bytes] = {}
        self._dice = np.random.default_rng(options.random_seed)
        self._unobserved: deque[str] = deque()
        self._fetched: list[Samples] = []
        self._probed: list[Samples] = []

    def values(self, link_features: LinkFeatures) -> np.ndarray:
        """Favour one link in `_FAVOURED`, so that the future of poor links is seen too."""
        values, keys = super().values(link_features), link_features["keys"].astype(int)
        lots = keys[:, COLUMNS.index("prefix")] + keys[:, COLUMNS.index("ending")]
        return np.where((lots + self._options.random_seed) % _FAVOURED, values, values**0.5)

    def rank(self, visit: Visit) -> tuple[LinkFeatures, np.ndarray, bytes]:
        link_features, values, transition = super().rank(visit)
        self._unobserved.append(unquote(visit.url))
        self._waiting.pop(unquote(visit.url), None)
        links = compress(visit.links, ~visit.is_fetched)
        for link, record in zip(links, self.encode(link_features), strict=True):
            if (url := unquote(link.url)) in self._stored:
                self._waiting[url] = record
        return link_features, values, transition

    def observe(self, transition: bytes) -> None:
        step, url = Transition.from_bytes(untag(transition)[1]).step, self._unobserved.popleft()
        sample = self._sample(step["link"], [url])
        super().observe(transition)
        if step["link"]["totals"].any() and not step["dead"]:
            successors = self.statistics.features(step["successors"][step["stands_for"] > 0])
            sample["successors"] = successors.statistics.astype(np.float16, order="C")
            sample["alive"] = self.network.predict(successors)[:, ALIVE]
            sample["listed"] = step["listing"] * step["new_links"]
            self._fetched.append(sample | {"stands_for": step["stands_for"]})
        fetches = self.statistics.fetches
        if self._waiting and (fetches < 10 or fetches % _PROBE_INTERVAL == 0):
            self._probe()

    def samples(self) -> Samples:
        """Return all that was recorded."""
        rows = self._fetched + self._probed
        return {name: np.concatenate([r[name] for r in rows if name in r]) for name in rows[0]}

    def _probe(self) -> None:
        """Sample the waiting links. Ranks are drawn on a log scale, as the top matters most."""
        urls = list(self._waiting)
        urls = [urls[index] for index in self._dice.permutation(len(urls))[:_RANKED].tolist()]
        link_features = self.decode([self._waiting[url] for url in urls])
        ranks = 8 * (len(urls) / 8 + 1) ** self._dice.random(_PROBES) - 8
        chosen = np.argsort(-self.values(link_features))[np.unique(ranks.astype(int))]
        self._probed.append(self._sample(link_features.take(chosen), [urls[n] for n in chosen]))

    def _sample(self, link_features: LinkFeatures, urls: list[str]) -> Samples:
        statistics = self.statistics.features(link_features).statistics
        labels = np.array([url in self._relevant for url in urls], np.float32)
        return {"statistics": statistics.astype(np.float16, order="C"), "labels": labels}


def practise(
    task: Task, given: str, options: PolicyOptions, network: ValueNetwork
) -> tuple[Samples, float]:
    """Crawl with `network`, and return the samples and the share of wanted pages found."""
    policies = []

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Practice:
        policies.append(Practice(options, scorer, task))
        policies[0].network = ValueNetwork(network.layers)
        return policies[0]

    found = harvest(task, crawl(task, options, given, make=make))[-1]
    return policies[0].samples(), found
