"""Chooses the sentence model for a page, by its language and that of the user's words."""

import math

from models.embedding import Embedder, ModelUnavailableError, embedder_for, prepared
from models.errors import FocusError
from models.page.language import load_detector
from models.page.tokens import words
from models.topic.function_words import is_foreign_function_word
from models.topic.options import FilterOptions

ENGLISH = frozenset(["en"])
DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_KNOWN = 0.8  # of a topic's letters: if so many are in English words, the topic is English
# The odds of a language against the likeliest one.
_POSSIBLE, _DOUBTFUL, _RULED_OUT = 0.15, 0.05, 0.006
_FEW_WORDS = 2
_GAIN = 8.0  # the log-odds against English for each unit of cosine that the other model gains


def embedder_of(options: FilterOptions, is_english: bool) -> Embedder:
    """Return the model for English, or for any other language. Raises as `fetch_model` does."""
    return embedder_for(fetch_model(options, is_english))


def fetch_model(options: FilterOptions, is_english: bool) -> str:
    """Download a model unless it is at hand, and return its name.

    Raises:
        FocusError: If the model cannot be had. The message names the setting for a local folder.
    """
    name = options.embeddings or DEFAULT_MODEL
    advice = "Without a network, set FOCUS_EMBEDDINGS to a folder with a copy of it."
    if not is_english:
        name = options.multilingual_embeddings or options.embeddings or MULTILINGUAL_MODEL
        advice = (
            "Without a network, set FOCUS_MULTILINGUAL_EMBEDDINGS to a folder with a copy of it. "
            "A plainly English topic with FOCUS_LANGUAGES=en does not need it."
        )
    try:
        prepared(name)
    except ModelUnavailableError as error:
        raise FocusError(f"{error} {advice}") from error
    return name


def languages_of(topic: str, options: FilterOptions) -> frozenset[str]:
    """Return the languages that a topic may be in, or `ENGLISH`. It may be a single word."""
    english, found = embedder_of(options, True), words(topic)
    known = [word for word in found if english.tokenizer.token_to_id(word) is not None]
    is_plain = topic.isascii() and not english.is_multilingual
    is_plain &= 5 * sum(map(is_foreign_function_word, found)) < len(found) or len(found) < 2
    if is_plain and sum(map(len, known)) >= _KNOWN * sum(map(len, found)):
        return ENGLISH
    chances = dict(load_detector().rank(topic))
    odds = {code: chance / max(chances.values()) for code, chance in chances.items()}
    if odds["en"] >= _POSSIBLE:
        return ENGLISH
    if odds["en"] > _RULED_OUT or (topic.isascii() and len(found) <= _FEW_WORDS):
        # "Eisenbahn" or "ukulele": which model makes more of it?
        gain = _understanding(embedder_of(options, False), topic) - _understanding(english, topic)
        if _GAIN * gain < max(math.log(odds["en"] / _RULED_OUT + 1e-9), 1):
            return ENGLISH
    return frozenset(code for code in odds if odds[code] >= _DOUBTFUL) - ENGLISH


def setting_of(languages: frozenset[str], page_language: str | None, embedder: Embedder) -> str:
    """Return the name of the weights for a topic in these languages and a page in that one."""
    if page_language and page_language not in languages:
        return "across languages"
    return "same language" if embedder.is_multilingual else "english"


def _understanding(embedder: Embedder, text: str) -> float:
    return float((embedder.subjects @ embedder.embed(text, 64)).max())
