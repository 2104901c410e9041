"""Values links with the network, and trains it by temporal differences during the crawl."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import FORMAT_VERSION
from models.migrations.td import upgrade_memory, upgrade_record, upgrade_transition
from models.storage import State
from models.value.options import PolicyOptions
from models.value.policy import Floats, LinkFeatures, LinkTextScorer, Policy, Visit, extremes
from models.value.td.features import PRIOR, as_bytes, blank, closeness, page_terms, update_features
from models.value.td.groups import columns, slot
from models.value.td.network import ALIVE, OUTPUTS, REWARD, ValueNetwork
from models.value.td.record import RECORD, URL
from models.value.td.replay import STEP, SUCCESSORS, Replay, Transition
from models.value.td.returns import future_target, gains, onward, priorities, with_prior
from models.value.td.statistics import STATISTICS, Features, GroupStatistics
from models.value.td.text import TextFeatures
from models.value.td.urls import readable_groups

_KINDS = np.array([STATISTICS.index(f"tries: {n}") for n in ("host", "top", "cousins", "block")])
_PRIOR = STATISTICS.index("place: prior")
_UNLINKED_VALUE = 1.0
_CHUNK = 384  # links whose statistics fit the processor's cache
_BATCH = 32
_EAGER_FETCHES = 200
_INTERVALS = 2, 4  # fetches between steps of learning, at first and later
_PRUNING_INTERVAL = 1_024
_SITEMAP = URL.index("sitemap")
_MAX_NAMES, _LONGEST_NAME = 4_000, 80


class TemporalDifference(Policy):
    """Values a link before it is fetched, with a network that learns during the crawl."""

    dtype = RECORD

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer) -> None:
        self._options = options
        self._text = TextFeatures(scorer)
        self._replay = Replay(options.replay_size)
        self._names: dict[int, str] = {}
        self.statistics = GroupStatistics(len(scorer.example_titles))
        self.network = (
            ValueNetwork.shipped() if options.pretrained else ValueNetwork.untrained(self._random())
        )

    def blank(self, urls: Sequence[str]) -> LinkFeatures:
        return blank(urls, self._text)

    def values(self, link_features: LinkFeatures) -> NDArray[np.float32]:
        return self._evaluate(link_features)[0]

    def rank(self, visit: Visit) -> tuple[LinkFeatures, Floats, bytes]:
        link_features = update_features(visit, self._text)
        values, outputs = self._evaluate(link_features)
        step = np.zeros(1, STEP)
        step["link"], step["reward"], step["score"] = visit.link_features, visit.reward, visit.score
        step["dead"], step["new_links"] = visit.page is None, visit.is_new.sum()
        step["listing"] = (visit.page and visit.page.listing_probability) or 0
        if (novelty := self._novelty(visit, link_features, values)).any():
            self._sample_successors(link_features, outputs, novelty, step)
        title = page_terms(visit.page) if visit.page else []
        return link_features, values, Transition(step, title, self._names_of(visit)).to_bytes()

    def observe(self, transition: bytes) -> None:
        step, title, names = Transition.from_bytes(upgrade_transition(transition))
        link, fetch = step["link"], step[0]
        if _is_linked(link)[0]:
            self._replay.add(step, self.statistics.features(link))
        keys, logs = link["keys"][0].copy(), np.log1p([fetch["opened"], fetch["new_links"]])
        if fetch["dead"]:  # that says nothing about the link's words or its neighbours
            keys[columns("folder").stop :] = 0
        reward, score = closeness([fetch["reward"], fetch["score"]])
        outcome = reward, *logs, fetch["listing"], score
        self.statistics.add(keys, [slot("anchor word", word) for word in title], outcome)
        self._note_names(names)

    def train(self) -> bool:
        """Take a step of learning. Values move even with frozen weights, as statistics do."""
        fetches = self.statistics.fetches
        interval = _INTERVALS[fetches > _EAGER_FETCHES]
        if fetches % interval:
            return False
        if self._options.online and len(self._replay):
            features, steps = self._replay.sample(_BATCH, interval, self._random())
            self.network.learn(features, self._targets(steps), self._options.learning_rate)
            if fetches % _PRUNING_INTERVAL == 0:
                self.network.prune()
        return True

    def train_offline(self, visits: Iterable[Visit]) -> None:
        for visit in visits:
            self.observe(self.rank(visit)[2])
            self.train()

    def preferences(self, count: int) -> list[tuple[str, float]]:
        weights = self.network.sparse[list(self._names), REWARD].tolist()
        return extremes(dict(zip(self._names.values(), weights, strict=True)), count)

    def weights(self) -> State:
        return self.network.to_state()

    def load_weights(self, weights: State) -> None:
        self.network.load_state(weights)

    def memory(self) -> State:
        return {
            "format": FORMAT_VERSION,
            "statistics": self.statistics.to_state(),
            "replay": self._replay.to_state(),
            "names": list(self._names.items()),
        }

    def load_memory(self, memory: State) -> None:
        memory = upgrade_memory(memory)
        self.statistics.load_state(memory["statistics"])
        self._replay.load_state(memory["replay"])
        self._names = dict(memory["names"])

    def _read_record(self, record: bytes) -> bytes:
        return upgrade_record(record)

    def _evaluate(self, link_features: LinkFeatures) -> tuple[Floats, Floats]:
        """Return each link's priority, and the network's outputs for it."""
        values = np.empty(len(link_features), np.float32)
        outputs = np.empty((len(link_features), len(OUTPUTS)), np.float32)
        for start in range(0, len(link_features), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            features = self.statistics.features(link_features[chunk])
            outputs[chunk] = self.network.predict(features)
            values[chunk] = self._priorities(features, outputs[chunk])
        values[~_is_linked(link_features)] = _UNLINKED_VALUE
        return values, outputs

    def _priorities(self, features: Features, outputs: Floats) -> Floats:
        values = priorities(outputs, self.network.look_ahead * self._options.discount)
        # As in UCB, the bonus is a spread: the root of a rate, over how often it has been sampled.
        inverse_tries = np.exp(-2 * features.statistics.T[_KINDS])  # 1 / (tries + 1)
        untried = inverse_tries.sum(axis=0) / len(_KINDS)
        bonus = self._options.exploration * untried * np.sqrt(values)
        values = outputs[:, ALIVE] * (values + (1 - values) * bonus / (1 + bonus))
        return with_prior(values, features.statistics[:, _PRIOR], self.statistics.earned)

    def _targets(self, steps: NDArray[np.void]) -> Floats:
        """Return the TD targets. Successors are valued afresh, so new learning flows back."""
        sample_weights = steps["stands_for"]
        successors = np.zeros((*sample_weights.shape, len(OUTPUTS)), np.float32)
        if (used := sample_weights > 0).any():
            records = as_bytes(steps["successors"])[used].view(RECORD)
            successors[used] = self.network.predict(self.statistics.features(records))
        future = future_target(successors, sample_weights, self._options.discount)
        return np.column_stack([steps["reward"], future, 1 - steps["dead"]])

    def _novelty(self, visit: Visit, link_features: LinkFeatures, values: Floats) -> Floats:
        """Return the share of each link's value that is owed to this page.

        That is all of it for a new link. A known link counts only if the page makes it look
        better, so a listing that repeats what others have shown is worth nothing.
        """
        before, is_new = visit.waiting()
        novelty = is_new.astype(np.float32)
        has_moved = link_features["place"][:, PRIOR] > before["place"][:, PRIOR]
        if len(moved := np.flatnonzero(has_moved & ~is_new)):
            ratios = self.values(before.take(moved)) / (values[moved] + 1e-9)
            novelty[moved] = np.maximum(1 - ratios**2, 0)
        return novelty

    def _sample_successors(
        self, link_features: LinkFeatures, outputs: Floats, novelty: Floats, step: NDArray[np.void]
    ) -> None:
        """Keep a few links drawn in proportion to their gain, and the one that leads furthest."""
        chances = gains(outputs).astype(float) + 1e-6
        running, draws = (novelty * chances).cumsum(), SUCCESSORS - 1
        drawn = running.searchsorted(running[-1] * (np.arange(draws) + 0.5) / draws)
        best = (novelty * onward(outputs)).argmax()
        step["successors"] = link_features.take([*drawn, best])
        step["stands_for"] = [*(running[-1] / (draws * chances[drawn])), novelty[best]]
        step["opened"] = novelty @ gains(outputs)

    def _names_of(self, visit: Visit) -> list[tuple[str, str]]:
        keys, known = visit.link_features["keys"].ravel(), self._text.anchor_words
        words = [known[key] for key in keys[columns("anchor word")].tolist() if key in known]
        names = [("anchor word", word) for word in words] + readable_groups(visit.url)
        return [(kind, name) for kind, name in names if len(name) <= _LONGEST_NAME]

    def _note_names(self, names: Iterable[tuple[str, str]]) -> None:
        self._names.update({slot(kind, name): f"{kind} {name}" for kind, name in names})
        if len(self._names) > _MAX_NAMES:
            slots = list(self._names)
            kept = np.argsort(-self.statistics.tries(slots), kind="stable")[: _MAX_NAMES // 2]
            self._names = {slots[index]: self._names[slots[index]] for index in kept.tolist()}

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._options.random_seed, self._replay.added])


def _is_linked(link_features: LinkFeatures) -> NDArray[np.bool_]:
    """Return which links the network can value: not a seed, but a sitemap from robots.txt."""
    has_in_link = link_features["keys"][:, columns("page").start] > 0
    return np.asarray(has_in_link | (link_features["url"][:, _SITEMAP] > 0))
