"""Fits a logistic regression together with a condition, whose chance multiplies its probability."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from models.logistic import BOUNDS
from models.topic.combiner import log_chance

_LEEWAY = 3.0  # where the search starts
_HOPELESS = -7.0  # log-odds under which an unwanted case hardly moves a weight
_LOOSER = 0.3  # the condition's share of the shrinkage, since few cases have its signals


def fit_with_condition(
    inputs: np.ndarray,
    labels: np.ndarray,
    is_condition: np.ndarray,
    start: tuple[np.ndarray, float],
    *,
    shrinkage: float,
    weights: np.ndarray,
    signs: Sequence[int],
    offsets: np.ndarray | None,
) -> tuple[np.ndarray, float, float]:
    """Return the slopes, the intercept, and the condition's leeway.

    `is_condition` tells the condition's columns. `start` is what `fit_logistic` gave for the other
    arguments.
    """
    has_intercept, scales = offsets is None, inputs.std(axis=0).clip(1e-3)
    offsets = np.zeros(len(labels)) if has_intercept else offsets
    rows = labels | (inputs @ start[0] + start[1] + offsets > _HOPELESS)
    means = inputs[rows].mean(axis=0) * ~is_condition * has_intercept
    scaled, labels = (inputs[rows].astype(float) - means) / scales, labels[rows]
    weights, offsets = weights[rows], offsets[rows]
    pull = np.append(shrinkage * np.where(is_condition, _LOOSER, 1), [0, 0])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, (intercept, leeway) = values[:-2], values[-2:]
        log_odds = scaled @ (slopes * ~is_condition) + intercept * has_intercept + offsets
        evidence = scaled @ (slopes * is_condition)
        log_yes = (log_expit(log_odds) + log_chance(evidence, leeway)).clip(max=-1e-9)
        no = -np.expm1(log_yes)
        errors = weights * np.where(labels, -1, (1 - no) / no)
        by_sum, by_condition = errors * expit(-log_odds), errors * expit(-leeway - evidence)
        gradient = [
            *np.where(is_condition, by_condition @ scaled, by_sum @ scaled),
            by_sum.sum() * has_intercept,
            by_condition.sum() - errors.sum() * expit(-leeway),
        ]
        value = pull @ values**2 / 2 - weights @ np.where(labels, log_yes, np.log(no))
        return value, gradient + pull * values

    first = np.append(start[0] * scales, [start[1] + start[0] @ means, _LEEWAY])
    bounds = [BOUNDS[sign] for sign in [*signs, 0, 1]]
    found = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    slopes = found[:-2] / scales
    return slopes, float(found[-2] - slopes @ means) * has_intercept, float(found[-1])
