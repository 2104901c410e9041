"""Joins printed lines into running text, by how the document spells its words elsewhere."""

import re
from collections import Counter
from collections.abc import Iterable

UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")  # Chinese and Japanese

_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"(?<![^\W\d_])(?=([^\W\d_]+-[^\W\d_]+))")
_LAST_WORD = re.compile(r"(-?)([^\W\d_]{1,40})[-‐]$")
_KEEPS_ITS_HYPHEN = ("self", "well", "non", "half", "cross")
_LEAST_WORD = 4


class Spelling:
    """The words of a document, and those that it writes with a hyphen."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = "\n".join(lines).lower()
        self._words = Counter(_WORD.findall(text))
        self._compounds = Counter(_COMPOUND.findall(text))

    def joined(self, lines: list[str]) -> str:
        """Return the lines as one, without the hyphens that only split a word."""
        parts = []
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            if line.endswith("\xad") or self._splits_word(line, following):
                parts.append(line[:-1])
            else:
                is_tight = UNSPACED.match(line[-1]) or re.search(r"\w[-‐–—/]$", line[-2:])
                parts.append(line if is_tight else f"{line} ")
        return "".join(parts).strip()

    def with_drop_cap(self, letter: str, line: str) -> str:
        """Return a line with the large letter that opens it, which may be a word of its own."""
        word = line.partition(" ")[0].lower()
        is_word = self._words[word] > 1 and not self._words[letter.lower() + word]
        return f"{letter} {line}" if letter in "AI" and is_word else letter + line

    def _splits_word(self, line: str, following: str) -> bool:
        start, end = _LAST_WORD.search(line[-42:]), _WORD.match(following)
        if not start or not end or (end[0][0].isupper() and not start[2].isupper()):
            return False
        first, second = start[2].lower(), end[0].lower()
        whole, hyphenated = self._words[first + second], self._compounds[f"{first}-{second}"]
        if whole or hyphenated:
            return whole >= hyphenated
        # Each half has been counted once, here.
        are_words = all(
            len(half) >= _LEAST_WORD and self._words[half] > 1 for half in (first, second)
        )
        is_acronym = start[2].isupper() and len(first) > 1 and end[0].islower()
        return not (start[1] or are_words or is_acronym or first in _KEEPS_ITS_HYPHEN)
