"""Fits and saves the small networks of `models.page.content`."""

import warnings
import zlib
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

FOLDS = 4
_FOLDER = Path(__file__).parents[1] / "models/page/content"

Layers = list[tuple[np.ndarray, np.ndarray]]


def folds_of(sites: list[str]) -> np.ndarray:
    """Return the fold in which each site is held out."""
    return np.array([zlib.crc32(site.encode()) % FOLDS for site in sites])


def fit(features, labels, weights, *, members: int, **settings) -> Layers:
    """Fit several networks, and return one whose outputs are the mean of their logits."""
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        networks = [
            MLPClassifier(random_state=seed, **settings).fit(features, labels, weights)
            for seed in range(members)
        ]
    first, *middle, last = zip(*(network.coefs_ for network in networks), strict=True)
    *hidden, output = zip(*(network.intercepts_ for network in networks), strict=True)
    matrices = [
        np.hstack(first),
        *(block_diag(*layer) for layer in middle),
        np.vstack(last) / members,
    ]
    biases = [*map(np.concatenate, hidden), np.mean(output, axis=0)]
    return list(zip(matrices, biases, strict=True))


def run(layers: Layers, features: np.ndarray) -> np.ndarray:
    """Return the logits for rows of features."""
    for weights, biases in layers[:-1]:
        features = np.maximum(features @ weights + biases, 0)
    return features @ layers[-1][0] + layers[-1][1]


def save(name: str, layers: Layers) -> None:
    """Replace the shipped weights of that name."""
    arrays = [array.astype(np.float16) for layer in layers for array in layer]
    np.savez_compressed(_FOLDER / f"{name}.npz", *arrays)
