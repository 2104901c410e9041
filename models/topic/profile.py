"""The member of `stack` that needs next to no labels, and goes on learning during the crawl.

It is a ridge regression on page vectors, solved in the dual, where each page's leave-one-out score
comes free. Those scores place the cut: not half-way between the classes, since counterexamples
are mostly random and a crawl meets near misses, but just under the bulk of the examples.

1. Missing labels are stood in for: examples by the crawl's best matches of the topic phrase,
   counterexamples by the crawl's pages that are least like the examples.
2. A first fit, in which the crawl's other pages are faint counterexamples, labels those pages.
3. A second fit learns from these soft labels too.

Every round starts again from the user's input, never from the last round's model, so errors
cannot feed on themselves.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.memory import Kind, Memory, dense_of
from models.topic.reading import Reading
from models.topic.terms import Floats
from models.topic.vector import COLUMNS

Rows = NDArray[np.intp]

_ENOUGH_EXAMPLES = 5
_ENOUGH_COUNTEREXAMPLES = 10
_ENOUGH_CRAWLED = 8
_FIRST_PENALTY, _SECOND_PENALTY = 0.2, 0.5
_FIRST_MARGIN, _SECOND_MARGIN = 0.17, 0.23
"""How far the cut lies under the typical example, as a share of the gap between the classes."""
_SPREAD_MARGIN = 0.3
"""And further under it by this many of the examples' standard deviations."""
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 0.25, 5
_BACKGROUND_WEIGHT = 3.0
"""All the crawl's pages together, in the first fit."""
_SOFT_LABEL_WEIGHT = 0.3
MARK_WEIGHT = 3.0
_STAND_IN_EXAMPLES = 0.7
_STAND_IN_COUNTEREXAMPLES = 0.2
_STAND_IN_TRUST = 0.9
_UNLIKE = 0.5
_PHRASE_CUT, _PHRASE_SLOPE = 0.22, 15.0
_SLOPE = 2.0
"""Log-odds for each standard deviation above the cut."""
_HARD = 1.5
_FLOOR = 0.6


@dataclass(frozen=True)
class Profile:
    """Linear log-odds."""

    weights: NDArray[np.float32]
    dense_weights: Floats
    bias: float
    phrase_share: float
    """How far the topic phrase decides by itself, for want of examples."""

    def log_odds(self, reading: Reading) -> float:
        columns, values = reading.vector
        learned = self.weights[columns] @ values + self.dense_weights @ dense_of(reading)
        return float(learned + self.bias + self.phrase_share * phrase_odds(reading.phrase))

    @classmethod
    def blank(cls, memory: Memory) -> Self:
        return cls(np.zeros(COLUMNS, np.float32), np.zeros(memory.dense.shape[1]), 0.0, 1.0)

    def to_state(self) -> State:
        used = np.flatnonzero(self.weights).astype(np.int32)
        return vars(self) | {"used": used, "weights": self.weights[used]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        weights = np.zeros(COLUMNS, np.float32)
        weights[state["used"]] = state["weights"]
        return cls(weights, state["dense_weights"], state["bias"], state["phrase_share"])


class _Fit(NamedTuple):
    coefficients: Floats
    bias: float
    held_out: Floats


def phrase_odds(evidence: float | Floats) -> Floats:
    return _PHRASE_SLOPE * (np.minimum(evidence, 0.6) - _PHRASE_CUT)


def learn(memory: Memory, has_phrase: bool) -> tuple[Profile, Floats]:
    """The profile, and the log-odds that each remembered page gets when it is left out."""
    positive = memory.rows(Kind.EXAMPLE, Kind.MARKED_RIGHT)
    negative = memory.rows(Kind.COUNTEREXAMPLE, Kind.MARKED_WRONG)
    crawled = memory.rows(Kind.ACCEPTED, Kind.REJECTED)
    trust, suspects = 1.0, crawled
    if has_phrase and len(positive) < _ENOUGH_EXAMPLES:
        stand_ins = _best_matches(memory, crawled)
        trust = len(positive) / _ENOUGH_EXAMPLES
        trust += (1 - trust) * _STAND_IN_TRUST * len(stand_ins) / (len(stand_ins) + 3)
        positive, crawled = np.r_[positive, stand_ins], np.setdiff1d(crawled, stand_ins)
        suspects = crawled[memory.phrase[crawled] < _PHRASE_CUT]
    if not len(positive):
        return _from_the_phrase_alone(memory, negative)
    if len(memory.rows(Kind.COUNTEREXAMPLE)) < _ENOUGH_COUNTEREXAMPLES:
        wanted = max(3, int(_STAND_IN_COUNTEREXAMPLES * len(crawled)))
        negative = np.r_[negative, _least_alike(memory, suspects, positive)[:wanted]]

    targets = np.full(len(memory.kinds), -1.0)
    weights = np.full(len(targets), min(1, _BACKGROUND_WEIGHT / max(len(crawled), 10)))
    targets[positive] = weights[positive] = weights[negative] = 1
    weights[memory.rows(Kind.MARKED_RIGHT, Kind.MARKED_WRONG)] = MARK_WEIGHT
    fit = _fit(memory, targets, weights / _FIRST_PENALTY, positive, negative, _FIRST_MARGIN)
    held_out = trust * fit.held_out + (1 - trust) * phrase_odds(memory.phrase)
    if len(crawled) >= _ENOUGH_CRAWLED:
        targets[crawled] = np.tanh(_HARD / 2 * held_out[crawled])
        weights[crawled] = _SOFT_LABEL_WEIGHT * targets[crawled] ** 2 + 1e-4
        fit = _fit(memory, targets, weights / _SECOND_PENALTY, positive, negative, _SECOND_MARGIN)
    return Profile(*memory.blend(trust * fit.coefficients), trust * fit.bias, 1 - trust), held_out


def _best_matches(memory: Memory, crawled: Rows) -> Rows:
    matching = crawled[memory.phrase[crawled] >= _PHRASE_CUT]
    if len(matching) < 3:
        return matching[:0]
    ranked = matching[np.argsort(-memory.phrase[matching], kind="stable")]
    return ranked[: max(_ENOUGH_EXAMPLES, int(_STAND_IN_EXAMPLES * len(ranked)))]


def _least_alike(memory: Memory, suspects: Rows, positive: Rows) -> Rows:
    """The pages that are clearly less like the examples than these are like each other."""
    likeness = memory.similarity[np.ix_(suspects, positive)].mean(axis=1)
    order = np.argsort(likeness, kind="stable")
    if len(positive) > 2:
        among = memory.similarity[np.ix_(positive, positive)]
        usual = (among.sum(axis=1) - among.diagonal()) / (len(positive) - 1)
        order = order[likeness[order] < usual.mean() - _UNLIKE * usual.std()]
    return suspects[order]


def _from_the_phrase_alone(memory: Memory, negative: Rows) -> tuple[Profile, Floats]:
    """Nothing is known to be right, but a page can still resemble those known to be wrong."""
    coefficients = np.zeros(len(memory.kinds))
    if len(negative):
        among = memory.similarity[np.ix_(negative, negative)] + np.eye(len(negative))
        excess = phrase_odds(memory.phrase[negative]) + _SLOPE
        coefficients[negative] = -2 * np.linalg.solve(among, excess.clip(0))
    profile = Profile(*memory.blend(coefficients), bias=0.0, phrase_share=1.0)
    return profile, phrase_odds(memory.phrase)


def _fit(
    memory: Memory, targets: Floats, weights: Floats, positive: Rows, negative: Rows, margin: float
) -> _Fit:
    """A ridge regression, shifted and scaled so that it gives log-odds."""
    # With no page to stand against the examples, the empty page does: the intercept is fixed.
    offset, intercept = (0.0, 1.0) if len(negative) > 2 else (-1.0, 0.0)
    inverse = np.linalg.inv(memory.similarity + intercept + np.diag(1 / weights))
    coefficients = inverse @ (targets - offset)
    held_out = targets - coefficients / inverse.diagonal()

    scores = held_out[positive]
    low = held_out[negative].mean() if intercept else offset
    typical = max((np.median(scores) + scores.mean()) / 2, low + _FLOOR / len(scores))
    gap = typical - low
    # Only the lower half matters to the cut, and a few examples tell little of their spread.
    squares = 2 * np.square(np.minimum(scores - typical, 0)).sum()
    squares += _USUAL_SPREAD_WEIGHT * (_USUAL_SPREAD * gap) ** 2
    spread = np.sqrt(squares / (len(scores) + _USUAL_SPREAD_WEIGHT))
    cut = typical - margin * gap - _SPREAD_MARGIN * spread
    slope = _SLOPE / spread
    bias = offset + intercept * coefficients.sum() - cut
    return _Fit(slope * coefficients, float(slope * bias), slope * (held_out - cut))
