"""Splits text of any script into folded and stemmed words."""

import re
import string
import unicodedata
from functools import lru_cache

import Stemmer

# Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul, whose particles cling to their nouns.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out vowel signs, which would cut Indic words into pieces.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[{_INDIC}]+|[^\W_{_UNSPACED}{_INDIC}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Soft hyphens, the dot that folding leaves of Turkish İ, and Hebrew and Arabic vowel points.
_OPTIONAL_MARKS = re.compile("[\u00ad\u0307\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652]")
_ACCENTS = re.compile("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+")
_STROKED = str.maketrans("øłđı", "oldi")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ROUGH_STEM = 5
_PUNCTUATION_TO_SPACE = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))

is_unspaced = re.compile(f"[{_UNSPACED}]").match


def chunks(text: str) -> list[bytes]:
    """Return the text in UTF-8, cut at ASCII spaces and punctuation, which no word spans.

    That is many times faster than `words`, and chunks recur, so their words can be cached.
    """
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


def words(text: str) -> list[str]:
    """Return lower-case words, or character bigrams for Chinese, Japanese, Korean and Thai."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    folded = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())
    for word in _WORD.findall(folded):
        if len(word) > 2 and is_unspaced(word):
            found += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            found.append(word)
    return found


def split_words(text: str) -> list[str]:
    """Return the words, with `NullPointerException` as three."""
    return words(text if text.islower() else _CAMEL_HUMP.sub(" ", text))


def unaccented(word: str) -> str:
    """Return a lower-case word without Latin or Greek accents, as URLs spell it."""
    if word.isascii() or is_unspaced(word):
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


@lru_cache(maxsize=100_000)
def stem(word: str, language: str = "en") -> str:
    """Return the unaccented stem, or the first letters if Snowball lacks the language."""
    stemmer, word = _stemmer(language), unaccented(word)
    if stemmer:
        return str(stemmer.stemWord(word)) or word
    return word[:_ROUGH_STEM] if word.isalpha() else word


def stems(text: str, language: str = "en") -> list[str]:
    """Return the stem of each word in the text."""
    return [stem(word, language) for word in words(text)]


@lru_cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(language, maxCacheSize=0)
    except KeyError:
        return None
