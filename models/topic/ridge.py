"""The ridge classifier, which needs few labels and goes on learning during the crawl.

It is solved in the dual, where each page's leave-one-out score comes free. Those scores place the
threshold just under most examples, because counterexamples are mostly random pages and a crawl
meets near misses.

A first fit, with the crawl's pages as faint counterexamples, gives those pages pseudo-labels. A
second fit learns from these too. Every round starts from the user's input, so errors do not grow.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.storage import State
from models.topic.features import PageFeatures
from models.topic.labels import Labels, Rows, labels_of
from models.topic.memory import Kind, Memory
from models.topic.phrase import phrase_odds
from models.topic.sites import ExampleSites
from models.topic.terms import Floats
from models.topic.vector import COLUMNS

_FIRST_PENALTY, _SECOND_PENALTY = 0.2, 0.5
_FIRST_MARGIN, _SECOND_MARGIN = 0.17, 0.23
"""How far the threshold lies under the typical example, as a share of the classes' gap."""
_SPREAD_MARGIN = 0.3
"""A further margin, in standard deviations of the examples' scores."""
_MARGIN_TO_NOTHING = 0.13
"""The margin without counterexamples, where the gap is measured to the empty page."""
_LEEWAY, _HOMOGENEOUS = 0.33, (0.025, 0.06)
"""Examples from one template say little of how far the topic reaches, so pages get leeway."""
_USUAL_SPREAD, _USUAL_SPREAD_WEIGHT = 0.25, 5
_LEAST_GAP, _LEAST_GAP_TO_NOTHING = 0.15, 0.7
"""The smallest gap between the classes, to be divided by the number of examples."""
_SLOPE = 2.0
"""Log-odds for each standard deviation above the threshold."""
_PHRASE_SHARE = 0.4
"""The topic phrase's part in the similarity of two pages."""
_BACKGROUND_WEIGHT = 3.0
"""The total weight of the crawl's pages in the first fit."""
_SOFT_LABEL_WEIGHT, _SOFT_LABEL_SLOPE = 0.4, 0.75
_ENOUGH_UNKNOWN = 8
_PSEUDO_LABEL_TRUST = 0.9
_CORRECTION_WEIGHT = 1.5


@dataclass(frozen=True)
class Ridge:
    weights: NDArray[np.float32]
    embedding_weights: Floats
    sites: ExampleSites
    gap: float = 0.0
    """The log-odds that a whole allowance is worth."""
    leeway: float = 0.0
    phrase_weight: float = 0.0
    bias: float = 0.0
    phrase_share: float = 1.0
    """How far the topic phrase decides by itself, for want of examples."""

    def log_odds(self, features: PageFeatures) -> float:
        columns, values = features.vector
        learned = self.weights[columns] @ values + self.embedding_weights @ features.embedding
        learned += self.phrase_weight * features.phrase + self.bias
        allowance = self.gap * self.sites.allowance(features.site[None], features.phrase)[0]
        learned += max(allowance, self.leeway)
        return float(learned + self.phrase_share * phrase_odds(features.phrase))

    def to_state(self) -> State:
        used = np.flatnonzero(self.weights).astype(np.int32)
        return vars(self) | {"weights": [used, self.weights[used]], "sites": vars(self.sites)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        weights = np.zeros(COLUMNS, np.float32)
        np.put(weights, *state["weights"])
        values: State = state | {"weights": weights, "sites": ExampleSites(**state["sites"])}
        return cls(**values)


class _Fit(NamedTuple):
    coefficients: Floats
    bias: float
    held_out: Floats
    gap: float
    """The log-odds between the counterexamples' mean and the threshold."""


def learn(memory: Memory, has_phrase: bool) -> tuple[Ridge, Floats]:
    """Return the classifier, and each stored page's leave-one-out log-odds."""
    positive, negative, unknown, _, given = labels = labels_of(memory, has_phrase)
    by_phrase = phrase_odds(memory.phrase)
    if not len(positive):
        return _from_the_phrase_alone(memory, negative), by_phrase
    trust = given + (1 - given) * _PSEUDO_LABEL_TRUST * len(positive) / (len(positive) + 3)
    # Pseudo-labels were chosen by the phrase, so they can tell nothing of its worth.
    phrase = given * _PHRASE_SHARE * memory.phrase
    similarity = memory.similarity + np.outer(phrase, memory.phrase)

    targets = np.full(len(memory.kinds), -1.0)
    alike = _homogeneity(memory)
    weights = np.full(len(targets), _BACKGROUND_WEIGHT * (1 - 0.95 * alike) / max(len(unknown), 10))
    targets[positive] = weights[positive] = weights[negative] = 1
    weights[memory.rows(Kind.CORRECTED_RIGHT, Kind.CORRECTED_WRONG)] = _CORRECTION_WEIGHT
    fit = _fit(similarity, targets, weights / _FIRST_PENALTY, labels, _FIRST_MARGIN)
    sites = ExampleSites.of(memory.sites, positive, negative)
    room = _LEEWAY * alike * (1 - sites.narrowness * (Kind.COUNTEREXAMPLE in memory.kinds))
    allowance = fit.gap * np.maximum(given * sites.allowance(memory.sites, memory.phrase), room)
    held_out = trust * (fit.held_out + allowance) + (1 - trust) * by_phrase
    if len(unknown) >= _ENOUGH_UNKNOWN:
        targets[unknown] = np.tanh(_SOFT_LABEL_SLOPE * held_out[unknown])
        weights[unknown] = _SOFT_LABEL_WEIGHT * targets[unknown] ** 2 + 1e-4
        fit = _fit(similarity, targets, weights / _SECOND_PENALTY, labels, _SECOND_MARGIN)
    ridge = Ridge(
        *memory.blend(trust * fit.coefficients),
        sites=sites,
        gap=trust * given * fit.gap,
        leeway=trust * room * fit.gap,
        phrase_weight=trust * float(fit.coefficients @ phrase),
        bias=trust * fit.bias,
        phrase_share=1 - trust,
    )
    return ridge, held_out


def _homogeneity(memory: Memory) -> float:
    """Return, from 0 to 1, how little the examples differ in their likeness to one another."""
    if len(right := memory.rows(Kind.EXAMPLE)) < 3:
        return 0.0
    among = memory.similarity[np.ix_(right, right)]
    likeness = among.sum(axis=1) - among.diagonal()
    return float(np.interp(likeness.std() / max(likeness.mean(), 1e-9), _HOMOGENEOUS, (1, 0)))


def _from_the_phrase_alone(memory: Memory, negative: Rows) -> Ridge:
    """Return a classifier that only holds back pages like the counterexamples."""
    coefficients = np.zeros(len(memory.kinds))
    among = memory.similarity[np.ix_(negative, negative)] + _FIRST_PENALTY * np.eye(len(negative))
    excess = (phrase_odds(memory.phrase[negative]) + _SLOPE).clip(0)
    coefficients[negative] = -np.linalg.solve(among, excess)
    return Ridge(*memory.blend(coefficients), ExampleSites(memory.sites[:0]))


def _fit(
    similarity: Floats, targets: Floats, weights: Floats, labels: Labels, margin: float
) -> _Fit:
    """Fit a ridge regression, shifted and scaled so that it gives log-odds."""
    # With no pages to stand against the examples, the empty page does: it is held at -1.
    offset, intercept = (0.0, 1.0) if len(labels.negative) > 2 else (-1.0, 0.0)
    inverse = np.linalg.inv(similarity + intercept + np.diag(1 / weights))
    coefficients = inverse @ (targets - offset)
    held_out = targets - coefficients / inverse.diagonal()
    low = float(held_out[labels.negative].mean()) if intercept else offset
    limits = (margin, _LEAST_GAP) if intercept else (_MARGIN_TO_NOTHING, _LEAST_GAP_TO_NOTHING)
    threshold, spread = _threshold(held_out[labels.typical], low, *limits)
    slope, bias = _SLOPE / spread, offset + intercept * coefficients.sum() - threshold
    held_out, gap = slope * (held_out - threshold), slope * (threshold - low)
    return _Fit(slope * coefficients, float(slope * bias), held_out, gap)


def _threshold(scores: Floats, low: float, margin: float, least_gap: float) -> tuple[float, float]:
    """Return the threshold and the examples' spread. `low` is the counterexamples' mean."""
    typical = max((np.median(scores) + scores.mean()) / 2, low + least_gap / len(scores))
    gap = typical - low
    # Only the lower half matters to the threshold, and a few examples tell little of their spread.
    squares = 2 * np.square(np.minimum(scores - typical, 0)).sum()
    squares += _USUAL_SPREAD_WEIGHT * (_USUAL_SPREAD * gap) ** 2
    spread = float(np.sqrt(squares / (len(scores) + _USUAL_SPREAD_WEIGHT)))
    return float(typical - margin * gap - _SPREAD_MARGIN * spread), spread
