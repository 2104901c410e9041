"""Finds the words of a brief's phrases in pages and in short texts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from models.embedding import Embedder
from models.page.tokens import is_unspaced, stem, stems
from models.topic.function_words import is_function_word
from models.topic.terms import COMPOUNDING, Encoder, Floats, split_words, stemmer_for
from models.topic.vector import BODY_LENGTH, LEAD_LENGTH

WORD_SIGNALS = ("title", "lead", "body", "all words", "adjacent")

_HALF_FULL = 1 / 1_200
"""Mentions for each character at which a body counts as half full of a word."""
_SHORT_BODY = 600
_GENRES = frozenset(
    stems(
        "account advice article biography blog description document essay example explanation fact "
        "guide introduction news overview page post reference report site story thing tips tutorial"
    )
)
"""A page seldom says what kind of text it is."""


class Phrases:
    """Matches the stems of some phrases, read in one language. Scores run from 0 to 1."""

    def __init__(self, phrases: Sequence[str], language: str, embedder: Embedder) -> None:
        self._language = language
        parts = [subject_words(phrase, language) for phrase in phrases]
        roots = [[stem(word, language) for word in part] for part in parts]
        self._roots = list(dict.fromkeys(root for part in roots for root in part))
        self._indexes = [[self._roots.index(root) for root in part] for part in roots]
        # A word counts by its part in the phrase's meaning: "theater" for more than "home".
        self._shares = np.zeros((len(self._roots), len(phrases)))
        for column, (part, indexes) in enumerate(zip(parts, self._indexes, strict=True)):
            vectors = embedder.embed([" ".join(part), *part])
            weights = np.square(vectors[1:] @ vectors[0]) + 0.01
            np.add.at(self._shares[:, column], indexes, weights / weights.sum())
        self._encoder = Encoder(self._matches)

    def signals(self, title: str, text: str) -> Floats:
        """Return a page's `WORD_SIGNALS` (columns) for each phrase (rows)."""
        places = self.coverage([title, f"{title} {text[:LEAD_LENGTH]}"]).T
        codes = self._encoder.one(f"{title} {text[:BODY_LENGTH]}")
        half = _HALF_FULL * (min(len(text), BODY_LENGTH) + _SHORT_BODY)
        found = codes // 2
        mentions = np.bincount(found, (1 + codes % 2) / 2, len(self._roots) + 1)[:-1].astype(float)
        fullness: Floats = mentions / (mentions + half)
        together = np.array([self._adjacent(found, part, mentions) for part in self._indexes])
        least = [fullness[part].min() for part in self._indexes]
        return np.column_stack(
            [places, fullness @ self._shares, least, together / (together + half)]
        )

    def coverage(self, texts: Sequence[str]) -> Floats:
        """Return how much of each phrase (column) is in each short text (row)."""
        rows, codes = self._encoder.many(texts)
        width = len(self._roots) + 1
        counts = np.bincount(rows * width + codes // 2, (1 + codes % 2) / 2, len(texts) * width)
        found = counts.reshape(len(texts), width)[:, :-1].clip(max=1)
        return np.asarray(np.square(found @ self._shares))

    def found_in(self, text: str) -> dict[str, float]:
        """Return the text's words that match, each with its share of the mentions."""
        counts: dict[str, float] = {}
        for word in split_words(text):
            for code in self._encoder.one(word).tolist():
                if code // 2 < len(self._roots):
                    counts[word] = counts.get(word, 0) + 1 + code % 2
        total = sum(counts.values())
        return {word: count / total for word, count in counts.items()}

    @staticmethod
    def _adjacent(found: NDArray[np.integer], part: list[int], mentions: Floats) -> float:
        """Return how often a phrase's neighbouring words stand side by side, on average."""
        if len(part) == 1:
            return float(mentions[part[0]])
        pairs = (((found[:-1] == a) & (found[1:] == b)).sum() for a, b in pairwise(part))
        return float(sum(pairs) / (len(part) - 1))

    def _matches(self, chunk: str) -> Iterator[int]:
        """Yield twice the index of each matching root, plus one for a full match.

        Any other content word yields the index after the last, so that adjacency shows.
        """
        for found, is_content in stemmer_for(self._language)[chunk]:
            codes = [
                2 * index + halves - 1
                for index, root in enumerate(self._roots)
                if root in found and (halves := self._halves(root, found))
            ]
            if codes or is_content:
                yield from codes or [2 * len(self._roots)]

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


def subject_words(phrase: str, language: str) -> list[str]:
    """Return the words that name the subject: no function words, and no kinds of text."""
    every = split_words(phrase)
    content = [word for word in every if not is_function_word(word, language)] or every
    return [word for word in content if stem(word) not in _GENRES] or content
