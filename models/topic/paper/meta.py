"""The 38 meta-features of the paper's table 4."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from models.encoder import Encoder
from models.errors import FocusError, MissingExtraError
from models.page import Page
from models.topic.function_words import is_function_word
from models.topic.terms import Floats

TAGS = 16
META_FEATURES = 2 * (3 + TAGS)
IS_COUNT = np.arange(META_FEATURES) % (3 + TAGS) < 3
"""Which features are counts. The others are shares."""
_TAGGED_LENGTH = 10_000

TagCounts = tuple[int, int, list[int]]
"""A text's number of place names, of person names, and of tokens with each tag."""

# The paper does not list its 16 Korean tags. These are the universal ones, conjunctions as one.
_PARTS_OF_SPEECH = "NOUN PROPN VERB AUX ADJ ADV PRON DET ADP CONJ PART NUM PUNCT SYM INTJ X"
_SPELLINGS = {
    "Han": r"[\u3400-\u9fff]+",
    "Hangul or kana": r"[\u3040-\u30ff\uac00-\ud7af]+",
    "number": r"\d+(?:[.,]\d+)*",
    "word": r"[^\W\d_\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+",
    "full stop": r"[.。]",
    "question or exclamation": r"[?!？！]",
    "comma": r"[,;:，、；：]",
    "quote": r"[\"'“”‘’«»「」]",
    "bracket": r"[()\[\]{}（）《》]",
    "symbol": r"\S",
}
_WORD_SHAPES = ("function word", "capitals", "capitalised", "mixed case", "participle", "long")
_SPELLING_TAGS = (*_SPELLINGS, *_WORD_SHAPES)
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _SPELLINGS.values()))
_NAME = "[A-ZÀ-Þ][a-zß-ÿ]+"
# Two patterns each, since a search that starts with a plain character is many times faster.
_PLACES = (
    re.compile(rf" (?:in|at|near|from|en|à|bei) {_NAME}"),
    re.compile(r"[市省县縣区州]|[시군구]\s"),
)
_PERSONS = (
    re.compile(rf" (?:(?:Mrs?|Ms|Dr|Prof)\.?|{_NAME}) {_NAME}"),
    re.compile("씨|先生|女士|さん|氏"),
)


def meta_features(page: Page, tagger: str = "") -> Floats:
    """Return, for title and body, counts of characters, places and persons, and tag shares."""
    count_tags = _spacy_counter(tagger) if tagger else _count_by_spelling
    features: list[float] = []
    for text in (page.title, page.text):
        places, persons, tags = count_tags(text[:_TAGGED_LENGTH])
        tokens = max(sum(tags), 1)
        features += [len(text), places, persons, *(count / tokens for count in tags)]
    return np.array(features, float)


def _spelling_tags(chunk: str) -> Iterator[int]:
    for token in _TOKEN.finditer(chunk):
        tag = _SPELLING_TAGS[(token.lastindex or 0) - 1]
        yield _SPELLING_TAGS.index(_shape(token[0]) if tag == "word" else tag)


def _shape(word: str) -> str:
    if is_function_word(word.lower(), "en"):
        return "function word"
    if word.isupper():
        return "capitals"
    if word != word.lower():
        return "capitalised" if word.istitle() else "mixed case"
    if word.endswith(("ed", "ing")):
        return "participle"
    return "long" if len(word) > 7 else "word"


def _chunks_with_punctuation(text: str) -> list[bytes]:
    return text.encode(errors="replace").split()


_encode_spellings = Encoder(_spelling_tags, _chunks_with_punctuation).one


def _count_by_spelling(text: str) -> TagCounts:
    tags = np.bincount(_encode_spellings(text), minlength=TAGS).tolist()
    places = sum(len(pattern.findall(text)) for pattern in _PLACES)
    return places, sum(len(pattern.findall(f" {text}")) for pattern in _PERSONS), tags


@cache
def _spacy_counter(model: str) -> Callable[[str], TagCounts]:
    try:
        import spacy
    except ImportError as error:
        raise MissingExtraError("A tagger", "spacy") from error
    try:
        pipeline = spacy.load(model, exclude=["parser", "lemmatizer"])
    except (OSError, ValueError, AttributeError) as error:
        raise FocusError(
            f"The spaCy model {model} is not installed: run python -m spacy download {model}."
        ) from error

    def count_tags(text: str) -> TagCounts:
        document = pipeline(text.encode(errors="replace").decode())
        names = [entity.label_ for entity in document.ents]
        parts = ["CONJ" if token.pos_.endswith("CONJ") else token.pos_ for token in document]
        return (
            sum(map(names.count, ("GPE", "LOC", "FAC", "LC"))),
            sum(map(names.count, ("PERSON", "PER", "PS"))),
            [parts.count(part) for part in _PARTS_OF_SPEECH.split()],
        )

    return count_tags
