"""Trains and saves the small networks of `models.page.content`.

With only some 1,500 labelled pages, dropping inputs at random is what makes a network carry over
to new sites. scikit-learn's networks have neither that nor soft labels, hence this trainer.
"""

import zlib
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

FOLDS = 4
_FOLDER = Path(__file__).parents[1] / "models/page/content"
_BATCH = 256
_LEARNING_RATE = 0.004

Network = list[np.ndarray]
"""The weights and biases of the hidden layer, and those of the output layer."""


def folds_of(sites: list[str]) -> np.ndarray:
    """Return the fold in which each site is held out."""
    return np.array([zlib.crc32(site.encode()) % FOLDS for site in sites])


def fit(
    features: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    hidden: int,
    steps: int,
    dropout: float,
    decay: float,
) -> Network:
    """Fit a network with one hidden layer by AdamW, drawing rows in proportion to their weights.

    `targets` has one column for a yes or no, or a column for each class.
    """
    random = np.random.default_rng(0)
    batches = random.choice(len(weights), (steps, _BATCH), p=weights / weights.sum())
    sample = features[batches[:40].ravel()].astype(np.float32)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.15
    masks = ((random.random(sample.shape) > dropout) / (1 - dropout) / scale).astype(np.float32)
    network = []
    for shape in ((features.shape[1], hidden), (hidden, targets.shape[1])):
        start = random.standard_normal(shape, np.float32) * shape[0] ** -0.5
        network += [start, np.zeros(shape[1], np.float32)]
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in network]
    for step, batch in enumerate(batches):
        offset = random.integers(len(masks) - _BATCH)
        inputs = (features[batch].astype(np.float32) - mean) * masks[offset : offset + _BATCH]
        gradients = _gradients(network, inputs, targets[batch].astype(np.float32))
        rate = _LEARNING_RATE * min(step / 50, 1 - step / steps)
        for array, gradient, (first, second) in zip(network, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            array -= rate * (first / (np.sqrt(second) + 1e-6) + decay * array)
    network[0] /= scale[:, None]
    network[1] -= mean @ network[0]
    return network


def run(network: Network, features: np.ndarray) -> np.ndarray:
    """Return the logits for rows of features."""
    return np.maximum(features @ network[0] + network[1], 0) @ network[2] + network[3]


def save(name: str, network: Network) -> None:
    """Replace the shipped weights of that name."""
    np.savez_compressed(_FOLDER / f"{name}.npz", *(array.astype(np.float16) for array in network))


def _gradients(network: Network, inputs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    hidden = np.maximum(inputs @ network[0] + network[1], 0)
    logits = hidden @ network[2] + network[3]
    errors = ((expit(logits) if targets.shape[1] == 1 else softmax(logits, 1)) - targets) / _BATCH
    back = (errors @ network[2].T) * (hidden > 0)
    return [inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
