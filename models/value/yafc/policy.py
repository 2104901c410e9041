"""Sakkis's Yet Another Focused Crawler, as on the slides.

A network values a page by its bag of words, and learns by TD(λ) on random walks over the pages
fetched so far. The slides value a link by its target page, which has to be fetched first. Here
every fetch counts, so a link inherits the value of the best page that it stands on.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import FORMAT_VERSION
from models.storage import State
from models.value.options import PolicyOptions
from models.value.policy import Floats, LinkFeatures, Policy, Visit, extremes
from models.value.yafc.graph import PageGraph, PageWords, bags
from models.value.yafc.traces import TraceNetwork

_HIDDEN = 16
_FIRST_VOCABULARY = 8
_OFFLINE_PAGES = 20_000
_OFFLINE_WORDS = 500_000
_EPISODES_A_FETCH = 4
# A sigmoid's slope is at most a quarter, and both layers have one.
_RATE_SCALE = 4


class Yafc(Policy):
    """Gives a link the learned value of the best page that links to it."""

    dtype = np.dtype([("parent", "<u4"), ("value", "<f4")])
    """The stored value is used once the parent has left the graph."""
    patient = False

    def __init__(self, options: PolicyOptions) -> None:
        self.frontier_cap = options.yafc_frontier
        self._options = options
        self._graph = PageGraph(options.replay_size)
        self._vocabulary = np.zeros(0, np.uint32)
        self._chosen_from = 0  # pages
        self._spellings: dict[int, str] = {}
        self._network = TraceNetwork.random(0, _HIDDEN, self._random())
        self._read_graph()

    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        return np.array([(0, 1.0)] * len(urls), self.dtype)

    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        page_words = PageWords.of(visit)
        value = float(self._network.values(self._bags(page_words.record))[0])
        link_features, new = visit.waiting()
        link_features[new | (self.values(link_features) < value)] = (
            page_words.record["key"][0],
            value,
        )
        return link_features, self.values(link_features), page_words.to_bytes()

    def values(self, link_features: LinkFeatures) -> Floats:
        parents, which = np.unique(link_features["parent"], return_inverse=True)
        places = np.array(self._graph.places(parents), np.intp)
        current = self._network.values(self._states[places])[which]
        return np.where(places[which] < 0, link_features["value"], current).astype(np.float32)

    def observe(self, transition: bytes) -> None:
        page_words = PageWords.from_bytes(transition)
        self._states[self._graph.add(page_words.record)] = self._bags(page_words.record)[0]
        for index in np.flatnonzero(np.isin(page_words.words, self._vocabulary)).tolist():
            self._spellings[int(page_words.words[index])] = page_words.spellings[index]

    def train(self) -> bool:
        added = self._graph.added
        if not self._options.online or added < _FIRST_VOCABULARY:
            return False
        if added >= 1.25 * self._chosen_from:
            self._choose_words()
        random = self._random()
        for root in random.integers(len(self._graph.pages), size=_EPISODES_A_FETCH).tolist():
            self._episode(root, random)
        return True

    def train_offline(self, visits: Iterable[Visit]) -> None:
        options = self._options
        own, self._graph = self._graph, PageGraph(_OFFLINE_PAGES)
        spellings: dict[int, str] = {}
        for page_words in map(PageWords.of, visits):
            self._graph.add(page_words.record)
            if len(spellings) < _OFFLINE_WORDS:
                spellings.update(zip(page_words.words.tolist(), page_words.spellings, strict=True))
        self._spellings = spellings
        self._choose_words()
        random = self._random()
        places = random.permutation(len(self._graph.pages)).tolist()
        places.sort(key=lambda place: len(self._graph.walk(place, 1, random)), reverse=True)
        for root in places[: options.yafc_roots] * options.yafc_episodes:
            self._episode(root, random)
        self._graph = own
        self._read_graph()

    def preferences(self, count: int) -> list[tuple[str, float]]:
        size = len(self._vocabulary)
        alone = self._network.values(np.eye(size)) - self._network.values(np.zeros(size))
        effects = zip(self._vocabulary.tolist(), alone.tolist(), strict=True)
        named = {f"page word {self._spellings[w]}": x for w, x in effects if w in self._spellings}
        return extremes(named, count)

    def weights(self) -> State:
        return {
            "format": FORMAT_VERSION,
            "vocabulary": self._vocabulary,
            "spellings": list(self._spellings.items()),
            "chosen_from": self._chosen_from,
            "network": self._network.parameters,
        }

    def load_weights(self, weights: State) -> None:
        if "vocabulary" not in weights:  # another policy's
            return
        same_words = np.array_equal(self._vocabulary, weights["vocabulary"])
        self._vocabulary, self._chosen_from = weights["vocabulary"], weights["chosen_from"]
        self._spellings = dict(weights["spellings"])
        self._network = TraceNetwork(weights["network"])
        if not same_words:
            self._read_graph()

    def memory(self) -> State:
        return self._graph.to_state()

    def load_memory(self, memory: State) -> None:
        self._graph.load_state(memory)
        self._read_graph()

    def _episode(self, root: int, random: np.random.Generator) -> None:
        options = self._options
        path = self._graph.walk(root, options.yafc_steps, random)
        # Scaled so that an endless run of relevant pages is worth 1, the network's ceiling.
        rewards = (1 - options.discount) * self._graph.pages["reward"][path[: options.yafc_steps]]
        self._network.learn(
            self._states[path],
            rewards.tolist(),
            discount=options.discount,
            trace_decay=options.trace_decay,
            learning_rate=_RATE_SCALE * options.learning_rate,
        )

    def _choose_words(self) -> None:
        """Choose the vocabulary again. Words that stay in it keep their weights."""
        options, old = self._options, self._vocabulary
        words = np.sort(self._graph.best_words(options.yafc_words, options.yafc_min_frequency))
        first = TraceNetwork.random(len(words), _HIDDEN, self._random()).parameters[0]
        first[np.isin(words, old)] = self._network.parameters[0][np.isin(old, words)]
        self._network.parameters[0] = first
        self._vocabulary, self._chosen_from = words, self._graph.added
        self._spellings = {w: self._spellings[w] for w in words.tolist() if w in self._spellings}
        self._read_graph()

    def _read_graph(self) -> None:
        pages = self._graph.pages
        rows = max(len(pages), self._options.replay_size)
        self._states = np.zeros((rows, len(self._vocabulary)), np.float32)
        self._states[: len(pages)] = self._bags(pages)

    def _bags(self, pages: NDArray[np.void]) -> Floats:
        return bags(pages, self._vocabulary, binary=self._options.yafc_binary)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._options.random_seed, self._graph.added])
