"""Sutton's TD(λ) on a network with one hidden layer, as in Tesauro's TD-Gammon.

Along an episode s₀, s₁, … each step does

    δ = r(sₜ) + γ V(sₜ₊₁) − V(sₜ)        the difference between successive predictions
    e ← γ λ e + ∇V(sₜ)                   accumulating eligibility traces
    w ← w + α δ e
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Array = NDArray[np.floating]


class TraceNetwork:
    """A network of sigmoid units, whose values lie between 0 and 1."""

    def __init__(self, parameters: Sequence[Array]) -> None:
        self.parameters = [np.array(parameter) for parameter in parameters]
        """Input weights, hidden biases, output weights and output bias."""

    @classmethod
    def random(cls, inputs: int, hidden: int, random: np.random.Generator) -> Self:
        first, second = random.normal(0, 0.02, (inputs, hidden)), random.normal(0, 0.5, hidden)
        return cls([first, np.zeros(hidden), second, np.array([-second.sum() / 2])])

    def values(self, states: Array) -> Array:
        first, hidden_bias, second, bias = self.parameters
        return np.asarray(expit(expit(states @ first + hidden_bias) @ second + bias))

    def gradient(self, state: Array) -> tuple[float, list[Array]]:
        """Return the value of one state, and its derivative by each of `parameters`."""
        first, hidden_bias, second, bias = self.parameters
        hidden = expit(state @ first + hidden_bias)
        value = expit(hidden @ second + bias)
        slope = value * (1 - value)
        back = slope * second * hidden * (1 - hidden)
        return float(value[0]), [np.outer(state, back), back, slope * hidden, slope]

    def learn(
        self,
        states: Array,
        rewards: Sequence[float],
        *,
        discount: float,
        trace_decay: float,
        learning_rate: float,
    ) -> None:
        """Learn from one episode. One that was cut short has a last state without a reward."""
        traces = [np.zeros_like(parameter) for parameter in self.parameters]
        for step, reward in enumerate(rewards):
            value, gradient = self.gradient(states[step])
            following = float(self.values(states[step + 1])[0]) if step + 1 < len(states) else 0.0
            error = reward + discount * following - value
            for parameter, trace, slope in zip(self.parameters, traces, gradient, strict=True):
                trace *= discount * trace_decay
                trace += slope
                parameter += learning_rate * error * trace
