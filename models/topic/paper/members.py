"""Trained members as plain arrays, so that judging needs no scikit-learn and loading no pickle."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.logistic import logit
from models.topic.paper.views import Row
from models.topic.terms import Floats


@dataclass(frozen=True)
class Linear:
    """A trained logistic regression, naive Bayes or SVM."""

    weights: NDArray[np.float32]
    bias: float

    def decide(self, row: Row) -> float:
        """Return a decision value, which is positive for a page on the topic."""
        return float(self.weights[row.columns] @ row.values + self.bias)


@dataclass(frozen=True)
class Forest:
    """The nodes of all the trees in one table, so that all trees descend together."""

    roots: NDArray[np.int32]
    features: NDArray[np.int16]
    thresholds: Floats
    children: NDArray[np.int32]
    """Left and right. A leaf's children are itself."""
    probabilities: NDArray[np.float32]
    depth: int

    def probability(self, row: Row) -> float:
        values = np.zeros(row.width, np.float32)  # the precision at which the trees were grown
        values[row.columns] = row.values
        nodes = self.roots
        for _ in range(self.depth):
            goes_right = values[self.features[nodes]] > self.thresholds[nodes]
            nodes = self.children[nodes, goes_right.view(np.int8)]
        return float(self.probabilities[nodes].mean())

    def decide(self, row: Row) -> float:
        return float(logit(self.probability(row)))
