"""The interface of whatever scores a page, and the combiner that makes one score of several."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from models.topic.features import PageFeatures
from models.topic.terms import Floats

_SHRINKAGE = 3.0


class Scorer(Protocol):
    def log_odds(self, features: PageFeatures) -> float:
        """Return the log-odds that the page is on the topic, without changing any state."""


class Combiner(NamedTuple):
    """A weighted sum of the scorers' log-odds, or one of the paper's two voting rules."""

    weights: Floats
    intercept: float = 0.0
    method: str = "stack"

    def __call__(self, log_odds: Floats) -> Floats:
        """Return the probability for each row of `log_odds`, which has a column per scorer."""
        if self.method == "stack":
            return sigmoid(self.log_odds(log_odds))
        votes = log_odds >= 0 if self.method in ("M1", "M2") else sigmoid(log_odds)
        return np.asarray(votes @ self.weights)  # equations 9 and 10

    def log_odds(self, log_odds: Floats) -> Floats:
        """Return the weighted sum."""
        return np.asarray(log_odds @ self.weights + self.intercept)


def sigmoid(log_odds: float | Floats) -> Floats:
    """Return probabilities. Importing SciPy for this would slow every start."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def logit(probability: Floats | float) -> Floats:
    """Return log-odds, bounded to those of 1% and 99%."""
    return np.asarray(2 * np.arctanh(2 * np.clip(probability, 0.01, 0.99) - 1))


def platt(decisions: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the slope and intercept that turn one member's decisions into log-odds."""
    slopes, intercept = _regress(decisions[:, None], labels, np.zeros(1), shrinkage=0.01)
    return float(slopes[0]), intercept


def stack(log_odds: Floats, labels: NDArray[np.bool_]) -> Combiner:
    """Fit a combiner on held-out log-odds, such that 0.5 is the threshold with the best F1.

    The weights are never negative and are drawn towards an even vote, so that a few dozen pages
    cannot mislead them far.
    """
    even = np.full(log_odds.shape[1], 1 / log_odds.shape[1])
    weights, intercept = _regress(log_odds, labels, even, _SHRINKAGE)
    # With calibrated probabilities, F1 peaks where the threshold is half that peak.
    predicted = sigmoid(log_odds @ weights + intercept) >= 0.5
    threshold = max((predicted & labels).sum() / (predicted.sum() + labels.sum()), 0.25)
    return Combiner(weights, intercept - float(logit(threshold)))


def _regress(
    inputs: Floats, labels: NDArray[np.bool_], prior: Floats, shrinkage: float
) -> tuple[Floats, float]:
    """Fit a logistic regression with non-negative slopes, which scikit-learn does not offer."""
    from scipy.optimize import minimize

    scales = inputs.std(axis=0).clip(1e-9)
    scaled = np.column_stack([inputs / scales, np.ones(len(inputs))])
    centre, pull = np.append(prior * scales, 0), np.append(np.full(len(prior), shrinkage), 0)
    # Platt's targets, which keep the slopes finite when the classes separate.
    targets = np.where(labels, 1 - 1 / (labels.sum() + 2), 1 / ((~labels).sum() + 2))

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = scaled @ weights, weights - centre
        value = np.logaddexp(0, odds).sum() - targets @ odds + pull @ away**2 / 2
        return value, (sigmoid(odds) - targets) @ scaled + pull * away

    bounds = [(0, None)] * len(prior) + [(None, None)]
    found = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[:-1] / scales, float(found[-1])
