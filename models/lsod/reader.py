"""Vocabulary translation for the robust method: lines in, arrays of symbols out.

Every token has a type, and a word has its stem as well. Unlike the paper's translation, this
keeps stop words and punctuation, which tell prose from a reference, and has one type for numbers.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from struct import Struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.lsod.layout import without_bullet
from models.page.tokens import stem, words

Indices = NDArray[np.intp]

_MARKS = ',.:;"()?!/-%='
TYPES = ("$", "^", "NUMBER", "YEAR", "INITIAL", "CAPS", "UPPER", "LOWER", "CURRENCY", *_MARKS)
"""The first symbols of every vocabulary. `^` and `$` are the start and end of a line."""
END, START, NUMBER, YEAR, INITIAL, CAPS, UPPER, LOWER, CURRENCY = range(9)

_SIGNS = {mark: TYPES.index(mark) for mark in _MARKS} | dict.fromkeys("$£¥€₹₩", CURRENCY)
_SIGNS |= {variant: _SIGNS[mark] for variant, mark in zip("“”„«»–—、。", '"""""--,.', strict=True)}
_SIGN_CLASS = re.escape("".join(_SIGNS))
_PIECE = re.compile(rf"\d+(?:[.,/⁄]\d+)*|[{_SIGN_CLASS}]|[^\W\d_][^\d{_SIGN_CLASS}]*")
_TOKEN = Struct("=ii")
_READ = 400  # characters of a line
_CACHED_CHUNKS = 100_000
_CACHED_LENGTH = 40
_BREAK = "\0"


class Tokens(NamedTuple):
    """The tokens of several lines in a row, each line between `^` and `$`."""

    symbols: Indices
    """The word if the vocabulary has it, or else the type."""
    types: Indices
    lines: Indices


class Reader(dict[str, bytes]):
    """Reads lines with a vocabulary, or, given none, collects one.

    It caches the packed tokens of each run between spaces, so that reading a page is a split, a
    look-up for each run and a join, none of which loops in Python.
    """

    def __init__(self, vocabulary: Iterable[str] | None = None) -> None:
        self.symbols = {name: index for index, name in enumerate(chain(TYPES, vocabulary or ()))}
        self._collecting = vocabulary is None

    def read(self, lines: Sequence[str]) -> Tokens:
        if len(self) > _CACHED_CHUNKS:
            self.clear()
        self[_BREAK] = _TOKEN.pack(END, END) + _TOKEN.pack(START, START)
        starts = [without_bullet(line[:_READ]).replace(_BREAK, "") for line in lines]
        text = f" {_BREAK} ".join(["", *starts, ""])
        packed = b"".join(map(self.__getitem__, text.split()))
        symbols, types = np.frombuffer(packed, np.int32).reshape(-1, 2)[1:-1].T.astype(np.intp)
        return Tokens(symbols, types, np.cumsum(types == START) - 1)

    def __missing__(self, chunk: str) -> bytes:
        pieces = _PIECE.findall(unicodedata.normalize("NFKC", chunk))
        if len(pieces) == 1:
            packed = self._pack(pieces[0])
        else:  # most of the pieces have been seen alone
            packed = b"".join([self.get(piece) or self._pack(piece) for piece in pieces])
        if len(chunk) <= _CACHED_LENGTH:
            self[chunk] = packed
        return packed

    def _pack(self, piece: str) -> bytes:
        if piece in _SIGNS:
            kind = _SIGNS[piece]
        elif piece[0].isdigit():
            kind = YEAR if len(piece) == 4 and "1800" < piece < "2100" else NUMBER
        elif not piece.isupper():
            return self._pack_words(piece, UPPER if piece[0].isupper() else LOWER)
        elif len(piece) > 1:
            return self._pack_words(piece, CAPS)
        else:
            kind = INITIAL
        return _TOKEN.pack(kind, kind)

    def _pack_words(self, piece: str, kind: int) -> bytes:
        packed = b""
        for word in (piece.lower(),) if piece.isascii() and piece.isalpha() else words(piece):
            word = stem(word)
            if self._collecting:
                self.symbols.setdefault(word, len(self.symbols))
            packed += _TOKEN.pack(self.symbols.get(word, kind), kind)
        return packed
