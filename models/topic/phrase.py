"""How well a text matches the user's topic phrase, before anything has been learned."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

import numpy as np

from models.page import Page
from models.page.tokens import is_unspaced, stem
from models.topic.function_words import is_function_word
from models.topic.terms import COMPOUNDING, Encoder, Floats, split_words
from models.topic.vector import BODY_LENGTH, LEAD_LENGTH

PHRASE_THRESHOLD = 0.2
"""The evidence from which a page counts as a match."""

_ALTERNATIVES = re.compile(r"[,;/|、，]|\s(?:&|and|or|und|oder|et|ou|y|o|e|en|och|и|или)\s")
# How sure a word in each place, or a body full of it, makes us that the page is about it.
_TITLE_LEAD_PATH, _BODY = np.array([[0.6], [0.4], [0.4]]), 0.8
_HALF_FULL = 1 / 1_200
"""Mentions for each character at which a body counts as half full of a word."""
_SHORT_BODY = 600
_LINES = 1_000
_STRAY_LINKS = 3
"""The number of links that may name the topic without counting as mentions."""
_BEST_ALTERNATIVE = 0.5
_SLOPE, _CONVINCING = 15.0, 0.5


class Phrase:
    """A topic such as "railways, trains and metro systems", read as a phrase of one language.

    Commas and conjunctions separate alternatives. A text scores from 0 to 1: half by its best
    alternative, and half by all the words together.
    """

    def __init__(self, topic: str, language: str) -> None:
        self._language = language
        parts = [self._content_stems(part) for part in _ALTERNATIVES.split(topic)]
        parts = [part for part in parts if part] or [self._stems(topic)]
        self._roots = list(dict.fromkeys(root for part in parts for root in part))
        shares = [[(root in part) / len(part) for part in parts] for root in self._roots]
        self._shares = np.array(shares).reshape(len(self._roots), len(parts))
        self._encoder = Encoder(self._matches)

    def evidence(self, page: Page) -> float:
        if not self._roots:
            return 0.0
        body, linked = _split_off_links(page)
        path = unquote("/".join(page.url.split("/")[3:])[:LEAD_LENGTH])
        texts = page.title, body[:LEAD_LENGTH], path, body, linked
        counts = self._mentions(texts)
        mentions = counts[3] + np.maximum(counts[4] - _STRAY_LINKS, 0)
        fullness = mentions / (mentions + _HALF_FULL * (len(body) + len(linked) + _SHORT_BODY))
        doubt = (1 - np.minimum(counts[:3], 1) * _TITLE_LEAD_PATH).prod(axis=0)
        return float(self._combine(self._in_company(1 - doubt * (1 - _BODY * fullness))))

    def coverage(self, texts: Sequence[str]) -> Floats:
        """Return the score of each short text, in which one mention is as good as many."""
        if not self._roots:
            return np.zeros(len(texts))
        return self._combine(np.minimum(self._mentions(texts), 1))

    def found_in(self, page: Page) -> dict[str, float]:
        """Return the page's words that match, each with its share of the mentions."""
        counts: dict[str, float] = {}
        for word in split_words(f"{page.title} {page.text[:BODY_LENGTH]}"):
            for code in self._matches(word):
                counts[word] = counts.get(word, 0) + 1 + code % 2
        total = sum(counts.values())
        return {word: count / total for word, count in counts.items()}

    def _in_company(self, by_word: Floats) -> Floats:
        """Discount a partly matched alternative if another one is a single word."""
        if not (self._shares == 1).any():
            return by_word
        members = self._shares > 0
        whole = (by_word @ self._shares) / (members * by_word[:, None]).max(axis=0).clip(1e-9)
        return np.asarray(by_word * (members * whole**2).max(axis=1))

    def _combine(self, by_word: Floats) -> Floats:
        best, overall = (
            (by_word @ self._shares).max(axis=-1),
            by_word.sum(axis=-1) / len(self._roots),
        )
        return np.asarray(_BEST_ALTERNATIVE * best + (1 - _BEST_ALTERNATIVE) * overall)

    def _mentions(self, texts: Sequence[str]) -> Floats:
        rows, codes = self._encoder.many(texts)
        width = len(self._roots)
        counts = np.bincount(rows * width + codes // 2, (1 + codes % 2) / 2, len(texts) * width)
        return counts.reshape(len(texts), width).astype(float)

    def _matches(self, chunk: str) -> Iterator[int]:
        """Yield twice the index of each topic word in the chunk, plus one for a full match."""
        for found in self._stems(chunk):
            for index, root in enumerate(self._roots):
                if root in found and (halves := self._halves(root, found)):
                    yield 2 * index + halves - 1

    def _halves(self, root: str, found: str) -> int:
        if root == found:
            return 2
        if is_unspaced(root):  # a lone character, which stands in two bigrams
            return 1
        rest = len(found) - len(root)
        if self._language in COMPOUNDING and len(root) >= 3 and rest >= 3:
            # A Wohnungsbrand is a Brand; Brandschutz only has to do with one.
            return 2 if found.endswith(root) else int(len(root) > 3 and found.startswith(root))
        return int(len(root) >= 4 and rest >= 3 and found.endswith(root))

    def _stems(self, text: str) -> list[str]:
        return [stem(word, self._language) for word in split_words(text)]

    def _content_stems(self, text: str) -> list[str]:
        kept = [word for word in split_words(text) if not is_function_word(word, self._language)]
        return list(dict.fromkeys(stem(word, self._language) for word in kept))


def _split_off_links(page: Page) -> tuple[str, str]:
    """Return the main text's own words, and its lines that are just a link."""
    anchors = {link.anchor for link in page.links}
    parts: tuple[list[str], list[str]] = ([], [])
    for line in islice((line for line in page.lines if not line.boilerplate), _LINES):
        parts[bool(line.links) and line.text in anchors].append(line.text)
    return "\n".join(parts[0])[:BODY_LENGTH], "\n".join(parts[1])[:BODY_LENGTH]


def phrase_odds(evidence: float | Floats) -> Floats:
    """Return the log-odds that the phrase alone gives a page, capped below certainty."""
    return _SLOPE * (np.minimum(evidence, _CONVINCING) - PHRASE_THRESHOLD)


@lru_cache(maxsize=4)
def phrase_for(topic: str, language: str) -> Phrase:
    return Phrase(topic, language)
