"""Vocabulary translation (Barbosa and Freire, section 2.1).

A sentence becomes a sequence of symbols: the stems of its frequent words, and a type in place of
every other token. Stems are in lower case and types in capitals, so the two never collide.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from models.page.tokens import stem, words

Sentence = tuple[str, ...]

# fmt: off
STOP_WORDS = frozenset([
    "about", "after", "all", "also", "an", "and", "any", "are", "as", "at", "be", "been",
    "but", "by", "can", "do", "does", "each", "for", "from", "had", "has", "have", "he", "her",
    "his", "how", "if", "in", "into", "is", "it", "its", "me", "more", "my", "no", "not", "of",
    "on", "or", "our", "out", "she", "so", "some", "such", "than", "that", "the", "their", "them",
    "then", "there", "these", "they", "this", "those", "to", "too", "up", "us", "very", "was", "we",
    "were", "what", "when", "where", "which", "while", "who", "will", "with", "would", "you",
    "your", *string.ascii_lowercase,
])
# fmt: on
MAX_SENTENCE = 1000
"""Characters of a line that are read. Distant bigrams grow with the square of its length."""

_PUNCTUATION = re.compile(r"[\x00-/:-@\[-`{-\xa9\xab-\xb4\xb6-\xbf\u2000-\u206f\u3000-\u3004]+")


class Token(NamedTuple):
    stem: str
    """Empty for a number, which is always a type."""
    type: str


def tokenize(text: str) -> list[Token]:
    """Split at spaces and punctuation, stem, and drop stop words."""
    return [token for chunk in text[:MAX_SENTENCE].split() for token in chunk_tokens(chunk)]


@lru_cache(maxsize=50_000)
def chunk_tokens(chunk: str) -> tuple[Token, ...]:
    """Return the tokens of a run of text without spaces."""
    return tuple(
        _token(word, piece[0].isupper())
        for piece in _PUNCTUATION.split(unicodedata.normalize("NFKC", chunk))
        for word in words(piece)
        if word not in STOP_WORDS
    )


def _token(word: str, capitalized: bool) -> Token:
    if word.isdigit():
        return Token("", f"{len(word)}-DIGIT")
    if any(map(str.isdigit, word)):
        return Token("", "ALPHANUM")
    return Token(stem(word), "UPPER" if capitalized else "LOWER")


def frequent_words(sentences: Iterable[Iterable[Token]], size: int) -> frozenset[str]:
    """Return the `size` stems that occur in most sentences."""
    counts = Counter(word for tokens in sentences for word in {token.stem for token in tokens})
    del counts[""]
    return frozenset(sorted(counts, key=lambda word: (-counts[word], word))[:size])


def translate(tokens: Iterable[Token], vocabulary: Container[str]) -> Sentence:
    return tuple([word if word in vocabulary else kind for word, kind in tokens])


def is_type(symbol: str) -> bool:
    return symbol.isupper()
