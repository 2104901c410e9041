"""The member of `stack` that needs next to no labels, and goes on learning during the crawl.

It is a ridge regression on page vectors, solved in the dual, where each page's leave-one-out score
comes free. Those scores place the cut: not half-way between the classes, since counterexamples
are mostly random and a crawl meets near misses, but just under the bulk of the examples.

A first fit, in which the crawl's pages are faint counterexamples, gives those pages soft labels.
A second fit learns from these too. Every round starts again from the user's input, not from the
last round's model, so errors cannot feed on themselves.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.labels import Labels, Rows, labels_of
from models.topic.memory import Kind, Memory
from models.topic.phrase import phrase_odds
from models.topic.reading import Reading
from models.topic.sites import Home
from models.topic.terms import Floats
from models.topic.vector import COLUMNS

_FIRST_PENALTY, _SECOND_PENALTY = 0.2, 0.5
_FIRST_MARGIN, _SECOND_MARGIN = 0.17, 0.23
"""How far the cut lies under the typical example, as a share of the gap between the classes."""
_SPREAD_MARGIN = 0.3
"""And further by so many of the examples' standard deviations."""
_MARGIN_TO_NOTHING = 0.13
"""Without counterexamples. The gap to the empty page is wider than to any real one."""
_LEEWAY, _SAMENESS = 0.33, (0.025, 0.06)
"""Examples that hardly differ come from one mould, and say little of how far the topic reaches."""
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 0.25, 5
_LEAST_GAP, _LEAST_GAP_TO_NOTHING = 0.15, 0.7
"""For one example, which scores like any page when it is left out. It shrinks with more."""
_SLOPE = 2.0
"""Log-odds for each standard deviation above the cut."""
_PHRASE_SHARE = 0.4
"""The topic phrase's part in the similarity of two pages."""
_BACKGROUND_WEIGHT = 3.0
"""All the crawl's pages together, in the first fit."""
_SOFT_LABEL_WEIGHT, _SOFT_LABEL_SLOPE = 0.4, 0.75
_ENOUGH_UNKNOWN = 8
_STAND_IN_TRUST = 0.9
_MARK_WEIGHT = 1.5


@dataclass(frozen=True)
class Profile:
    weights: NDArray[np.float32]
    embedding_weights: Floats
    home: Home
    gap: float = 0.0
    """The log-odds that a whole allowance is worth."""
    leeway: float = 0.0
    """The log-odds that any page is spared, since the examples come from one mould."""
    phrase_weight: float = 0.0
    bias: float = 0.0
    phrase_say: float = 1.0
    """How far the topic phrase decides by itself, for want of examples."""

    def log_odds(self, reading: Reading) -> float:
        columns, values = reading.vector
        learned = self.weights[columns] @ values + self.embedding_weights @ reading.embedding
        learned += self.phrase_weight * reading.phrase + self.bias
        allowance = self.gap * self.home.allowance(reading.site[None], reading.phrase)[0]
        learned += max(allowance, self.leeway)
        return float(learned + self.phrase_say * phrase_odds(reading.phrase))

    def to_state(self) -> State:
        used = np.flatnonzero(self.weights).astype(np.int32)
        return vars(self) | {"weights": [used, self.weights[used]], "home": vars(self.home)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        weights = np.zeros(COLUMNS, np.float32)
        np.put(weights, *state["weights"])
        values: State = state | {"weights": weights, "home": Home(**state["home"])}
        return cls(**values)


class _Fit(NamedTuple):
    coefficients: Floats
    bias: float
    held_out: Floats
    gap: float
    """Between the counterexamples' mean and the cut."""


def learn(memory: Memory, has_phrase: bool) -> tuple[Profile, Floats]:
    """The profile, and the log-odds that each remembered page gets when it is left out."""
    positive, negative, unknown, _, given = labels = labels_of(memory, has_phrase)
    by_phrase = phrase_odds(memory.phrase)
    if not len(positive):
        return _from_the_phrase_alone(memory, negative), by_phrase
    trust = given + (1 - given) * _STAND_IN_TRUST * len(positive) / (len(positive) + 3)
    # Stand-ins were chosen by the phrase, so they can tell nothing of its worth.
    phrase = given * _PHRASE_SHARE * memory.phrase
    similarity = memory.similarity + np.outer(phrase, memory.phrase)

    targets = np.full(len(memory.kinds), -1.0)
    sameness = _sameness(memory)
    # A heavy background would make any difference from the examples' mould count against a page.
    background = _BACKGROUND_WEIGHT * (1 - 0.95 * sameness)
    weights = np.full(len(targets), background / max(len(unknown), 10))
    targets[positive] = weights[positive] = weights[negative] = 1
    weights[memory.rows(Kind.MARKED_RIGHT, Kind.MARKED_WRONG)] = _MARK_WEIGHT
    fit = _fit(similarity, targets, weights / _FIRST_PENALTY, labels, _FIRST_MARGIN)
    home = Home.of(memory.sites, positive, negative)
    # Against counterexamples from elsewhere, much of the gap is the site's and not the topic's.
    room = _LEEWAY * sameness * (1 - home.narrowness * bool(len(memory.rows(Kind.COUNTEREXAMPLE))))
    allowance = given * fit.gap * home.allowance(memory.sites, memory.phrase)
    held_out = (
        trust * (fit.held_out + np.maximum(allowance, room * fit.gap)) + (1 - trust) * by_phrase
    )
    if len(unknown) >= _ENOUGH_UNKNOWN:
        targets[unknown] = np.tanh(_SOFT_LABEL_SLOPE * held_out[unknown])
        weights[unknown] = _SOFT_LABEL_WEIGHT * targets[unknown] ** 2 + 1e-4
        fit = _fit(similarity, targets, weights / _SECOND_PENALTY, labels, _SECOND_MARGIN)
    profile = Profile(
        *memory.blend(trust * fit.coefficients),
        home=home,
        gap=trust * given * fit.gap,
        leeway=trust * room * fit.gap,
        phrase_weight=trust * float(fit.coefficients @ phrase),
        bias=trust * fit.bias,
        phrase_say=1 - trust,
    )
    return profile, held_out


def _sameness(memory: Memory) -> float:
    """From 0 to 1: how little the examples differ in their likeness to one another."""
    right = memory.rows(Kind.EXAMPLE)
    if len(right) < 3:
        return 0.0
    among = memory.similarity[np.ix_(right, right)]
    likeness = (among.sum(axis=1) - among.diagonal()) / (len(right) - 1)
    return float(np.interp(likeness.std() / max(likeness.mean(), 1e-9), _SAMENESS, (1, 0)))


def _from_the_phrase_alone(memory: Memory, negative: Rows) -> Profile:
    """Nothing is known to be right, but pages like those that fooled the phrase are held back."""
    coefficients = np.zeros(len(memory.kinds))
    among = memory.similarity[np.ix_(negative, negative)] + _FIRST_PENALTY * np.eye(len(negative))
    excess = (phrase_odds(memory.phrase[negative]) + _SLOPE).clip(0)
    coefficients[negative] = -np.linalg.solve(among, excess)
    return Profile(*memory.blend(coefficients), Home(memory.sites[:0]))


def _fit(
    similarity: Floats, targets: Floats, weights: Floats, labels: Labels, margin: float
) -> _Fit:
    """A ridge regression, shifted and scaled so that it gives log-odds."""
    # With no pages to stand against the examples, the empty page does: it is held at -1.
    offset, intercept = (0.0, 1.0) if len(labels.negative) > 2 else (-1.0, 0.0)
    inverse = np.linalg.inv(similarity + intercept + np.diag(1 / weights))
    coefficients = inverse @ (targets - offset)
    held_out = targets - coefficients / inverse.diagonal()
    low = float(held_out[labels.negative].mean()) if intercept else offset
    if intercept:
        cut, spread = _cut(held_out[labels.typical], low, margin)
    else:
        cut, spread = _cut(held_out[labels.typical], low, _MARGIN_TO_NOTHING, _LEAST_GAP_TO_NOTHING)
    slope, bias = _SLOPE / spread, offset + intercept * coefficients.sum() - cut
    return _Fit(
        slope * coefficients, float(slope * bias), slope * (held_out - cut), slope * (cut - low)
    )


def _cut(
    scores: Floats, low: float, margin: float, least_gap: float = _LEAST_GAP
) -> tuple[float, float]:
    """The cut and the examples' spread, from their scores and the counterexamples' mean."""
    typical = max((np.median(scores) + scores.mean()) / 2, low + least_gap / len(scores))
    gap = typical - low
    # Only the lower half matters to the cut, and a few examples tell little of their spread.
    squares = 2 * np.square(np.minimum(scores - typical, 0)).sum()
    squares += _USUAL_SPREAD_WEIGHT * (_USUAL_SPREAD * gap) ** 2
    spread = float(np.sqrt(squares / (len(scores) + _USUAL_SPREAD_WEIGHT)))
    return float(typical - margin * gap - _SPREAD_MARGIN * spread), spread
