"""Spells a word from its glyphs, which may be accents set apart, ligatures or raised digits."""

import re
import unicodedata
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

_ACCENTS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_ENDS_IN_NUMBER = re.compile(r"\d[.,;:)]?$")


class Box(NamedTuple):
    """The room that a glyph takes on its line."""

    left: float
    right: float
    bottom: float
    height: float


def spelled(
    characters: str, start: int, stop: int, first: Box, box_of: Callable[[int], Box]
) -> str:
    """Return the word in a range of a page's characters, given the box of the first."""
    word = characters[start:stop]
    if word.isascii() and word.isalpha():
        return word
    if _RIGHT_TO_LEFT.search(word):
        # PDFium reverses such a line letter by letter, and with it the letters of each ligature.
        glyphs = [(box, list(run)) for box, run in groupby(range(start, stop), box_of)]
        if all(_RIGHT_TO_LEFT.match(letter) and letter.isalpha() for letter in word):
            glyphs.sort(key=lambda glyph: -glyph[0].right)
        word = "".join(characters[at] for _, run in glyphs for at in reversed(run))
    elif _ACCENT.search(word):
        word = _with_accents(word, list(map(box_of, range(start, stop))))
    elif _ENDS_IN_NUMBER.search(word) and len(word) < 40:
        boxes = zip(word, map(box_of, range(start, stop)), strict=True)
        word = "".join(c.translate(_RAISED) if _is_raised(box, first) else c for c, box in boxes)
    word = word.replace("\ufffe", "-").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)


def _is_raised(box: Box, first: Box) -> bool:
    return box.height < 0.9 * first.height and box.bottom > first.bottom + 0.25 * first.height


def _with_accents(word: str, boxes: list[Box]) -> str:
    """Put each accent on the letter that it is printed over. TeX prints them apart."""
    letters = list(word)
    for accent in _ACCENT.finditer(word):
        at = accent.start()
        middle = (boxes[at].left + boxes[at].right) / 2
        for beside in (at + 1, at - 1):
            is_letter = 0 <= beside < len(word) and unicodedata.category(word[beside]) in (
                "Ll",
                "Lu",
            )
            if is_letter and boxes[beside].left < middle < boxes[beside].right:
                letters[beside] = letters[beside].replace("ı", "i") + _ACCENTS[accent[0]]
                letters[at] = ""
                break
    return unicodedata.normalize("NFC", "".join(letters))
