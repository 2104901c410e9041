"""Turns texts into arrays of numbers, without a Python loop over their words."""

from array import array
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from models.memo import Memo
from models.page.tokens import chunks

MAX_CHUNKS = 100_000


class Encoder:
    """Applies `encode` to each chunk of a text, and caches the results.

    Nearly every chunk has been met before, so a text costs a split, a join and no Python loop.
    """

    def __init__(
        self, encode: Callable[[str], Iterable[int]], split: Callable[[str], list[bytes]] = chunks
    ) -> None:
        def codes_of(chunk: bytes) -> bytes:
            return array("I", encode(chunk.decode())).tobytes()

        self._codes_of, self._split = Memo(codes_of, MAX_CHUNKS).__getitem__, split

    def one(self, text: str) -> NDArray[np.uint32]:
        return np.frombuffer(b"".join(map(self._codes_of, self._split(text))), np.uint32)

    def many(self, texts: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
        """Return the index of each code's text, and the codes of all the texts."""
        codes = [b"".join(map(self._codes_of, self._split(text))) for text in texts]
        counts = np.fromiter(map(len, codes), np.intp, len(codes)) // 4
        return np.arange(len(codes)).repeat(counts), np.frombuffer(b"".join(codes), np.uint32)
