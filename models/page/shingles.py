"""Hashes runs of words, to find near-duplicates and repeated phrases.

The sketch is one-permutation MinHash: one array pass a page, where a MinHash of 128 permutations
would cost more than parsing the page.
"""

import calendar
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.page.tokens import chunks

Hashes = NDArray[np.uint64]
Sketch = NDArray[np.uint16]

SKETCH_SIZE = 128
_MAX_CHARACTERS = 300_000
_BREAK = "\x01"
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _hash_words(words: list[bytes]) -> Hashes:
    return np.fromiter(map(crc32, words), np.uint64, len(words))


def _date_words() -> Hashes:
    names = [*calendar.month_name, *calendar.month_abbr, *calendar.day_name, *calendar.day_abbr]
    numbers = [*map(str, [*range(32), *range(1000, 3000)]), *(f"0{n}" for n in range(10))]
    return np.sort(_hash_words([word.lower().encode() for word in names + numbers]))


_DATE_WORDS = _date_words()
_MAY_BE_DATE = np.bincount(_DATE_WORDS.astype(np.uint16), minlength=1 << 16) > 0
"""By the low bits of a hash. It spares nearly all words the search in `_DATE_WORDS`."""
_BREAK_HASH = crc32(_BREAK.encode())


class Shingles:
    """The hashed words of a text."""

    def __init__(self, text: str) -> None:
        if len(text) > _MAX_CHARACTERS:  # both ends, so that a page is no copy of its own start
            text = text[: _MAX_CHARACTERS // 2] + text[-_MAX_CHARACTERS // 2 :]
        text = text.lower()
        if not text.isascii() and text.count(" ") * 15 < len(text):  # a script without spaces
            text = " ".join(text)
        self._words = _hash_words(chunks(f"\n{text}\n".replace("\n", f" {_BREAK} {_BREAK} ")))

    def sketch(self) -> Sketch:
        """Return the least hash of four-word runs in each of `SKETCH_SIZE` bins, 0 if empty."""
        runs = np.sort(_runs(self._words[self._words != _BREAK_HASH], 4))[::-1]
        sketch = np.zeros(SKETCH_SIZE, np.uint16)
        sketch[runs % SKETCH_SIZE] = (runs >> 8) % 65_535 + 1
        return sketch

    def phrases(self, length: int = 3) -> Hashes:
        """Return the distinct runs of words within lines, with all dates read as one.

        Sorting a list, filtering it or turning a calendar's page gives no new phrases.
        """
        words = self._words.copy()
        doubtful = _MAY_BE_DATE.take(words.astype(np.uint16)).nonzero()[0]
        nearest = _DATE_WORDS[_DATE_WORDS[:-1].searchsorted(words[doubtful])]
        words[doubtful[nearest == words[doubtful]]] = 1
        return np.unique(_runs(words, length))


class Fingerprint(NamedTuple):
    """What tells whether a text repeats another, and whether it says anything new."""

    sketch: Sketch
    phrases: Hashes


def fingerprint_of(text: str) -> Fingerprint:
    """Return the text's `Shingles.sketch` and `Shingles.phrases`."""
    shingles = Shingles(text)
    return Fingerprint(shingles.sketch(), shingles.phrases())


def similarity(first: Sketch, second: Sketch) -> float:
    """Estimate the share of runs that two texts have in common."""
    filled = (first | second) != 0
    return float((first == second)[filled].mean()) if filled.any() else 0.0


def _runs(words: Hashes, length: int) -> Hashes:
    length = min(length, len(words))
    runs = np.zeros(len(words) - length + 1 if length else 0, np.uint64)
    for offset in range(length):
        runs += words[offset : offset + len(runs)]
        runs *= _MIX
        runs ^= runs >> 29
    return runs
