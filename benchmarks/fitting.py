"""Fits the value network to practice samples, by temporal differences with replay.

The target of `reward` is the task's label. That of `future` is bootstrapped: it comes from the
network's own values of the links that the fetch brought to light.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.practice import Samples
from models.value import PolicyOptions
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
from models.value.td.returns import future_target

Layers = list[np.ndarray]


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of pre-training."""

    reward_decays: tuple[float, ...] = (0.5, 2.0)
    future_decays: tuple[float, ...] = (0.2,)
    """The weight decay of each member. Members are fitted apart and their logits are averaged, so
    side by side they are one hidden layer."""
    hidden: int = 32
    steps: int = 4_000
    batch: int = 256
    sweeps: int = 12
    """How often the targets of `future` are computed afresh."""
    learning_rate: float = 0.003
    dropout: float = 0.2
    """The share of statistics hidden at each step, so that none is trusted alone."""
    discount: float = PolicyOptions.discount


def fit(crawls: Sequence[Samples], recipe: Recipe, random_seed: int = 0) -> ValueNetwork:
    """Return a network fitted to the samples of some practice crawls."""
    data, random = _Data(crawls), np.random.default_rng(random_seed)
    members: list[Layers] = []
    for output, decays in ((REWARD, recipe.reward_decays), (FUTURE, recipe.future_decays)):
        if output == FUTURE:
            data.expect_rewards(_joined(members))
        for decay in decays:
            *hidden, weights, biases = _fit_member(data, recipe, output, decay, random)
            share = np.eye(len(OUTPUTS), dtype=np.float32)[output] / len(decays)
            members.append([*hidden, weights * share, biases * share])
    first, hidden_biases, weights, biases = _joined(members)
    first, biases[ALIVE] = first / data.scale[:, None], ALIVE_PRIOR  # takes in the standardising
    return ValueNetwork([first, hidden_biases - data.centre @ first, weights, biases])


class _Data:
    """The standardised samples, with their current targets."""

    def __init__(self, crawls: Sequence[Samples]) -> None:
        self.rows, self._successors, labels, self._stands_for, self._alive, self._listed = (
            np.concatenate([crawl[name] for crawl in crawls], dtype=np.float32)
            for name in ("statistics", "successors", "labels", "stands_for", "alive", "listed")
        )
        self.fetches = np.flatnonzero(
            np.concatenate([np.arange(len(c["labels"])) < len(c["stands_for"]) for c in crawls])
        )
        self.targets = np.column_stack([labels, 0 * labels, 1 + 0 * labels])
        self._outputs = np.zeros((*self._stands_for.shape, len(OUTPUTS)), np.float32)
        some = self.rows[:: 1 + len(labels) // 10_000]
        self.centre, self.scale = some.mean(axis=0), some.std(axis=0) + 0.1
        for rows in (self.rows, self._successors):
            rows -= self.centre
            rows /= self.scale

    def expect_rewards(self, layers: Layers) -> None:
        """Note the reward that a network expects of each successor."""
        self._outputs[self._stands_for > 0] = _forward(layers, self._successors)[1]
        self._outputs[self._stands_for > 0, ALIVE] = self._alive

    def bootstrap(self, layers: Layers, discount: float) -> None:
        """Set the targets of `future` from a network's futures of each fetch's successors."""
        futures = _forward(layers, self._successors)[1][:, FUTURE]
        self._outputs[self._stands_for > 0, FUTURE] = futures
        targets = future_target(self._outputs, self._stands_for, self._listed, discount)
        self.targets[self.fetches, FUTURE] = targets


def _fit_member(
    data: _Data, recipe: Recipe, output: int, weight_decay: float, random: np.random.Generator
) -> Layers:
    inputs, chosen = len(data.centre), np.arange(len(OUTPUTS)) == output
    layers = [
        random.normal(0, 0.5 / inputs**0.5, (inputs, recipe.hidden)),
        np.zeros(recipe.hidden),
        random.normal(0, 0.1, (recipe.hidden, len(OUTPUTS))),
        np.full(len(OUTPUTS), -2),
    ]
    layers = [layer.astype(np.float32) for layer in layers]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    masks = (random.random((8_192, inputs)) > recipe.dropout) / np.float32(1 - recipe.dropout)
    # Only a link that was fetched has successors.
    known = data.fetches if output == FUTURE else np.arange(len(data.rows))

    for step in range(recipe.steps):
        if output == FUTURE and step % (recipe.steps // recipe.sweeps) == 0:
            data.bootstrap(layers, recipe.discount)
        batch = known[random.integers(len(known), size=recipe.batch)]
        start = random.integers(len(masks) - recipe.batch)
        rows = data.rows[batch] * masks[start : start + recipe.batch]
        hidden, outputs = _forward(layers, rows)
        errors = errors_of(outputs, data.targets[batch]) * chosen
        back = errors @ layers[2].T * (hidden > 0)
        gradients = rows.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)

        # AdamW, with a short warm-up and a linear decline.
        rate = recipe.learning_rate * min(1, step / 50) * (1 - step / recipe.steps)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            decay = weight_decay * layer if layer.ndim > 1 else 0
            layer += rate * (mean / (np.sqrt(square) + 1e-6) - decay)
    return layers


def _forward(layers: Layers, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hidden = np.maximum(rows @ layers[0] + layers[1], 0)
    return hidden, activate(hidden @ layers[2] + layers[3])


def _joined(members: Sequence[Layers]) -> Layers:
    firsts, hidden_biases, weights, biases = zip(*members, strict=True)
    return [np.hstack(firsts), np.hstack(hidden_biases), np.vstack(weights), sum(biases)]
