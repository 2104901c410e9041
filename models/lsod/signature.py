"""The words that whole objects tend to contain.

A lens's table has lines like a camera's ("Weight 400 g"), but it lacks most of what every camera's
table mentions. A word weighs more the more of the example objects contain it, each site counting
alike, and less if it is as common outside them. An object's coverage is the weight of its distinct
words, and the examples set the threshold for it.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, field

from models.lsod.examples import Example, ordinary_lines, sites
from models.lsod.reader import TYPES, Indices, Reader
from models.lsod.steps import Steps, batches
from models.lsod.weighted import Floats

_MIN_OBJECTS = 3
_MAX_FOLDS = 10
_LOW_QUANTILE = 0.1
_THRESHOLD = 0.65  # of the coverage that a poor new object is expected to reach
_VARIED_SITES = 4
_SMALL_OBJECT = 5  # lines


class Signature(Struct, dict=True):
    """The weight of each word, and the coverage that an object needs."""

    weights: dict[str, float]
    threshold: float = field(name="demand")
    """Zero if the examples were too few, or shared no words."""

    def __post_init__(self) -> None:
        self._reader = Reader(self.weights)
        self._by_symbol = np.array([0.0] * len(TYPES) + list(self.weights.values()))

    @classmethod
    def learn(
        cls, examples: Sequence[Example], others: Sequence[str], size: int, most: float = 1.0
    ) -> Steps[Self]:
        """Learn the word weights and the coverage threshold from example objects.

        The threshold is set on objects from held-out sites. It is at most the fraction `most` of
        their median coverage.
        """
        examples = [example for example in examples if example.objects]
        if len(examples) < _MIN_OBJECTS:
            return cls({}, 0.0)
        reader = Reader()
        objects = []
        for some in batches(examples, 25):
            objects += [reader.read(example.objects).symbols for example in some]
            yield
        line_counts = [len(example.objects) for example in examples]
        width = len(reader.symbols)

        def count(symbols: Indices) -> Indices:
            return np.bincount(symbols, minlength=width)[:width]

        inside = count(np.concatenate(objects)) / sum(line_counts)
        outside = np.full(width, 0.5)
        for batch in batches(others):
            outside += count(reader.read(batch).symbols)
            yield
        rarity = np.sqrt(
            np.minimum(inside * len(others) / outside, 1) if others else np.ones(width)
        )
        rarity /= 1 + count(reader.read(ordinary_lines()).symbols)
        rarity[: len(TYPES)] = 0
        present = [np.unique(symbols) for symbols in objects]
        _, site_of, site_sizes = np.unique(sites(examples), return_inverse=True, return_counts=True)

        def weigh(chosen: Indices) -> Floats:
            shares, votes = np.zeros(width), 1 / site_sizes[site_of[chosen]]
            for index, vote in zip(chosen, votes / votes.sum(), strict=True):
                shares[present[index]] += vote
            weights: Floats = shares**1.5 * rarity
            weights[np.argsort(-weights, kind="stable")[size:]] = 0
            return weights

        everything = np.arange(len(examples))
        folds = (site_of if len(site_sizes) > 1 else everything) % _MAX_FOLDS
        coverages = []
        for fold in np.unique(folds):
            yield
            weights = weigh(everything[folds != fold])
            for index in everything[folds == fold]:
                coverages.append(_coverage(weights[present[index]], line_counts[index]))
        # Few objects, or few sites, understate how much objects differ.
        caution = math.sqrt(min(len(site_sizes) / _VARIED_SITES, 1))
        caution *= len(examples) / (len(examples) + 2)
        low, median = np.quantile(coverages, [_LOW_QUANTILE, 0.5]).tolist()
        # New objects may fall as far below the poor examples as those fall below the median.
        threshold = _THRESHOLD * caution * low * (low / median if median else 0.0)
        threshold = min(threshold, most * median)
        words = zip(reader.symbols, weigh(everything).tolist(), strict=False)
        return cls({word: weight for word, weight in words if weight}, threshold)

    def margin(self, lines: Sequence[str]) -> float:
        """Return the lines' coverage as a multiple of the threshold."""
        if not self.threshold:
            return math.inf
        present = np.unique(self._reader.read(lines).symbols)
        return _coverage(self._by_symbol[present], len(lines)) / self.threshold


def _coverage(weights: Floats, line_count: int) -> float:
    """Return the summed weights, discounted for length: many lines contain some words by chance."""
    return float(weights.sum() / max(line_count, _SMALL_OBJECT) ** 0.2)
