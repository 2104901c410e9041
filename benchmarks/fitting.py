"""Fit the value network to practice samples, by temporal differences with replay.

The reward and what a page opens are read off the stored web. What lies beyond is bootstrapped:
its target is the network's own value of the best link that the fetch revealed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.practice import Samples
from models.value import PolicyOptions
from models.value.td.network import BEYOND, OPENED, OUTPUTS, ValueNetwork, activate, compressed


@dataclass(frozen=True)
class Recipe:
    weight_decays: tuple[float, ...] = (2.5, 0.6, 0.4, 0.4)
    """One for each member. Their logits are averaged, so side by side they are one hidden layer."""
    reward_shares: tuple[float, ...] = (0.4, 0.2, 0.2, 0.2)
    future_shares: tuple[float, ...] = (0, 1 / 3, 1 / 3, 1 / 3)
    """Rewards carry over to new tasks best from a plain network; hubs take a finer one to spot."""
    hidden: int = 32
    steps: int = 4_000
    batch: int = 256
    transitions: int = 32
    """How many of a batch are fetches, with successors."""
    learning_rate: float = 0.004
    dropout: float = 0.15
    """The share of statistics hidden at each step, so that none is trusted alone."""
    loss_weights: tuple[float, ...] = (1, 2, 2)
    discount: float = PolicyOptions.discount


def fit(crawls: Sequence[Samples], recipe: Recipe, random_seed: int = 0) -> ValueNetwork:
    data, random = _Data(crawls), np.random.default_rng(random_seed)
    members = [_fit_member(data, recipe, decay, random) for decay in recipe.weight_decays]
    firsts, hidden_biases, seconds, biases = zip(*members, strict=True)
    first = np.hstack(firsts) / data.scale[:, None]  # takes in the standardising
    hidden_bias = np.hstack(hidden_biases) - data.centre @ first
    shares = np.column_stack([recipe.reward_shares, recipe.future_shares, recipe.future_shares])
    second = np.vstack(seconds * shares[:, None])
    return ValueNetwork([first, hidden_bias, second, (biases * shares).sum(axis=0)])


class _Data:
    def __init__(self, crawls: Sequence[Samples]) -> None:
        self.statistics, outcomes, self.successors = (
            np.concatenate([crawl[name] for crawl in crawls])
            for name in ("statistics", "outcomes", "successors")
        )
        self.fetches = np.flatnonzero(
            np.concatenate([np.arange(len(c["outcomes"])) < len(c["successors"]) for c in crawls])
        )
        label, opened, new = outcomes.T
        self.has_successors = new > 0
        self.targets = np.column_stack([label, compressed(opened), 0 * label])
        some = self.statistics[:: 1 + len(label) // 10_000].astype(np.float32)
        self.centre, self.scale = some.mean(axis=0), some.std(axis=0) + 0.1

    def standard(self, statistics: np.ndarray) -> np.ndarray:
        return (statistics - self.centre) / self.scale


def _fit_member(
    data: _Data, recipe: Recipe, weight_decay: float, random: np.random.Generator
) -> list[np.ndarray]:
    inputs, fetched = len(data.centre), recipe.transitions
    layers = [
        random.normal(0, 0.5 / inputs**0.5, (inputs, recipe.hidden)),
        np.zeros(recipe.hidden),
        random.normal(0, 0.1, (recipe.hidden, OUTPUTS)),
        np.log(data.targets.mean(axis=0).clip(0.01)),
    ]
    layers = [layer.astype(np.float32) for layer in layers]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    masks = (random.random((8_192, inputs)) > recipe.dropout) / np.float32(1 - recipe.dropout)

    def forward(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.maximum(rows @ layers[0] + layers[1], 0)
        return activate(hidden @ layers[2] + layers[3]), hidden

    for step in range(recipe.steps):
        transitions = random.integers(len(data.fetches), size=fetched)
        others = random.integers(len(data.targets), size=recipe.batch - fetched)
        batch = np.concatenate([data.fetches[transitions], others])
        onward, _ = forward(data.standard(data.successors[transitions].reshape(-1, inputs)))
        futures = (onward[:, OPENED] + recipe.discount * onward[:, BEYOND]).reshape(fetched, -1)
        targets = data.targets[batch]
        targets[:fetched, BEYOND] = futures.max(axis=1) * data.has_successors[batch[:fetched]]

        start = random.integers(len(masks) - recipe.batch)
        rows = data.standard(data.statistics[batch]) * masks[start : start + recipe.batch]
        outputs, hidden = forward(rows)
        errors = (outputs - targets) * np.float32(recipe.loss_weights)
        errors[fetched:, BEYOND] = 0
        back = errors @ layers[2].T * (hidden > 0)
        gradients = rows.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)

        # AdamW, with a short warm-up and a linear decline.
        rate = recipe.learning_rate * min(1, step / 50) * (1 - step / recipe.steps)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            decay = weight_decay * layer if layer.ndim > 1 else 0
            layer -= rate * (mean / (np.sqrt(square) + 1e-6) + decay)
    return layers
