"""The words that whole objects tend to contain.

A lens's table has lines like a camera's ("Weight 400 g"), but it lacks most of what every camera's
table mentions. A word's weight is the share of the example objects that contain it, times the log
of how much likelier it is in an object line than in another. An object's coverage is the weight of
its distinct words, and the examples say how much of that to demand.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from models.lsod.examples import Example, sites
from models.lsod.reader import TYPES, Reader
from models.lsod.weighted import Floats
from models.storage import State

_MIN_OBJECTS = 3
_MAX_FOLDS = 10
_LOW_QUANTILE = 0.1
_DEMAND = 0.45  # of the coverage that all but the poorest examples reach
_VARIED_SITES = 4  # fewer say little about how sites differ, and lower the demand


class Signature:
    def __init__(self, weights: dict[str, float], demand: float) -> None:
        self._weights = weights
        self.demand = demand
        self._reader = Reader(weights)
        self._by_symbol = np.array([0.0] * len(TYPES) + list(weights.values()))

    @classmethod
    def learn(cls, examples: Sequence[Example], others: Sequence[str], size: int) -> Self:
        """The demand is set on objects from sites that the weights have not seen."""
        examples = [example for example in examples if example.objects]
        if len(examples) < _MIN_OBJECTS:
            return cls({}, 0.0)
        reader = Reader()
        objects = [reader.read(example.objects).symbols for example in examples]
        elsewhere = reader.read(others).symbols
        width = len(reader.symbols)
        background = (np.bincount(elsewhere, minlength=width) + 0.5) / len(others)
        line_counts = np.array([len(example.objects) for example in examples])

        def weigh(chosen: Sequence[int]) -> Floats:
            counts = np.bincount(np.concatenate([objects[at] for at in chosen]), minlength=width)
            present = np.concatenate([np.unique(objects[at]) for at in chosen])
            ratios = np.maximum(counts / line_counts[chosen].sum() / background, 1)
            weights: Floats = np.bincount(present, minlength=width) / len(chosen) * np.log(ratios)
            weights[: len(TYPES)] = 0
            weights[np.argsort(-weights, kind="stable")[size:]] = 0
            return weights

        site_numbers = np.unique(sites(examples), return_inverse=True)[1]
        site_count = int(site_numbers.max()) + 1
        folds = (site_numbers if site_count > 1 else np.arange(len(examples))) % _MAX_FOLDS
        coverages = []
        for fold in np.unique(folds):
            weights = weigh(np.flatnonzero(folds != fold).tolist())
            coverages += [
                weights[np.unique(objects[at])].sum() for at in np.flatnonzero(folds == fold)
            ]
        caution = math.sqrt(min(site_count / _VARIED_SITES, 1))
        demand = _DEMAND * caution * float(np.quantile(coverages, _LOW_QUANTILE))
        final = weigh(list(range(len(examples)))).tolist()
        words = {word: weight for word, weight in zip(reader.symbols, final, strict=True) if weight}
        return cls(words, demand)

    def fulfilment(self, lines: Sequence[str]) -> float:
        """The lines' coverage as a multiple of the demand."""
        if not self.demand:
            return math.inf
        symbols = np.unique(self._reader.read(lines).symbols)
        return float(self._by_symbol[symbols].sum()) / self.demand

    def to_state(self) -> State:
        return {"weights": self._weights, "demand": self.demand}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**state)
