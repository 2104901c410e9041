"""Runs the small neural networks that ship with the package. Each has one hidden layer."""

from functools import cache
from importlib.resources import files

import numpy as np


def logits(name: str, features: np.ndarray) -> np.ndarray:
    """Return the named network's outputs for one row of features, or for each of several."""
    hidden_weights, hidden_biases, weights, biases = _arrays(name)
    outputs: np.ndarray = (
        np.maximum(features @ hidden_weights + hidden_biases, 0) @ weights + biases
    )
    return outputs


@cache
def _arrays(name: str) -> list[np.ndarray]:
    with files("models.page.content").joinpath(f"{name}.npz").open("rb") as file:
        return [array.astype(np.float32) for array in np.load(file).values()]
