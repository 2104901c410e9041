"""Detects the language that a page is written in."""

from functools import cache, lru_cache
from typing import Any

from models.page.page import Page

_SAMPLE = 500
_ENOUGH_BYTES = 30
_SURE = 0.5
_SURE_ENOUGH_TO_CONTRADICT = 0.9
_ONLY_ENGLISH = frozenset(
    ["the", "and", "that", "with", "this", "from", "which", "are", "you", "it", "its", "they"]
)
# The detector tells some varieties apart that ISO 639-1 does not.
_VARIETIES = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "uzs": "uz", "pcm": "en"}


def language_of(page: Page) -> str | None:
    """Return the text's ISO 639-1 code, or the declared one if the text does not tell."""
    return _detect(_sample(page), page.declared_language)


def awaits_detector(page: Page) -> bool:
    """Return whether `language_of` would have to call the slow `load_detector`."""
    if load_detector.cache_info().currsize:
        return False
    sample = _sample(page)
    return not (_is_too_short(sample) or _is_plainly_english(sample))


@cache
def load_detector() -> Any:
    """Load the language detector, which takes most of a second the first time."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _sample(page: Page) -> str:
    """Return the longest lines, which are prose if anything is."""
    texts = [line.text for line in page.lines[:400] if not line.boilerplate]
    longest = sorted(texts, key=len, reverse=True)[:12]
    return " ".join([*(text[: _SAMPLE // 2] for text in longest), page.title])[:_SAMPLE]


@lru_cache(maxsize=256)
def _detect(sample: str, declared: str | None) -> str | None:
    if _is_too_short(sample):
        return declared
    if _is_plainly_english(sample):
        return "en"
    code, confidence = load_detector().classify(sample)
    code = _VARIETIES.get(code, code)
    needed = _SURE_ENOUGH_TO_CONTRADICT if declared else _SURE
    if _size(sample) > 1.5 * len(sample) and declared in (None, "en"):
        needed = 0  # in another script, any guess beats the default of a site's template
    return code if len(code) == 2 and confidence >= needed else declared


def _is_too_short(sample: str) -> bool:
    return _size(sample) < _ENOUGH_BYTES


def _is_plainly_english(sample: str) -> bool:
    """Return whether common words show English, which spares most pages the detector."""
    found = [word for word in sample.lower().split() if word in _ONLY_ENGLISH]
    return len(set(found)) > 1 and 90 * len(found) > _size(sample)


def _size(sample: str) -> int:
    return len(sample.encode(errors="replace"))
