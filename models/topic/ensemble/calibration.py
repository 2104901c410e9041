"""From members' held-out decisions to probabilities."""

import numpy as np
from numpy.typing import NDArray

from models.topic.odds import sigmoid
from models.topic.terms import Floats

_SHRINKAGE = 3.0


def platt(decisions: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    """The slope and intercept that turn one member's decisions into log-odds."""
    slopes, intercept = _regress(decisions[:, None], labels, np.zeros(1), shrinkage=0.01)
    return float(slopes[0]), intercept


def stack(log_odds: Floats, labels: NDArray[np.bool_]) -> tuple[Floats, float]:
    """A weight for each column, and an intercept that puts the cut with the best F1 at 0.

    The weights are never negative and are drawn towards an even vote, so that a few dozen pages
    cannot mislead them far.
    """
    even = np.full(log_odds.shape[1], 1 / log_odds.shape[1])
    weights, intercept = _regress(log_odds, labels, even, _SHRINKAGE)
    # With calibrated probabilities, F1 peaks where the cut is half that peak.
    said = sigmoid(log_odds @ weights + intercept) >= 0.5
    cut = max((said & labels).sum() / (said.sum() + labels.sum()), 0.25)
    return weights, intercept - float(np.log(cut / (1 - cut)))


def _regress(
    inputs: Floats, labels: NDArray[np.bool_], prior: Floats, shrinkage: float
) -> tuple[Floats, float]:
    """Logistic regression with non-negative slopes, which scikit-learn does not offer."""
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
