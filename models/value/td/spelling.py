"""Topic-independent features of the spelling of anchors and file names."""

import re
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits

from models.page.tokens import stems

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]|[0-9])")
_MAY_HAVE_HUMP = re.compile(r"[A-Z0-9](?<=[A-Za-z].)")  # several times faster to rule out
_CLASSES = str.maketrans(ascii_lowercase + ascii_uppercase + digits, "a" * 26 + "A" * 26 + "0" * 10)
_REPEATS = re.compile(r"aa+|AA+|00+")
_LIST_WORD = re.compile(
    r"\b(?:all|index|lists?|listings?|director(?:y|ies)|contents|archives?|browse|catalog(?:ue)?"
    r"|categor(?:y|ies)|overview|summary|site ?map|more)\b"
)
_INDEX_WORD = re.compile(r"\b(?:tags?|topics?|labels?|subjects?|[ck]at[eé]gor\w+)\b")
_PLURAL = re.compile(r"[a-z]{2}(?:[^\Wsui]s|sses)\b")


def spaced(text: str) -> str:
    """Split names such as `FileNotFoundError` and `cs367` into words."""
    return _HUMP.sub(" ", text) if _MAY_HAVE_HUMP.search(text) else text


def shape(text: str) -> str:
    """Return the character classes of a text: `Aa Aa` for `Ada Lovelace`."""
    return _without_repeats(text[:40].translate(_CLASSES))


@lru_cache(maxsize=4_096)
def _without_repeats(classes: str) -> str:
    return _REPEATS.sub(lambda run: run[0][0], classes)[:8]


@lru_cache(maxsize=4_096)
def terms(text: str) -> tuple[str, ...]:
    """Return the distinct stems. A number stands for all numbers of its length."""
    return tuple(dict.fromkeys(["0" * len(s) if s.isdigit() else s for s in stems(text)]))


def promises_list(text: str) -> float:
    """Return 1 for an English word that announces a list, and half that for a plural."""
    text = text.lower()
    return 1.0 if _LIST_WORD.search(text) else 0.5 if _PLURAL.search(text) else 0.0


def names_index(text: str) -> bool:
    """Return whether a text has one of the words under which sites file their pages by subject."""
    return bool(_INDEX_WORD.search(text.lower()))
