"""Compares pages and short texts with the phrases of a brief, by their words and by meaning."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from models.embedding import Embedder, Vectors, unit
from models.page.tokens import stem, stems
from models.topic.phrase import WORD_SIGNALS, Phrases, subject_words
from models.topic.terms import Floats

SIGNALS = (*WORD_SIGNALS, "meaning", "weakest word", "filing")
"""What is measured of a page. Each runs from about 0 to 1, and none depends on the topic."""

_SAME_TOPIC = 0.25
"""The cosine from which two phrases are taken for parts of one topic."""
WORDS_AS_MEANING = 0.65
"""The usual cosine of a text that is full of a phrase's words."""
_WHOLE_PHRASE = 0.15
"""How much nearer a page can be to a phrase than to most of its words."""
_CHANCE = 0.2
"""The cosine that a tag can reach by chance."""
_SURE_FILING = 0.4
"""The match from which a closer one tells no more."""


class Query:
    """Phrases, of which a page needs to match one. Related phrases form one topic."""

    def __init__(self, phrases: Sequence[str], embedder: Embedder) -> None:
        self.phrases, self._embedder = tuple(phrases), embedder
        self.words = cache(lambda language: Phrases(phrases, language, embedder))
        """Returns the word matcher for a language."""
        subjects = [subject_words(phrase, "en") for phrase in phrases]
        own = unit(embedder.embed(phrases) + embedder.embed([" ".join(s) for s in subjects]))
        related = (self.nearness(own, own) >= _SAME_TOPIC) | np.eye(len(own), dtype=bool)
        linked = np.linalg.matrix_power(related, len(own))
        firsts = [int(row.argmax()) for row in linked]
        self.topic_of = np.unique(firsts, return_inverse=True)[1].astype(int)
        """The number of each phrase's topic."""
        self.topics = [
            ", ".join(np.array(phrases)[linked[first]]) for first in dict.fromkeys(firsts)
        ]
        # "Stations" beside "railways" means railway stations.
        self.vectors = unit(own + unit(linked.astype(np.float32) @ own))
        self._names = np.vstack([own, self.vectors])
        # A sentence model puts a name like "a" or "v2" near every short phrase.
        self._floor = self.nearness(embedder.meaningless, self._names).clip(0)
        self._word_vectors = [embedder.embed(words) for words in subjects]
        self._word_stems = [[stem(word) for word in words] for words in subjects]

    def signals(
        self, title: str, text: str, embedding: Vectors, language: str
    ) -> tuple[Floats, int]:
        """Return a page's `SIGNALS` but the last, and the index of its best matching phrase."""
        if not self.phrases:
            return np.zeros(len(SIGNALS) - 1), 0
        words = self.words(language).signals(title, text)
        meaning = self.nearness(embedding, self.vectors)
        weakest = self._weakest_word(embedding)
        # A page on home loans is near "home theater", but far from "theater".
        meaning = np.minimum(meaning, weakest + _WHOLE_PHRASE)
        # Where the embeddings cannot tell, the words must do for meaning too.
        unknown = ~self.vectors.any(axis=1) | (not self._embedder.knows(language))
        by_words = WORDS_AS_MEANING * words[:, WORD_SIGNALS.index("all words")]
        columns = np.column_stack([words, *np.where(unknown, by_words, [meaning, weakest])])
        return columns.max(axis=0), int(columns.sum(axis=1).argmax())

    def filing(self, names: Sequence[str], language: str, title: str | None = None) -> Floats:
        """Return how well each tag or section name matches, from 0 to 0.4.

        Given the page's `title`, most of a phrase's words must be near the name or in that title.
        That suits folders, which hold whole parts of a site: /home/ is not about "home theater".
        """
        if not (self.phrases and names):
            return np.zeros(len(names))
        match = (1 - _CHANCE) * self.words(language).coverage(names).max(axis=1)
        if self._embedder.knows(language):
            vectors = self._embedder.embed(names)
            meaning = (self.nearness(vectors, self._names) - self._floor) / (1 - self._floor)
            if title is not None:
                weakest = np.tile(self._weakest_word(vectors, stems(title)), 2)
                meaning = np.minimum(meaning, weakest + _WHOLE_PHRASE)
            match = np.maximum(match, meaning.max(axis=1))
        return np.asarray((match - _CHANCE).clip(0, _SURE_FILING))

    def nearness(self, rows: Vectors, columns: Vectors) -> Floats:
        """Return cosines, rescaled so that unrelated texts get 0 with any model."""
        baseline = self._embedder.baseline
        return np.asarray((rows @ columns.T - baseline) / (1 - baseline), float)

    def _weakest_word(self, rows: Vectors, granted: Sequence[str] = ()) -> Floats:
        """Return the nearness to the weakest of the nearer half of each phrase's words.

        So one word of three may be missing, and of two none. The `granted` stems count as near.
        """
        by_word = (
            np.sort(np.where([s in granted for s in roots], 1, self.nearness(rows, vectors)))
            for roots, vectors in zip(self._word_stems, self._word_vectors, strict=True)
        )
        return np.stack([near[..., (near.shape[-1] - 1) // 2] for near in by_word], axis=-1)
