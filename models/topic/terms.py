"""Text as numbers: each term is the 32-bit hash of a stem, so no vocabulary has to be kept."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.page.tokens import stem, words
from models.topic.function_words import is_function_word

Terms = NDArray[np.uint32]
Floats = NDArray[np.float64]

COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "is", "nl", "nn", "no", "sv"])
"""Languages that write compounds as one word."""

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NUMBER = re.compile(r"\d+")
_COMPOUND_END = 5
_MAX_CHUNKS = 100_000
_MAX_CHUNK_LENGTH = 60


class Encoder(dict[str, bytes]):
    """Applies `encode` to each space-separated chunk of a text, and caches the results.

    Nearly every chunk has been met before, so a text costs a split, a join and no Python loop.
    """

    def __init__(self, encode: Callable[[str], Iterable[int]]) -> None:
        self._encode = encode

    def __missing__(self, chunk: str) -> bytes:
        codes = array("I", self._encode(chunk)).tobytes()
        if len(self) >= _MAX_CHUNKS:
            self.clear()
        if len(chunk) <= _MAX_CHUNK_LENGTH:
            self[chunk] = codes
        return codes

    def one(self, text: str) -> Terms:
        return np.frombuffer(b"".join(map(self.__getitem__, text.split())), np.uint32)

    def many(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], Terms]:
        """Return the index of each code's text, and the codes of all the texts."""
        codes = [b"".join(map(self.__getitem__, text.split())) for text in texts]
        counts = np.fromiter(map(len, codes), np.intp, len(codes)) // 4
        return np.repeat(np.arange(len(codes)), counts), np.frombuffer(b"".join(codes), np.uint32)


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


def stems_of_chunk(chunk: str, language: str) -> tuple[tuple[str, bool], ...]:
    """Return each word's stem, and whether it is a content word. Several encoders ask in turn."""
    read = _read_chunk if len(chunk) <= _MAX_CHUNK_LENGTH else _read_chunk.__wrapped__
    return read(chunk, language)


@lru_cache(maxsize=_MAX_CHUNKS // 4)
def _read_chunk(chunk: str, language: str) -> tuple[tuple[str, bool], ...]:
    return tuple((stem(w, language), not is_function_word(w, language)) for w in split_words(chunk))


def _terms_of_chunk(language: str, chunk: str) -> list[int]:
    terms = []
    # That a number stands somewhere carries over to other pages; its value seldom does.
    for root, is_content in stems_of_chunk(_NUMBER.sub(" 0 ", chunk), language):
        terms.append(term_of(root) | (not is_content))
        if language in COMPOUNDING and len(root) >= 2 * _COMPOUND_END - 1:
            terms += [term_of(root[:_COMPOUND_END]), term_of(root[-_COMPOUND_END:])]
    return terms
