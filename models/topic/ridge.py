"""Linear scorers on a page's words and embedding, fitted in the dual on the sample of pages.

In the dual each page's leave-one-out score comes free, so no page is scored by a model that has
seen its label.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.combiner import sigmoid
from models.topic.features import PageFeatures
from models.topic.sample import Rows, Sample
from models.topic.terms import Floats
from models.topic.vector import COLUMNS

_SITE_EFFECT = 0.3
"""The similarity that sharing a host adds in training. What it explains is no part of a score."""
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class LinearScorer:
    """A weighted sum of a page's features, calibrated for each topic."""

    weights: NDArray[np.float32]
    embedding_weights: Floats
    scaling: Floats
    """For each topic: the slope, the intercept, and the least and greatest log-odds."""

    def log_odds(self, features: PageFeatures) -> float:
        columns, values = features.vector
        total = self.weights[columns] @ values + self.embedding_weights @ features.embedding
        slope, intercept, least, greatest = self.scaling[features.topic].tolist()
        return float(min(max(slope * total + intercept, least), greatest))

    def log_odds_of(self, sample: Sample, rows: Rows) -> Floats:
        """Return the log-odds of some pages of a sample."""
        words = np.einsum("ij,ij->i", self.weights[sample.columns[rows]], sample.values[rows])
        totals = words + sample.embeddings[rows] @ self.embedding_weights
        return self.calibrate(totals, sample.topics[rows])

    def calibrate(self, totals: Floats, topics: NDArray[np.int64]) -> Floats:
        """Return the log-odds of several pages, given their weighted sums."""
        slope, intercept, least, greatest = self.scaling[topics].T
        return np.asarray(np.clip(slope * totals + intercept, least, greatest))

    def to_state(self) -> State:
        used = np.flatnonzero(self.weights).astype(np.int32)
        return vars(self) | {"weights": [used, self.weights[used]]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        weights = np.zeros(COLUMNS, np.float32)
        np.put(weights, *state["weights"])
        return cls(weights, state["embedding_weights"], state["scaling"])


def ridge(sample: Sample, rows: Rows, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """Fit a ridge regression on some rows of the sample. The empty page scores 0.

    Returns:
        The dual coefficient and the held-out prediction of every row of the sample.
    """
    similarity, hosts = sample.similarity[np.ix_(rows, rows)], sample.hosts[rows]
    same_host = (hosts[:, None] == hosts) & (hosts > 0)
    inverse = np.linalg.inv(similarity + _SITE_EFFECT * same_host + np.diag(penalties))
    coefficients = np.zeros(len(sample.keys))
    coefficients[rows] = inverse @ targets
    held_out = sample.similarity @ coefficients
    held_out[rows] -= (similarity * inverse).sum(axis=1) * coefficients[rows] / inverse.diagonal()
    return coefficients, held_out


def logistic(kernel: Floats, offsets: Floats, targets: Floats, weights: Floats) -> Floats:
    """Return the dual coefficients of a logistic regression that adds to the given log-odds."""
    coefficients, size = np.zeros(len(targets)), np.inf

    def loss(candidate: Floats) -> float:
        added = kernel @ candidate
        errors = np.logaddexp(0, offsets + added) - targets * (offsets + added)
        return float(weights @ errors + candidate @ added / 2)

    for _ in range(_NEWTON_STEPS):
        fitted = sigmoid(offsets + kernel @ coefficients)
        curvature = weights * fitted * (1 - fitted)
        slope = weights * (targets - fitted) - coefficients
        step = np.linalg.solve(np.eye(len(targets)) + curvature[:, None] * kernel, slope)
        size = min((1.0, 0.5, 0.2, 0.05, 0.01), key=lambda s: loss(coefficients + s * step))
        coefficients = coefficients + size * step
        if np.abs(step).max() < 1e-3:
            break
    return coefficients
