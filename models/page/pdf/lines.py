"""Reads the printed lines of a PDF's page, each with its place and its type."""

import ctypes
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pypdfium2 import raw

from models.page.pdf.glyphs import Box, spelled
from models.page.pdf.links import PdfLink, links_of

# PDFium joins the lines of a hyphenated word, and leaves a mark for the hyphen.
_PRINTED_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
_WORD = re.compile(r"\S+")
_NO_LETTER = re.compile("[\ue000-\uf8ff\ufffd]")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi\b|bx\w{0,2}\d")
_MONOSPACED = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|nimbusmon|(?:cm|sf|cmsl)tt\d")
_GUTTER = 1.2  # times the type's height
_SAMPLES = 15


@dataclass
class TextLine:
    """A printed line, or its part in one column or cell.

    Lengths are in points, on the page as it is held to be read, from the bottom left.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    row: int
    """The number of the printed line on its page, in the order of the file."""
    is_bold: bool = False
    is_monospaced: bool = False
    is_turned: bool = False
    """Whether it runs in another direction than the page's text, as a stamp in the margin does."""
    is_unmapped: bool = False
    """Whether its font does not say which letters its glyphs are."""
    cells: int = 1
    links: list[PdfLink] = field(default_factory=list)


def lines_of(page: Any, text: Any) -> list[TextLine]:
    """Return the lines of a page in the order of the file, cut at each wide gap."""
    reader = _Reader(text)
    lines, starts = [], []
    for row, printed in enumerate(_PRINTED_LINE.finditer(reader.characters)):
        for words in reader.runs_in(*printed.span()):
            if (line := reader.line(words, row)).text:
                lines.append(line)
                starts.append(words[0][0])
    for index, link in links_of(page, text) if lines else ():
        lines[max(bisect_right(starts, index) - 1, 0)].links.append(link)
    return lines


class _Reader:
    """Asks PDFium about single characters, which is slow, so mostly about the ends of words."""

    def __init__(self, text: Any) -> None:
        self._text, count = text.raw, text.count_chars()
        self._rectangle, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self.characters: str = text.get_text_range(errors="replace")
        if len(self.characters) != count:  # PDFium has left some out, so the indexes would be off
            codes = (raw.FPDFText_GetUnicode(self._text, index) for index in range(count))
            self.characters = "".join(chr(min(code, 0x10FFFF)) for code in codes)
            self.characters = self.characters.replace("\x02", "\ufffe")
        sample = range(0, count, count // _SAMPLES + 1)
        turns = Counter(self._turn(at) for at in sample if not self.characters[at].isspace())
        self._upright = max(turns, key=turns.__getitem__, default=1 + 0j)

    def runs_in(self, start: int, stop: int) -> Iterator[list[tuple[int, int, Box, Box]]]:
        """Yield the runs of words between wide gaps. A word has its range and its outer boxes."""
        run: list[tuple[int, int, Box, Box]] = []
        for word in _WORD.finditer(self.characters, start, stop):
            first, last = self._box(word.start()), self._box(word.end() - 1)
            if run:
                before = run[-1][3]
                gap = max(first.left - before.right, before.left - first.right)
                if gap > _GUTTER * min(first.height, before.height):
                    yield run
                    run = []
            run.append((*word.span(), first, last))
        if run:
            yield run

    def line(self, words: list[tuple[int, int, Box, Box]], row: int) -> TextLine:
        """Return the line of a run of words."""
        text = " ".join(spelled(self.characters, *word[:3], self._box) for word in words).strip()
        # The ends of a line may be a drop cap, a bullet or a footnote's mark.
        start, stop, *_ = max(words, key=lambda word: word[1] - word[0])
        typical = (start + stop) // 2
        fonts = [self._font(index) for index in (typical, words[0][0], words[-1][0])]
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._text, typical, x, y)
        is_turned = self._turn(typical) != self._upright
        scale = abs(complex(self._matrix.c, self._matrix.d))
        ends = words[0][2], words[-1][3]
        return TextLine(
            text,
            left=min(box.left for box in ends),
            right=max(box.right for box in ends),
            baseline=(complex(x.value, y.value) / self._upright).imag,
            size=round(abs(raw.FPDFText_GetFontSize(self._text, typical)) * scale, 1),
            row=row,
            is_bold=all(map(_BOLD.search, fonts)),
            is_monospaced=all(map(_MONOSPACED.search, fonts)),
            is_turned=is_turned,
            is_unmapped=len(text) > 3 and self._is_unmapped(typical),
        )

    def _box(self, index: int) -> Box:
        box = self._rectangle
        raw.FPDFText_GetLooseCharBox(self._text, index, box)
        if self._upright == 1:
            return Box(box.left, box.right, box.bottom, box.top - box.bottom)
        one = complex(box.left, box.bottom) / self._upright
        other = complex(box.right, box.top) / self._upright
        left, right = sorted([one.real, other.real])
        return Box(left, right, min(one.imag, other.imag), abs(one.imag - other.imag))

    def _turn(self, index: int) -> complex:
        """Return the direction in which a character is written, to the nearest eighth of a turn."""
        raw.FPDFText_GetMatrix(self._text, index, self._matrix)
        direction = complex(self._matrix.a, self._matrix.b)
        direction /= abs(direction) or 1
        return complex(round(direction.real, 0), round(direction.imag, 0)) or 1 + 0j

    def _font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._text, index, name, len(name), None)
        return name.value

    def _is_unmapped(self, index: int) -> bool:
        if _NO_LETTER.match(self.characters, index):
            return True
        return bool(raw.FPDFText_HasUnicodeMapError(self._text, index) == 1)
