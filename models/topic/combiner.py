"""Makes one score of the members' signals: a weighted sum of log-odds."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from models.logistic import sigmoid

WEIGHTS_FILE = files("models.topic").joinpath("weights.json")

Signals = dict[str, dict[str, float]]
"""By member and by name, what was measured of a page. Weights have the same shape."""

EARLIER, BASE = "earlier", "base"
"""The members that stand for an earlier stage's score, and for what no page changes."""
KEPT = "kept"
"""An earlier score under this name has the weight 1, so that without evidence nothing changes."""


class Score(NamedTuple):
    terms: Mapping[str, float]
    """What each member adds to the log-odds."""

    @property
    def log_odds(self) -> float:
        return sum(self.terms.values())

    @property
    def probability(self) -> float:
        return float(sigmoid(self.log_odds))


class Stage(NamedTuple):
    """One fitted logistic regression."""

    weights: Signals
    offsets: dict[str, float]
    """What to add to each member's term, so that it is 0 for a page that says nothing of note."""

    def __call__(self, signals: Signals, earlier: Score | None = None) -> Score:
        """Return the score. The term for an `earlier` score is divided among that one's members."""
        terms = dict.fromkeys([*signals, BASE], 0.0)
        for member, values in signals.items():
            weights, offset = self.weights[member], self.offsets.get(member, 0.0)
            terms[member] += offset + sum([weights[n] * value for n, value in values.items()])
            terms[BASE] -= offset
        if earlier:
            scale = terms.pop(EARLIER) / (earlier.log_odds or np.inf)
            for member, term in earlier.terms.items():
                terms[member] = terms.get(member, 0.0) + scale * term
        return Score(terms)


Stages = Mapping[str, Stage]


@cache
def shipped_stages() -> Stages:
    """Return the stages that `make weights` has fitted. They hold no words."""
    return {name: Stage(**stage) for name, stage in json.loads(WEIGHTS_FILE.read_text()).items()}
