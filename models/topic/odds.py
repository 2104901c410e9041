"""Between probabilities and log-odds, without the cost of importing SciPy."""

import numpy as np

from models.topic.terms import Floats


def sigmoid(log_odds: float | Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def logit(probability: float | Floats, least: float = 0.01) -> Floats:
    bounded = np.clip(probability, least, 1 - least)
    return np.asarray(np.log(bounded / (1 - bounded)))
