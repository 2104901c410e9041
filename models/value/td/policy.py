"""A link's value, and how it is learned by temporal differences.

For a link whose page reveals the new links c, the network learns

    reward = the page's relevance
    opened = compressed(Σ reward(c)²)               wanted pages that would then be found
    beyond = max over c of opened(c) + γ beyond(c)  the same, further on

where the right-hand sides are its own later predictions. The queue is ordered by

    Q = reward + 4 γ (opened + γ beyond) + bonus for links of an untried kind.

A sum, unlike Q-learning's max, tells a list of a hundred wanted pages from a page that links to
one; and because only new links count, a page that leads back to known ground is worth nothing.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.value.formats import FORMAT_VERSION, untag, version_of
from models.value.options import PolicyOptions
from models.value.policy import Floats, LinkFeatures, LinkTextScorer, Policy, Visit, extremes
from models.value.td.features import blank, title_terms, update_features
from models.value.td.groups import BAG_SIZE, columns, slot
from models.value.td.migrations import upgrade_memory, upgrade_record, upgrade_transition
from models.value.td.network import BEYOND, OPENED, OUTPUTS, REWARD, ValueNetwork, compressed
from models.value.td.record import RECORD
from models.value.td.replay import STEP, SUCCESSORS, Replay, Transition
from models.value.td.statistics import STATISTICS, Features, GroupStatistics
from models.value.td.text import TextFeatures
from models.value.td.urls import readable_groups

_LOOK_AHEAD_SCALE = 4
_BONUS_SCALE = 5
_KINDS = np.array([STATISTICS.index(f"tries: {n}") for n in ("host", "top", "cousins", "block")])
_UNLINKED_VALUE = 1.0
_CHUNK = 384  # links whose statistics fit the processor's cache
_BATCH = 32
_EAGER_FETCHES = 600
_LATER_INTERVAL = 4
_PRUNING_INTERVAL = 1_024
_MAX_SUCCESSORS_SCORED = 256
_MAX_NAMES, _LONGEST_NAME = 4_000, 80


class TemporalDifference(Policy):
    """Values a link before it is fetched, with a network that learns during the crawl."""

    dtype = RECORD

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer) -> None:
        self._options = options
        self._text = TextFeatures(scorer, options.embeddings)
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
        step["link"], step["reward"] = visit.link_features, visit.reward
        if len(new := visit.is_new[~visit.is_fetched].nonzero()[0]):
            self._sample_successors(link_features, outputs, new, step)
        title = [word[:30] for word in title_terms(visit.page)[:BAG_SIZE]] if visit.page else []
        return link_features, values, Transition(step, title, self._names_of(visit)).to_bytes()

    def observe(self, transition: bytes) -> None:
        version, data = untag(transition)
        step, title, names = (upgrade_transition if version == 1 else Transition.from_bytes)(data)
        link, fetch = step["link"], step[0]
        if _is_linked(link)[0]:
            self._replay.add(step, self.statistics.features(link))
        outcome = fetch["reward"], np.log1p(fetch["opened"]), np.log1p(fetch["new_links"])
        self.statistics.add(link["keys"][0], [slot("anchor word", w) for w in title], outcome)
        self._note_names(names)
        fetches = self.statistics.fetches
        if fetches % min(1 << max(fetches.bit_length() - 2, 3), 1_024) == 0:
            self._text.matches.forget()  # the scorer learns too, quickly at first

    def train(self) -> bool:
        """Take a step of learning. Values move even with frozen weights, as statistics do."""
        fetches = self.statistics.fetches
        interval = 1 if fetches <= _EAGER_FETCHES else _LATER_INTERVAL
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
        if version_of(memory) == 1:
            memory = upgrade_memory(memory)
        self.statistics.load_state(memory["statistics"])
        self._replay.load_state(memory["replay"])
        self._names = dict(memory["names"])

    def _upgrade(self, record: bytes) -> bytes:
        return upgrade_record(record)

    def _evaluate(self, link_features: LinkFeatures) -> tuple[Floats, Floats]:
        """Return each link's priority, and the network's outputs for it."""
        values = np.empty(len(link_features), np.float32)
        outputs = np.empty((len(link_features), OUTPUTS), np.float32)
        for start in range(0, len(link_features), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            features = self.statistics.features(link_features[chunk])
            outputs[chunk] = self.network.predict(features)
            values[chunk] = self._priorities(features, outputs[chunk])
        values[~_is_linked(link_features)] = _UNLINKED_VALUE
        return values, outputs

    def _priorities(self, features: Features, outputs: Floats) -> Floats:
        look_ahead = _LOOK_AHEAD_SCALE * self._options.discount * self._future(outputs)
        values = outputs[:, REWARD] + look_ahead
        # As in UCB, the bonus is a spread: the root of a rate, over how often it has been sampled.
        inverse_tries = np.exp(-2 * features.statistics.T[_KINDS])  # 1 / (tries + 1)
        untried = inverse_tries.sum(axis=0) / len(_KINDS)
        values += (
            _BONUS_SCALE * self._options.exploration * untried * np.sqrt(np.minimum(values, 1))
        )
        # A page that is surely wanted is never waste, so no hub may be worth waiting for instead.
        return np.asarray(np.minimum(values, 1) + np.log(np.maximum(values, 1)) / 16)

    def _future(self, outputs: Floats) -> Floats:
        return outputs[..., OPENED] + self._options.discount * outputs[..., BEYOND]

    def _targets(self, steps: NDArray[np.void]) -> Floats:
        """Return the TD targets. Successors are valued afresh, so new learning flows back."""
        features = self.statistics.features(steps["successors"].ravel())
        successors = self.network.predict(features).reshape(-1, SUCCESSORS, OUTPUTS)
        opened = (steps["stands_for"] * successors[..., REWARD] ** 2).sum(axis=1)
        beyond = self._future(successors).max(axis=1) * (steps["new_links"] > 0)
        return np.column_stack([steps["reward"], compressed(opened), beyond])

    def _sample_successors(
        self,
        link_features: LinkFeatures,
        outputs: Floats,
        new: NDArray[np.intp],
        step: NDArray[np.void],
    ) -> None:
        """Keep the new link that leads furthest, and a few drawn in proportion to their reward."""
        stride = -(-len(new) // _MAX_SUCCESSORS_SCORED)
        scored, outputs = link_features.take(new[::stride]), outputs[new[::stride]]
        rewards = outputs[:, REWARD].astype(float) + 1e-6
        running, draws = rewards.cumsum(), SUCCESSORS - 1
        drawn = running.searchsorted(running[-1] * (np.arange(draws) + 0.5) / draws)
        step["successors"] = scored.take([*drawn, self._future(outputs).argmax()])
        step["stands_for"][0, :draws] = stride * running[-1] / (draws * rewards[drawn])
        step["opened"], step["new_links"] = stride * (rewards**2).sum(), len(new)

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
    """Return which links have an in-link. A seed has none, so the network cannot value it."""
    return np.asarray(link_features["keys"][:, columns("page").start] > 0)
