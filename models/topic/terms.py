"""Text as numbers: each term is the 32-bit hash of a stem, so no vocabulary has to be kept."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.encoder import Encoder
from models.page.tokens import split_words, stem
from models.topic.function_words import is_function_word

Terms = NDArray[np.uint32]
Floats = NDArray[np.float64]

COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "is", "nl", "nn", "no", "sv"])
"""Languages that write compounds as one word."""

_NUMBER = re.compile(r"\d+")
_COMPOUND_END = 5


def term_of(text: str) -> int:
    """Return an even hash. Odd terms are function words."""
    return crc32(text.encode(errors="replace")) & ~1


@lru_cache(maxsize=4)
def encoder_for(language: str) -> Encoder:
    return Encoder(partial(_terms_of_chunk, language))


def spellings(words: Iterable[str], language: str) -> dict[int, str]:
    """Return the first of the words that gives each term."""
    found: dict[int, str] = {}
    for word in words:
        for term in _terms_of_chunk(language, word):
            found.setdefault(term, word)
    return found


def _terms_of_chunk(language: str, chunk: str) -> list[int]:
    terms = []
    # That a number stands somewhere carries over to other pages; its value seldom does.
    for word in split_words(_NUMBER.sub(" 0 ", chunk)):
        root = stem(word, language)
        terms.append(term_of(root) | is_function_word(word, language))
        if language in COMPOUNDING and len(root) >= 2 * _COMPOUND_END - 1:
            terms += [term_of(root[:_COMPOUND_END]), term_of(root[-_COMPOUND_END:])]
    return terms
