"""The patterns that may become robust rules, each coded as one integer.

A pattern is a symbol, two neighbouring symbols, the first two symbols of a line, or the line's
length. Only types and the most frequent words, which a vocabulary lists first, form pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.lsod.reader import END, START, TYPES, Indices, Tokens

_LENGTHS = 10  # classes of line length, each twice as long as the last


class Matches(NamedTuple):
    """The cells of a table of lines by patterns that hold a match."""

    lines: Indices
    patterns: Indices


class PatternSpace:
    def __init__(self, vocabulary: Sequence[str], paired_words: int) -> None:
        self._names = [*TYPES, *vocabulary]
        self._width = len(TYPES) + paired_words
        self._pairs = _LENGTHS + len(self._names)
        self._prefixes = self._pairs + self._width**2
        self.size = self._prefixes + len(TYPES) * self._width

    def find(self, tokens: Tokens) -> Matches:
        """Return every pattern of every line, some more than once."""
        symbols, types, lines = tokens
        pairable = np.where(symbols < self._width, symbols, types)
        lengths = np.log2(np.maximum(np.bincount(lines) - 2, 1)).astype(np.intp)
        word = (symbols != types).nonzero()[0]
        frequent = (pairable != types).nonzero()[0]
        inner = (types > START).nonzero()[0]
        left = (types != END).nonzero()[0]
        first = (types == START).nonzero()[0] + 1
        first = first[types[first] != END]

        def pair(before: Indices, after: Indices) -> Indices:
            return self._pairs + before * self._width + after

        found = [
            (np.arange(len(lengths)), np.minimum(lengths, _LENGTHS - 1)),
            (lines[word], _LENGTHS + symbols[word]),
            (lines[inner], _LENGTHS + types[inner]),
            (lines[left], pair(types[left], types[left + 1])),
            (lines[frequent], pair(symbols[frequent], types[frequent + 1])),
            (lines[frequent], pair(symbols[frequent], pairable[frequent + 1])),
            (lines[frequent], pair(types[frequent - 1], symbols[frequent])),
            (lines[first], self._prefixes + types[first] * self._width + pairable[first + 1]),
        ]
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def clarity(self, codes: Indices) -> NDArray[np.float64]:
        """Return how informative each pattern is: "NUMBER cup" beats "NUMBER LOWER"."""
        base = np.where(codes >= self._prefixes, self._prefixes, self._pairs)
        in_pair = np.maximum(*np.divmod(codes - base, self._width))
        has_word = np.where(codes < self._pairs, codes - _LENGTHS, in_pair) >= len(TYPES)
        return np.where(has_word, 1.0, 0.2)

    def name(self, code: int) -> str:
        if code < _LENGTHS:
            return f"{2**code}-{2 ** (code + 1) - 1} TOKENS" if code else "1 TOKEN"
        if code < self._pairs:
            return self._names[code - _LENGTHS]
        anchor, base = ("^ ", self._prefixes) if code >= self._prefixes else ("", self._pairs)
        before, after = divmod(code - base, self._width)
        return f"{anchor}{self._names[before]} {self._names[after]}"


def distinct(matches: Matches) -> Matches:
    """Return each match once, ordered by line."""
    cells = np.unique(matches.lines << 32 | matches.patterns)
    return Matches(cells >> 32, cells & 0xFFFFFFFF)
