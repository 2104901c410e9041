"""Rules with weights: those that a line matches add up to its log-odds of being an object line."""

from collections.abc import Container, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.lsod.patterns import Matches, PatternSpace, distinct
from models.lsod.reader import Indices, Reader, Tokens

Floats = NDArray[np.float64]

LEAST_WEIGHT = 0.05
"""A rule up to this weight counts, but is neither listed nor given as a reason."""

_TYPICAL_LINE = 10  # tokens
_SHORT_LINE = 5


class WeightedRules(Struct, dict=True):
    """The rules, each a pattern's code with its weight, and the words that patterns can name."""

    vocabulary: list[str]
    paired_words: int
    codes: Indices
    weights: Floats
    bias: float

    def __post_init__(self) -> None:
        self._reader = Reader(self.vocabulary)
        self._space = PatternSpace(self.vocabulary, self.paired_words)
        self._rule_of = np.full(self._space.size, -1, np.int32)
        self._rule_of[self.codes] = np.arange(len(self.codes))

    def log_odds(self, lines: Sequence[str]) -> Floats:
        tokens = self._reader.read(lines)
        matches = self._match(tokens)
        sums = np.bincount(matches.lines, self.weights[matches.patterns], len(lines))
        return sums * length_scale(tokens) + self.bias

    def strongest(self, lines: Sequence[str]) -> list[str]:
        """Return each line's matching rule of the highest positive weight, if it has one."""
        matches = self._match(self._reader.read(lines))
        weights = self.weights[matches.patterns]
        codes = self.codes[matches.patterns]
        order = np.argsort(weights * self._space.clarity(codes), kind="stable")
        order = order[weights[order] > LEAST_WEIGHT]
        best = dict(zip(matches.lines[order].tolist(), codes[order].tolist(), strict=True))
        return [self._space.name(best[at]) if at in best else "" for at in range(len(lines))]

    def without(self, patterns: Container[str]) -> Self:
        kept = np.array([self._space.name(code) not in patterns for code in self.codes.tolist()])
        return type(self)(
            self.vocabulary, self.paired_words, self.codes, self.weights * kept, self.bias
        )

    def _match(self, tokens: Tokens) -> Matches:
        lines, codes = self._space.find(tokens)
        rules = self._rule_of[codes]
        known = rules >= 0
        return distinct(Matches(lines[known], rules[known].astype(np.intp)))


def length_scale(tokens: Tokens) -> Floats:
    """Return each line's factor for its matches, since long lines match many rules by chance."""
    return np.sqrt(_TYPICAL_LINE / np.maximum(np.bincount(tokens.lines), _SHORT_LINE))
