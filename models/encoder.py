"""Turns texts into arrays of numbers."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.page.tokens import chunks

_CACHE_SIZE = 100_000
_LONGEST_CACHED = 60  # bytes; in a script without spaces, a chunk can be a whole paragraph


class Encoder:
    """Applies `encode` to each chunk of a text. Most chunks recur, so the results are cached."""

    def __init__(
        self, encode: Callable[[str], Iterable[int]], split: Callable[[str], list[bytes]] = chunks
    ) -> None:
        self._encode, self._split = encode, split
        self._cached_codes = lru_cache(_CACHE_SIZE)(self._codes)

    def one(self, text: str) -> NDArray[np.uint32]:
        """Return the codes of a text."""
        return np.frombuffer(self._packed(text), np.uint32)

    def many(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
        """Return the index of each code's text, and the codes of all the texts."""
        codes = [self._packed(text) for text in texts]
        counts = np.fromiter(map(len, codes), np.intp, len(codes)) // 4
        return np.arange(len(codes)).repeat(counts), np.frombuffer(b"".join(codes), np.uint32)

    def _packed(self, text: str) -> bytes:
        return b"".join(
            [
                self._cached_codes(chunk) if len(chunk) <= _LONGEST_CACHED else self._codes(chunk)
                for chunk in self._split(text)
            ]
        )

    def _codes(self, chunk: bytes) -> bytes:
        return array("I", self._encode(chunk.decode())).tobytes()
