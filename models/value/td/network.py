"""The value network: a hidden layer over link statistics, joined with sparse features."""

from importlib.resources import files
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State, unpack
from models.value.formats import FORMAT_VERSION, version_of
from models.value.policy import Floats
from models.value.td.groups import OFFSETS, SLOTS
from models.value.td.migrations import by_name, upgrade_weights
from models.value.td.statistics import STATISTICS, Features

SHIPPED_FILE = "pretrained.npz"

OUTPUTS = 3
REWARD, OPENED, BEYOND = range(OUTPUTS)
"""What the page earns, what its new links are worth, and what lies beyond the best of them.
The first is a probability; the others are `compressed` counts."""

_MAX_LOGITS = np.array([20, 3, 3], np.float32)
_MEANING_WEIGHTS = np.array([5, 3, 0], np.float32)
_SPARSE_RATE, _DENSE_RATE = 0.4, 0.02
_SHRINKAGE = 0.02
_MAX_SPARSE = 20_000


def compressed(count: NDArray[np.floating]) -> Floats:
    """Scale a count, nearly linearly, so that a hundred wanted pages far outweigh five."""
    return np.asarray(((1 + count.clip(0, 100)) ** 0.75 - 1) / 6, np.float32)


def activate(logits: Floats) -> Floats:
    outputs = np.exp(np.minimum(logits, _MAX_LOGITS))
    outputs[:, REWARD] /= 1 + outputs[:, REWARD]
    return np.asarray(outputs)


class ValueNetwork:
    """Predicts the three outputs of a link from its statistics and hashed groups."""

    def __init__(self, layers: list[Floats]) -> None:
        self.layers = [np.array(layer, np.float32) for layer in layers]
        """Input weights, hidden biases, output weights and output biases."""
        self.sparse = np.zeros((SLOTS, OUTPUTS), np.float32)

    @classmethod
    def untrained(cls, random: np.random.Generator, hidden: int = 96) -> Self:
        first = random.normal(0, 2 / len(STATISTICS) ** 0.5, (len(STATISTICS), hidden))
        biases = np.array([-2, -3, -3])
        layers = [first, np.zeros(hidden), np.zeros((hidden, OUTPUTS)), biases]
        return cls([layer.astype(np.float32) for layer in layers])

    @classmethod
    def shipped(cls) -> Self:
        network = cls.untrained(np.random.default_rng(0))
        data = files("models.value.td").joinpath(SHIPPED_FILE).read_bytes()
        network.load_state(unpack(data, "The file of shipped weights"))
        return network

    def predict(self, features: Features) -> Floats:
        return self._forward(features)[0]

    def learn(self, features: Features, targets: Floats, rate: float) -> None:
        """Take one gradient step on the sparse weights and the output layer.

        The losses are logistic and Poisson, so each output's error is its logit's gradient.
        """
        outputs, hidden = self._forward(features)
        errors = (targets - outputs).clip(-1, 1)
        slots, which, counts = np.unique(features.slots, return_inverse=True, return_counts=True)
        spread = errors.repeat(features.slots.shape[1], axis=0).T
        sums = np.column_stack([np.bincount(which.ravel(), error) for error in spread])
        # A host's slot is in every row, and must not move as many times faster than a rare word's.
        steps = sums / np.sqrt(counts)[:, None] - _SHRINKAGE * self.sparse[slots]
        self.sparse[slots] += rate * _SPARSE_RATE * steps
        self.sparse[OFFSETS] = 0  # the slots that stand for no group
        self.layers[2] += rate * _DENSE_RATE * hidden.T @ errors / len(errors)
        self.layers[3] += rate * _DENSE_RATE * errors.mean(axis=0)

    def prune(self) -> None:
        """Keep only the strongest sparse weights."""
        used = self._used_slots()
        strength = np.abs(self.sparse[used]).sum(axis=1)
        self.sparse[used[np.argsort(-strength, kind="stable")[_MAX_SPARSE:]]] = 0

    def to_state(self) -> State:
        used = self._used_slots()
        return {
            "format": FORMAT_VERSION,
            "statistics": list(STATISTICS),
            "layers": self.layers,
            "slots": used,
            "sparse": self.sparse[used],
        }

    def load_state(self, state: State) -> None:
        """Load weights by the names of their statistics. A new statistic starts at zero."""
        if version_of(state) == 1:
            state = upgrade_weights(state)
        first, *others = state["layers"]
        first = by_name(first.T, state["statistics"], STATISTICS).T
        self.layers = [np.array(layer, np.float32, order="C") for layer in (first, *others)]
        self.sparse[:] = 0
        self.sparse[state["slots"]] = state["sparse"]

    def _used_slots(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.sparse[:, REWARD]).astype(np.uint32)

    def _forward(self, features: Features) -> tuple[Floats, Floats]:
        first, hidden_biases, second, biases = self.layers
        hidden = features.statistics @ first
        hidden += hidden_biases
        np.maximum(hidden, 0, out=hidden)
        logits = hidden @ second + biases + self.sparse.take(features.slots.T, axis=0).sum(axis=0)
        return activate(logits + features.meaning[:, None] * _MEANING_WEIGHTS), hidden
