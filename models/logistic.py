"""The logistic function, and logistic regression with bounds, which scikit-learn does not offer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

BOUNDS = {1: (0, None), 0: (None, None), -1: (None, 0)}
"""The range of a slope, by its sign."""


def sigmoid(log_odds: float | NDArray[Any]) -> Floats:
    """Return probabilities. Importing SciPy for this would slow every start."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def logit(probability: float | NDArray[Any]) -> Floats:
    """Return log-odds, bounded to those of 1% and 99%."""
    return np.asarray(2 * np.arctanh(2 * np.clip(probability, 0.01, 0.99) - 1))


def fit_logistic(
    inputs: NDArray[Any],
    targets: NDArray[Any],
    *,
    shrinkage: float,
    weights: NDArray[Any] | float = 1.0,
    prior: NDArray[Any] | float = 0.0,
    signs: Sequence[int] | None = None,
    offsets: NDArray[Any] | None = None,
) -> tuple[Floats, float]:
    """Return the slopes and the intercept of a logistic regression.

    Args:
        inputs: A row for each case.
        targets: For each case, a label or a probability.
        shrinkage: How strongly the slopes of the standardised inputs are drawn to the prior.
        weights: How much each case counts.
        prior: The slopes that are expected.
        signs: For each slope, 1 if it cannot be negative, -1 if it cannot be positive, or 0.
        offsets: Each case's log-odds before its inputs. They take the intercept's place.
    """
    from scipy.optimize import minimize

    means, spread = inputs.mean(axis=0) * (offsets is None), inputs.std(axis=0)
    scales = np.where(spread > 1e-6, spread, 1)
    scaled = np.column_stack([(inputs - means) / scales, np.full(len(inputs), offsets is None)])
    centre, pull = np.append(prior * scales, 0), np.append(np.full(len(scales), shrinkage), 0)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = scaled @ slopes + (0 if offsets is None else offsets), slopes - centre
        value = (weights * (np.logaddexp(0, odds) - targets * odds)).sum() + pull @ away**2 / 2
        return value, (weights * (sigmoid(odds) - targets)) @ scaled + pull * away

    bounds = [BOUNDS[sign] for sign in [*(signs or [0] * len(scales)), 0]]
    found = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    slopes = found[:-1] / scales
    return slopes, float(found[-1] - slopes @ means)
