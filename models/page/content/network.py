"""Runs the small neural networks that ship with the package."""

from functools import cache
from importlib.resources import files

import numpy as np


@cache
def _layers(name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    with files("models.page.content").joinpath(f"{name}.npz").open("rb") as file:
        arrays = [array.astype(np.float32) for array in np.load(file).values()]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def logits(name: str, features: np.ndarray) -> np.ndarray:
    """Return the named network's outputs for one row of features, or for each of several."""
    *hidden, (weights, biases) = _layers(name)
    for hidden_weights, hidden_biases in hidden:
        features = np.maximum(features @ hidden_weights + hidden_biases, 0)
    outputs: np.ndarray = features @ weights + biases
    return outputs
