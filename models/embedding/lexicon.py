"""A vector and a weight for each word, from a sentence model's table of token vectors.

Summing these is some hundred times quicker than running the model.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.encoder import Encoder
from models.page.tokens import split_words, stem

Vectors = NDArray[np.float32]

_CAPACITY = 40_000  # words; then the lexicon starts afresh
_LONGEST_WORD = 30
_COMMON_SHARE = 1 / 2_000  # of a vocabulary: its first tokens, which say next to nothing
_LATER_TOKEN = 0.6  # the weight of a word's further tokens, which are often mere endings
_REPEAT_POWER = 0.6
"""A word that occurs n times counts n to this power."""


class Bags(NamedTuple):
    """The distinct words of some texts. The first four fields have an entry for each word."""

    words: NDArray[np.object_]
    stems: NDArray[np.uint32]
    vectors: Vectors
    """Of length 1."""
    weights: Vectors
    """About 1 for a rare word, and near 0 for a very common one."""
    counts: Vectors
    """How often each text (row) has each word."""

    @property
    def embeddings(self) -> Vectors:
        """A vector of length 1 for each text, or of length 0 if it has no words."""
        return unit((self.counts**_REPEAT_POWER * self.weights) @ self.vectors)


class Lexicon:
    """Reads texts as bags of words. What it keeps is only a cache."""

    def __init__(self, table: NDArray[Any], tokenizer: Tokenizer, language: str) -> None:
        """Take a model's token vectors. Stems are those of `language`, or else first letters."""
        self._table, self._tokenizer, self._language = table, tokenizer, language
        # Vocabularies list their words from the commonest on, after some symbols.
        self._first = tokenizer.encode("the", add_special_tokens=False).ids[0] * bool(language) - 1
        self._scale = _COMMON_SHARE * len(table)
        sample = table[max(self._first, 0) :: max(len(table) // 2_000, 1)]
        self._mean = sample.astype(np.float32).mean(axis=0)
        self._forget()

    def bags(self, texts: Sequence[str]) -> Bags:
        """Return the words of a few texts, which may be long."""
        rows, numbers = self._read(texts)
        pairs, counts = np.unique(numbers.astype(np.int64) * len(texts) + rows, return_counts=True)
        used, repeats = np.unique(pairs // len(texts), return_counts=True)
        table = np.zeros((len(texts), len(used)), np.float32)
        table[pairs % len(texts), np.arange(len(used)).repeat(repeats)] = counts
        # The numbers depend on what was read before, and a sum's rounding on its order.
        order = self._hashes[used, 1].argsort()
        return self._bags(used[order], table[:, order])

    def sequences(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], Bags]:
        """Return the number of its text for each word of many short texts, and those words."""
        rows, numbers = self._read(texts)
        return rows, self._bags(numbers, np.ones((1, len(numbers)), np.float32))

    def _forget(self) -> None:
        size = _CAPACITY + _CAPACITY // 4
        self._numbers: dict[str, int] = {}
        self._new: list[str] = []
        self._encoder = Encoder(self._number)
        self._words: NDArray[np.object_] = np.empty(size, object)
        self._hashes = np.empty((size, 2), np.uint32)  # of the stem, and of the word
        self._vectors: Vectors = np.empty((size, self._table.shape[1]), np.float32)
        self._weights: Vectors = np.empty(size, np.float32)

    def _bags(self, numbers: NDArray[np.integer], counts: Vectors) -> Bags:
        words, stems = self._words[numbers], self._hashes[numbers, 0]
        return Bags(words, stems, self._vectors.take(numbers, 0), self._weights[numbers], counts)

    def _read(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
        if len(self._numbers) > _CAPACITY:
            self._forget()
        found = self._encoder.many(texts)
        if self._new:
            self._add(self._new)
            self._new = []
        return found

    def _number(self, chunk: str) -> Iterator[int]:
        for word in (whole[:_LONGEST_WORD] for whole in split_words(chunk)):
            if word not in self._numbers:
                self._numbers[word] = len(self._numbers)
                self._new.append(word)
            yield self._numbers[word]

    def _add(self, words: list[str]) -> None:
        place = slice(len(self._numbers) - len(words), len(self._numbers))
        if place.stop > len(self._words):
            grown: list[Any] = [
                np.resize(column, (2 * place.stop, *column.shape[1:]))
                for column in (self._words, self._hashes, self._vectors, self._weights)
            ]
            self._words, self._hashes, self._vectors, self._weights = grown
        encode = self._tokenizer.encode
        tokens = [encode(word, add_special_tokens=False).ids or [0] for word in words]
        starts = np.cumsum([0, *map(len, tokens[:-1])])
        every = np.array([token for own in tokens for token in own])
        rarity = np.log1p((every - self._first).clip(0) / self._scale) / np.log(1 / _COMMON_SHARE)
        shares = np.full(len(every), _LATER_TOKEN)
        shares[starts] = 1
        parts = unit(self._table[every].astype(np.float32) - self._mean)
        sums = np.add.reduceat(parts * (shares * rarity).astype(np.float32)[:, None], starts)
        self._words[place] = words
        self._hashes[place] = [
            (crc32(stem(word, self._language).encode()), crc32(word.encode())) for word in words
        ]
        self._vectors[place] = unit(sums)
        is_number = np.array([word.isdigit() for word in words])
        self._weights[place] = np.add.reduceat(rarity, starts).clip(0.01, 1) / (1 + 3 * is_number)


def unit(rows: Vectors) -> Vectors:
    """Return the vector, or each row, scaled to length 1. Zero stays zero."""
    return np.asarray(rows / np.sqrt(np.square(rows).sum(axis=-1, keepdims=True)).clip(1e-9))
