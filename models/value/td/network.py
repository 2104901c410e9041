"""The value network: a hidden layer over link statistics, joined with sparse features."""

from importlib.resources import files
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.migrations.policy import FORMAT_VERSION
from models.migrations.td import upgrade_weights
from models.storage import State, unpack
from models.value.policy import Floats
from models.value.td.groups import COLUMNS, OFFSETS, SLOTS
from models.value.td.statistics import STATISTICS, Features

SHIPPED_FILE = "pretrained.npz"

OUTPUTS = ("reward", "future", "alive")
"""What the page earns, what its links lead to, and whether there is a page at all."""
REWARD, FUTURE, ALIVE = range(len(OUTPUTS))

ALIVE_PRIOR = 3.0
"""The log-odds that a link gives a page. Only the crawl itself teaches which links are dead."""

_MAX_LOGITS = np.array([20, 3, 20], np.float32)
# A dead link says nothing about its words, so `alive` reads only where a link stands and leads.
_ALIVE_GROUPS = ("host", "folder", "shape", "page", "block", "path", "reach")
_SPARSE_RATES = np.array([[0.15, 0.3, 4 * (name in _ALIVE_GROUPS)] for name in COLUMNS], np.float32)
_DENSE_RATES = np.array([0.005, 0.01, 0], np.float32)
_SHRINKAGE = np.array([0.008, 0.008, 0.008], np.float32)
_MAX_SPARSE = 20_000


def activate(logits: Floats) -> Floats:
    """Return the outputs for some logits: `future` is positive, and the others probabilities."""
    outputs = np.exp(np.minimum(logits, _MAX_LOGITS))
    outputs[:, REWARD::ALIVE] /= 1 + outputs[:, REWARD::ALIVE]
    return np.asarray(outputs)


def errors_of(outputs: Floats, targets: Floats) -> Floats:
    """Return the downhill gradient of each logit, under logistic and Poisson losses.

    A dead link teaches only `alive`. Large futures count for less, as their priority is the same.
    """
    errors = targets - outputs
    errors[:, FUTURE] /= 1 + outputs[:, FUTURE]
    errors[:, :ALIVE] *= targets[:, ALIVE:]
    return errors


class ValueNetwork:
    """Predicts the outputs of a link from its statistics and hashed groups."""

    def __init__(self, layers: list[Floats], look_ahead: float = 1.0) -> None:
        self.layers = [np.array(layer, np.float32, order="C") for layer in layers]
        """Input weights, hidden biases, output weights and output biases."""
        self.look_ahead = look_ahead
        """The weight of the future in a priority, before the discount."""
        self.sparse = np.zeros((SLOTS, len(OUTPUTS)), np.float32)

    @classmethod
    def untrained(cls, random: np.random.Generator, hidden: int = 96) -> Self:
        """Return a network that searches best-first, until it has learned better."""
        first = random.normal(0, 2 / len(STATISTICS) ** 0.5, (len(STATISTICS), hidden))
        second, biases = np.zeros((hidden, len(OUTPUTS))), np.array([-4, -3, ALIVE_PRIOR])
        first[:, 0], second[0, REWARD] = np.array(STATISTICS) == "place: prior", 8
        layers = [first, np.zeros(hidden), second, biases]
        return cls([layer.astype(np.float32) for layer in layers])

    @classmethod
    def shipped(cls) -> Self:
        """Return the network that `benchmarks.pretrain` trained."""
        network = cls([])
        data = files("models.value.td").joinpath(SHIPPED_FILE).read_bytes()
        network.load_state(unpack(data, "The file of shipped weights"))
        return network

    def predict(self, features: Features) -> Floats:
        """Return a row of `OUTPUTS` for each link."""
        return self._forward(features)[0]

    def learn(self, features: Features, targets: Floats, rate: float) -> None:
        """Take one gradient step on the sparse weights and the output layer."""
        outputs, hidden = self._forward(features)
        errors = errors_of(outputs, targets).clip(-1, 2)
        slots, which, counts = np.unique(features.slots, return_inverse=True, return_counts=True)
        spread = (errors[:, None] * _SPARSE_RATES).reshape(-1, len(OUTPUTS)).T
        sums = np.column_stack([np.bincount(which.ravel(), error) for error in spread])
        # A host's slot is in every row, and must not move as many times faster than a rare word's.
        steps = sums / np.sqrt(counts)[:, None] - _SHRINKAGE * self.sparse[slots]
        self.sparse[slots] += rate * steps
        self.sparse[OFFSETS] = 0  # the slots that stand for no group
        self.layers[2] += rate * _DENSE_RATES * (hidden.T @ errors) / len(errors)
        self.layers[3] += rate * _DENSE_RATES * errors.mean(axis=0)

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
            "look_ahead": self.look_ahead,
            "slots": used,
            "sparse": self.sparse[used],
        }

    def load_state(self, state: State) -> None:
        """Load weights by the names of their statistics. A new statistic starts at zero."""
        state = upgrade_weights(state, self.to_state())
        self.look_ahead = state["look_ahead"]
        self.layers = [np.array(layer, np.float32, order="C") for layer in state["layers"]]
        self.sparse[:] = 0
        self.sparse[state["slots"]] = state["sparse"]

    def _used_slots(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.sparse[:, REWARD] + self.sparse[:, ALIVE]).astype(np.uint32)

    def _forward(self, features: Features) -> tuple[Floats, Floats]:
        first, hidden_biases, second, biases = self.layers
        hidden = features.statistics @ first
        hidden += hidden_biases
        np.maximum(hidden, 0, out=hidden)
        sparse = self.sparse.take(features.slots.T, axis=0).sum(axis=0)
        return activate(hidden @ second + biases + sparse), hidden
