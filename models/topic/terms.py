"""Text as numbers: each term is the 32-bit hash of a stem, so no vocabulary has to be kept."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.memo import Memo
from models.page.tokens import chunks, stem, words
from models.topic.function_words import is_function_word

Terms = NDArray[np.uint32]
Floats = NDArray[np.float64]

COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "is", "nl", "nn", "no", "sv"])
"""Languages that write compounds as one word."""

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NUMBER = re.compile(r"\d+")
_COMPOUND_END = 5
_MAX_CHUNKS = 100_000


class Encoder:
    """Applies `encode` to each chunk of a text, and caches the results.

    Nearly every chunk has been met before, so a text costs a split, a join and no Python loop.
    """

    def __init__(
        self, encode: Callable[[str], Iterable[int]], split: Callable[[str], list[bytes]] = chunks
    ) -> None:
        def codes_of(chunk: bytes) -> bytes:
            return array("I", encode(chunk.decode())).tobytes()

        self._codes_of, self._split = Memo(codes_of, _MAX_CHUNKS).__getitem__, split

    def one(self, text: str) -> Terms:
        return np.frombuffer(b"".join(map(self._codes_of, self._split(text))), np.uint32)

    def many(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], Terms]:
        """Return the index of each code's text, and the codes of all the texts."""
        codes = [b"".join(map(self._codes_of, self._split(text))) for text in texts]
        counts = np.fromiter(map(len, codes), np.intp, len(codes)) // 4
        return np.arange(len(codes)).repeat(counts), np.frombuffer(b"".join(codes), np.uint32)


def split_words(text: str) -> list[str]:
    """Return the words, with `NullPointerException` as three."""
    return words(text if text.islower() else _CAMEL_HUMP.sub(" ", text))


def term_of(text: str) -> int:
    """Return an even hash. Odd terms are function words."""
    return crc32(text.encode(errors="replace")) & ~1


@lru_cache(maxsize=4)
def encoder_for(language: str) -> Encoder:
    return Encoder(partial(_terms_of_chunk, language))


def spellings(text: str, language: str) -> dict[int, str]:
    """Return the first word of `text` that gives each term."""
    found: dict[int, str] = {}
    for word in dict.fromkeys(split_words(text)):
        for term in _terms_of_chunk(language, word):
            found.setdefault(term, word)
    return found


@lru_cache(maxsize=4)
def stemmer_for(language: str) -> Memo[str, list[tuple[str, bool]]]:
    """Return a table of each chunk's stems, and whether each is that of a content word.

    Several encoders ask in turn, so a small table serves.
    """

    def stems_of(chunk: str) -> list[tuple[str, bool]]:
        return [(stem(w, language), not is_function_word(w, language)) for w in split_words(chunk)]

    return Memo(stems_of, _MAX_CHUNKS // 10)


def _terms_of_chunk(language: str, chunk: str) -> list[int]:
    terms = []
    # That a number stands somewhere carries over to other pages; its value seldom does.
    for root, is_content in stemmer_for(language)[_NUMBER.sub(" 0 ", chunk)]:
        terms.append(term_of(root) | (not is_content))
        if language in COMPOUNDING and len(root) >= 2 * _COMPOUND_END - 1:
            terms += [term_of(root[:_COMPOUND_END]), term_of(root[-_COMPOUND_END:])]
    return terms
