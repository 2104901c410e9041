"""Makes one score of the members' signals: a weighted sum of log-odds."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from models.logistic import Floats, sigmoid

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

    def provided(self, member: str, term: float) -> "Score":
        """Return the score with its probability multiplied by the chance that a condition is met.

        `term` is the log of that chance. Merely added, it could be outweighed by other members.
        """
        # The odds fall by more than the chance if the score was high. No member accounts for that.
        rest = float(restricted(self.log_odds, term)) - self.log_odds - term
        return Score({**self.terms, member: term, BASE: self.terms.get(BASE, 0.0) + rest})


class Stage(NamedTuple):
    """One fitted logistic regression, and the conditions that a page must meet besides."""

    weights: Signals
    offsets: dict[str, float]
    """What to add to each member's term, so that it is 0 for a page that says nothing of note."""
    conditions: Mapping[str, float] = {}
    """The members that are conditions, each with how much it lets pass before it counts in full."""

    def __call__(self, signals: Signals, earlier: Score | None = None) -> Score:
        """Return the score. The term for an `earlier` score is divided among that one's members."""
        return self.restrict(self.add_up(signals, earlier), signals)

    def restrict(self, score: Score, signals: Signals) -> Score:
        """Return the score, given the stage's conditions."""
        for member, leeway in self.conditions.items():
            if member in signals:
                evidence = self._term(member, signals[member])
                score = score.provided(member, float(log_chance(evidence, leeway)))
        return score

    def add_up(self, signals: Signals, earlier: Score | None = None) -> Score:
        """Return the score without the conditions."""
        terms = {member: 0.0 for member in [*signals, BASE] if member not in self.conditions}
        for member in [member for member in signals if member in terms]:
            offset = self.offsets.get(member, 0.0)
            terms[member] += offset + self._term(member, signals[member])
            terms[BASE] -= offset
        if earlier:
            scale = terms.pop(EARLIER) / (earlier.log_odds or np.inf)
            for member, term in earlier.terms.items():
                terms[member] = terms.get(member, 0.0) + scale * term
        return Score(terms)

    def _term(self, member: str, values: dict[str, float]) -> float:
        weights = self.weights[member]
        return sum([weights[name] * value for name, value in values.items()])


def restricted(log_odds: float | Floats, log_factor: float | Floats) -> Floats:
    """Return the log-odds of a probability that is multiplied by a factor of at most 1."""
    return np.asarray(
        log_odds + log_factor - np.log1p(-np.expm1(log_factor) * np.exp(np.minimum(log_odds, 700)))
    )


def log_chance(evidence: float | Floats, leeway: float) -> Floats:
    """Return the log of the chance that a condition is met. Without evidence against it, it is."""
    return np.asarray(np.logaddexp(0, -leeway) - np.logaddexp(0, -leeway - evidence))


Stages = Mapping[str, Stage]


@cache
def shipped_stages() -> Stages:
    """Return the stages that `make weights` has fitted. They hold no words."""
    return stages_from_json(WEIGHTS_FILE.read_text())


def stages_from_json(text: str) -> Stages:
    """Return the stages in a text of the form of weights.json."""
    return {name: Stage(**stage) for name, stage in json.loads(text).items()}
