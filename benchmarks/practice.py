"""Runs one practice crawl, and records the samples that it leaves for pre-training.

The policy sees what it would in a real crawl: the filter's scores. The samples carry true returns
instead, from the labels and the whole graph, so they also tell the worth of links that the crawl
never follows. Dead links leave no samples: a stored web lacks most of the sites that it links to,
and the real web does not.
"""

from itertools import compress
from urllib.parse import unquote

import numpy as np

from benchmarks.graph import graph_of
from benchmarks.replay import crawl, harvest
from benchmarks.webs import Task
from models.value import LinkFeatures, LinkTextScorer, PolicyOptions, Visit
from models.value.td import TemporalDifference
from models.value.td.network import ValueNetwork

Samples = dict[str, np.ndarray]
"""`statistics`, `rewards` and `futures` have a row for each sampled link."""

_PROBES, _RANKED = 56, 1_200
_PROBE_INTERVAL = 8
_BORDERLINE = 0.3  # the reward for a page that counts neither way


class Practice(TemporalDifference):
    """Samples the waiting links now and then."""

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer, task: Task) -> None:
        super().__init__(options, scorer)
        self._graph = graph = graph_of(task.web)
        self._rewards = np.zeros(len(graph.urls), np.float32)
        for urls, reward in [(task.either, _BORDERLINE), (task.relevant, 1)]:
            self._rewards[[graph.numbers[unquote(url)] for url in urls]] = reward
        # A sitemap's entry says so little that a page which links to it still brings it to light.
        self._is_unseen = np.ones(len(graph.urls), np.float32)
        self._waiting: dict[int, bytes] = {}
        self._dice = np.random.default_rng(options.random_seed)
        self._samples: list[Samples] = []

    def rank(self, visit: Visit) -> tuple[LinkFeatures, np.ndarray, bytes]:
        link_features, values, transition = super().rank(visit)
        numbers, links = self._graph.numbers, compress(visit.links, ~visit.is_fetched)
        if (own := numbers.get(unquote(visit.url))) is not None:
            self._waiting.pop(own, None)
            self._is_unseen[own] = 0
        for link, record in zip(links, self.encode(link_features), strict=True):
            if (number := numbers.get(unquote(link.url))) is not None:
                self._waiting[number] = record
                self._is_unseen[number] *= not visit.page.lines
        return link_features, values, transition

    def blank(self, urls: list[str]) -> LinkFeatures:
        link_features = super().blank(urls)
        for url, record in zip(urls, self.encode(link_features), strict=True):
            if url.endswith("/sitemap.xml") and self._is_unseen[number := self._graph.numbers[url]]:
                self._waiting[number] = record
        return link_features

    def observe(self, transition: bytes) -> None:
        super().observe(transition)
        fetches = self.statistics.fetches
        if self._waiting and (fetches < 6 or fetches % _PROBE_INTERVAL == 0):
            self._probe()

    def samples(self) -> Samples:
        """Return all that was recorded."""
        rows = self._samples
        return (
            {name: np.concatenate([row[name] for row in rows]) for name in rows[0]} if rows else {}
        )

    def _probe(self) -> None:
        """Sample the waiting links. Ranks are drawn on a log scale, as the top matters most."""
        numbers = self._dice.permutation(list(self._waiting))[:_RANKED]
        link_features = self.decode([self._waiting[number] for number in numbers.tolist()])
        ranks = 12 * (len(numbers) / 12 + 1) ** self._dice.random(_PROBES) - 12
        chosen = np.argsort(-self.values(link_features))[np.unique(ranks.astype(int))]
        statistics = self.statistics.features(link_features.take(chosen)).statistics
        futures = self._graph.futures(self._rewards, self._is_unseen, PolicyOptions.discount)
        self._samples.append(
            {
                "statistics": statistics.astype(np.float16, order="C"),
                "rewards": self._rewards[numbers[chosen]],
                "futures": futures[numbers[chosen]],
            }
        )


def practise(task: Task, given: str, seed: int, network: ValueNetwork) -> tuple[Samples, float]:
    """Crawl with `network`, and return the samples and the share of wanted pages found."""
    policies = []

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Practice:
        policies.append(Practice(options, scorer, task))
        policies[0].network = ValueNetwork(network.layers, network.look_ahead)
        return policies[0]

    found = harvest(task, crawl(task, PolicyOptions(random_seed=seed), given, make=make))[-1]
    return policies[0].samples(), found
