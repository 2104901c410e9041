"""Features of anchors and other short texts. Anchors are cached, as menus repeat on every page."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from models.page.tokens import words
from models.value.policy import Floats, LinkTextScorer
from models.value.td.groups import bag, key
from models.value.td.spelling import names_index, promises_list, shape, spaced, terms

MATCHES = ("words", "topic", "titles", "meaning", "sentence", "field")
"""The columns of `LinkTextScorer.link_scores`."""
STYLE = (
    *("anchor length", "capital", "number", "list anchor", "index anchor"),
    *("title ending", "title shape"),
)

_CACHE_SIZE = 30_000


class Anchor(NamedTuple):
    text: str
    keys: tuple[int, ...]
    """Of its shape, its ending and its bag of words."""
    style: tuple[float, ...]
    """See `STYLE`."""


class TextFeatures:
    """Reads anchors and matches short texts with the topic."""

    def __init__(self, scorer: LinkTextScorer) -> None:
        titles = scorer.example_titles
        self._share = 1 / max(len(titles), 1)
        self._endings = Counter(ending for title in titles for ending in _endings(spaced(title)))
        self._shapes = Counter(shape(title)[:5] for title in titles)
        self.anchor = lru_cache(_CACHE_SIZE)(self._read_anchor)
        self.anchor_words: dict[int, str] = {}
        """By key, for naming what was learned."""
        self._scorer = scorer

    def matches(self, *batches: Sequence[str]) -> list[Floats]:
        """Return the `MATCHES` of each batch's texts. The scorer sees each distinct text once."""
        places: dict[str, int] = {}
        numbers = [[places.setdefault(text, len(places)) for text in batch] for batch in batches]
        rows = self._scorer.link_scores(list(places))
        return [rows[own] for own in numbers]

    def _read_anchor(self, anchor: str) -> Anchor:
        text, form = spaced(anchor), shape(anchor)
        found = terms(text)
        word_keys = bag("anchor word", found)
        self.anchor_words.update(zip(word_keys, found, strict=False))
        ending = (
            max([self._endings[end] for end in _endings(text)], default=0) if self._endings else 0
        )
        return Anchor(
            text,
            (key("anchor shape", form), key("anchor ending", anchor[-3:].lower()), *word_keys),
            (
                min(len(found), 8) / 4,
                anchor[:1].isupper(),
                anchor.isdigit(),
                promises_list(text),
                len(found) <= 3 and names_index(text),
                (ending * self._share) ** 0.5,
                self._shapes[form[:5]] * self._share,
            ),
        )


def _endings(text: str) -> set[str]:
    """Return the last letters of long words, since names of one kind often end alike."""
    return {word[-3:] for word in words(text) if len(word) > 4}
