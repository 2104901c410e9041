"""Chooses the stored pages that serve as examples and as counterexamples.

Where the user gave too few, crawled pages get pseudo-labels: positive for the best matches of the
topic phrase, negative for the pages that are least like the examples.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.topic.memory import Kind, Memory
from models.topic.phrase import PHRASE_THRESHOLD

Rows = NDArray[np.intp]

_ENOUGH_EXAMPLES = 5
_ENOUGH_COUNTEREXAMPLES = 10
_FEWEST_PSEUDO_LABELS = 3
_NEARLY_AS_GOOD, _BEST = 0.5, 10
"""A pseudo-labelled example matches the phrase at least half as well as the ten best matches."""
_LEAST_ALIKE = 0.2
"""The share of the crawl that may get negative pseudo-labels."""
_UNLIKE = 0.72
"""Their likeness to the examples is at most this share of the examples' to each other."""


class Labels(NamedTuple):
    positive: Rows
    negative: Rows
    unknown: Rows
    typical: Rows
    """The positive pages that place the threshold. Corrections are too hard a sample."""
    given: float
    """From 0 if the examples are all pseudo-labelled, to 1 if the user's are enough."""


def labels_of(memory: Memory, has_phrase: bool) -> Labels:
    positive = memory.rows(Kind.EXAMPLE, Kind.CORRECTED_RIGHT)
    negative = memory.rows(Kind.COUNTEREXAMPLE, Kind.CORRECTED_WRONG)
    unknown = suspects = memory.rows(Kind.ACCEPTED, Kind.REJECTED)
    # Corrections are the hard cases, and cannot replace the pseudo-labels.
    given = min(len(memory.rows(Kind.EXAMPLE)) / _ENOUGH_EXAMPLES, 1) if has_phrase else 1
    if given < 1:
        positive = np.r_[positive, _best_matches(memory, unknown)]
        unknown = np.setdiff1d(unknown, positive)
        suspects = unknown[memory.phrase[unknown] < PHRASE_THRESHOLD]
    if len(positive) and len(memory.rows(Kind.COUNTEREXAMPLE)) < _ENOUGH_COUNTEREXAMPLES:
        wanted = max(_FEWEST_PSEUDO_LABELS, int(_LEAST_ALIKE * len(unknown)))
        negative = np.r_[negative, _least_alike(memory, suspects, positive)[:wanted]]
    examples = memory.rows(Kind.EXAMPLE)
    typical = examples if len(examples) >= _ENOUGH_EXAMPLES else positive
    return Labels(positive, negative, unknown, typical, given)


def _best_matches(memory: Memory, rows: Rows) -> Rows:
    evidence = memory.phrase[rows]
    if (evidence >= PHRASE_THRESHOLD).sum() < _FEWEST_PSEUDO_LABELS:
        return rows[:0]
    best = np.sort(evidence)[-_BEST:].mean()
    return rows[evidence >= max(PHRASE_THRESHOLD, _NEARLY_AS_GOOD * best)]


def _least_alike(memory: Memory, rows: Rows, positive: Rows) -> Rows:
    likeness = memory.similarity[np.ix_(rows, positive)].mean(axis=1)
    order = np.argsort(likeness, kind="stable")
    if len(positive) > 2:  # or a crawl that is all on the topic would reject a part of itself
        among = memory.similarity[np.ix_(positive, positive)]
        usual = (among.sum(axis=1) - among.diagonal()) / (len(positive) - 1)
        order = order[likeness[order] < _UNLIKE * usual.mean()]
    return rows[order]
