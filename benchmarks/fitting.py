"""Fits the value network to the true returns of the practice samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.practice import Samples
from models.value.td.network import (
    ALIVE,
    ALIVE_PRIOR,
    FUTURE,
    OUTPUTS,
    REWARD,
    ValueNetwork,
    activate,
    errors_of,
)

Layers = list[np.ndarray]


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of pre-training."""

    members: int = 2
    """For each output. They are fitted apart and their logits are averaged, so side by side they
    are one hidden layer."""
    hidden: int = 32
    steps: int = 8_000
    batch: int = 256
    learning_rate: float = 0.003
    weight_decay: float = 0.3
    dropout: float = 0.2
    """The share of statistics hidden at each step, so that none is trusted alone."""


def fit(crawls: Sequence[Samples], recipe: Recipe, look_ahead: float) -> ValueNetwork:
    """Return a network fitted to the samples of some practice crawls."""
    rows, rewards, futures = (
        np.concatenate([crawl[name] for crawl in crawls if crawl], dtype=np.float32)
        for name in ("statistics", "rewards", "futures")
    )
    some = rows[:: 1 + len(rows) // 10_000]
    centre, scale = some.mean(axis=0), some.std(axis=0) + 0.1
    rows -= centre
    rows /= scale
    targets = np.column_stack([rewards, futures, np.ones_like(rewards)])
    members, random = [], np.random.default_rng(0)
    for output in [REWARD, FUTURE] * recipe.members:
        *hidden, weights, biases = _fit_member(rows, targets, recipe, output, random)
        share = np.eye(len(OUTPUTS), dtype=np.float32)[output] / recipe.members
        members.append([*hidden, weights * share, biases * share])
    firsts, hidden_biases, weights, biases = zip(*members, strict=True)
    first, biases = np.hstack(firsts) / scale[:, None], sum(biases)  # takes in the standardising
    biases[ALIVE] = ALIVE_PRIOR
    layers = [first, np.hstack(hidden_biases) - centre @ first, np.vstack(weights), biases]
    return ValueNetwork(layers, look_ahead)


def _fit_member(
    data: np.ndarray, targets: np.ndarray, recipe: Recipe, output: int, random: np.random.Generator
) -> Layers:
    inputs, chosen = data.shape[1], np.arange(len(OUTPUTS)) == output
    layers = [
        random.normal(0, 0.5 / inputs**0.5, (inputs, recipe.hidden)),
        np.zeros(recipe.hidden),
        random.normal(0, 0.1, (recipe.hidden, len(OUTPUTS))),
        np.full(len(OUTPUTS), -2),
    ]
    layers = [layer.astype(np.float32) for layer in layers]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    masks = (random.random((8_192, inputs)) > recipe.dropout) / np.float32(1 - recipe.dropout)
    for step in range(recipe.steps):
        batch = random.integers(len(data), size=recipe.batch)
        start = random.integers(len(masks) - recipe.batch)
        rows = data[batch] * masks[start : start + recipe.batch]
        hidden = np.maximum(rows @ layers[0] + layers[1], 0)
        errors = errors_of(activate(hidden @ layers[2] + layers[3]), targets[batch]) * chosen
        back = errors @ layers[2].T * (hidden > 0)
        gradients = rows.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)

        # AdamW, with a short warm-up and a linear decline.
        rate = recipe.learning_rate * min(1, step / 50) * (1 - step / recipe.steps)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            decay = recipe.weight_decay * layer if layer.ndim > 1 else 0
            layer += rate * (mean / (np.sqrt(square) + 1e-6) - decay)
    return layers
