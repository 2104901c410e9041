"""Tidies text, and counts its characters by kind.

Positions in a page's text are counted in visible characters, which are all but white space and
control characters. So a position holds in the raw text and in the tidied lines alike.
"""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ufffe\uffff]")
_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"


class Kind(IntEnum):
    """The kinds of character that tell prose from labels, prices and code."""

    INVISIBLE = 0
    OTHER = 1
    WIDE = 2
    CAPITAL = 3
    DIGIT = 4
    STOP = 5
    COMMA = 6
    COLON = 7
    CURRENCY = 8
    SEPARATOR = 9
    SYMBOL = 10


def _kind_table() -> NDArray[np.uint8]:
    table = np.full(0x10001, Kind.OTHER, np.uint8)
    table[0x3040:0xD7B0] = Kind.WIDE
    table[[code for code in range(0x530) if chr(code).isupper()]] = Kind.CAPITAL
    controls = (
        "".join(_CONTROLS.findall("".join(map(chr, range(0xA0))))) + "\u200b\ufeff\ufffe\uffff"
    )
    members = {
        Kind.INVISIBLE: _SPACES + controls + "".join(map(chr, range(0x2000, 0x200B))),
        Kind.DIGIT: "0123456789",
        Kind.STOP: ".!?…。！？؟।",
        Kind.COMMA: ",;，、；،",
        Kind.COLON: ":：",
        Kind.CURRENCY: "$€£¥₹₩₽￥",
        Kind.SEPARATOR: "|·•»«›‹→←©®™",
        Kind.SYMBOL: "{}[]()<>=_/\\#*+&@",
    }
    for kind, characters in members.items():
        table[list(map(ord, characters))] = kind
    return table


_KINDS = _kind_table()


def kinds_in(text: str) -> NDArray[np.uint8]:
    """Return the `Kind` of each character."""
    return _KINDS.take(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32), mode="clip")


def tidy(text: str) -> str:
    """Return the text with single spaces and without control characters."""
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(without_controls(text).split())


def without_controls(text: str) -> str:
    """Return the text without control characters other than white space."""
    return text if text.isprintable() else _CONTROLS.sub("", text)
