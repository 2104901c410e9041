"""Rebuilds headings, paragraphs, list items and code from a PDF's printed lines."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from models.page.pdf.lines import TextLine
from models.page.pdf.links import PdfLink
from models.page.pdf.order import columns_of
from models.page.pdf.running import without_running_lines
from models.page.pdf.spelling import UNSPACED, Spelling

_BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7]\s*|[-–*]\s+")
_NUMBERED = re.compile(r"\(?\d{1,2}[.)]\s|\[\d{1,3}\]\s")
_SECTION = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.?\s")
_LEADERS = re.compile(r"(?: ?\.){5,} ?")  # in a table of contents
_SENTENCE_END = re.compile(r"[.:!?。][\"”’)\]]?$")
_HEADING_SIZE = 1.15  # times the body's
_DROP_CAP_SIZE = 1.8
_MAX_HEADING_LENGTH = 200
_MAX_BOLD_HEADING_LENGTH = 100
_FULL_LINE = 0.75  # of a long line's characters
_LEAST_FULL_LINE = 35  # characters; shorter lines are a list or a table, unless they are a column
# Times the usual line spacing.
_PARAGRAPH_GAP = 1.15
_SENTENCE_GAP = 1.6

_Paragraph = list[TextLine]


class Block(NamedTuple):
    """A heading, paragraph, list item or piece of code."""

    tag: str
    text: str
    size: float
    links: list[PdfLink]


def blocks_of(pages: list[list[TextLine]]) -> list[Block]:
    """Return the blocks of all pages in reading order, without running headers and footers."""
    lines = [line for page in pages for line in page]
    spelling, size = Spelling(line.text for line in lines), _body_size(lines)
    _forget_common_styles(lines)
    upright = [[line for line in page if not line.is_turned] for page in pages]
    paragraphs: list[_Paragraph] = []
    for page in without_running_lines(upright, size):
        columns = columns_of(_with_drop_caps(page, size, spelling))
        for column in columns:
            least_full = _LEAST_FULL_LINE if len(columns) == 1 else _LEAST_FULL_LINE // 2
            _go_on(paragraphs, _paragraphs(column, size, least_full))
    levels = _heading_levels(paragraphs, size, spelling)
    blocks = [_block(own, levels.get(at), spelling) for at, own in enumerate(paragraphs)]
    # Stamps and watermarks come last, and once, so that they break no sentence.
    turned = {line.text: line.links for line in lines if line.is_turned}
    return blocks + [Block("p", text, 0, links) for text, links in turned.items()]


def _body_size(lines: list[TextLine]) -> float:
    characters: Counter[float] = Counter()
    for line in lines:
        characters[line.size] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0)


def _forget_common_styles(lines: list[TextLine]) -> None:
    """Bold or monospaced type marks nothing in a document that is set in it."""
    most = 0.7 * sum(len(line.text) for line in lines)
    is_bold = sum(len(line.text) for line in lines if line.is_bold) > most
    is_typed = sum(len(line.text) for line in lines if line.is_monospaced) > most
    for line in lines:
        line.is_bold &= not is_bold
        line.is_monospaced &= not is_typed


def _with_drop_caps(page: list[TextLine], size: float, spelling: Spelling) -> list[TextLine]:
    """Return the lines, with each large first letter as part of the line that it opens."""
    letters = [x for x in page if len(x.text) == 1 and x.size > _DROP_CAP_SIZE * size][:20]
    for letter in filter(lambda letter: letter.text.isupper(), letters):
        beside = [
            line
            for line in page
            if -size < line.left - letter.right < 2 * size
            and -size / 2 < line.baseline - letter.baseline < letter.size
            and line.size < letter.size / 1.5
        ]
        if beside:
            first = max(beside, key=lambda line: line.baseline)
            first.text = spelling.with_drop_cap(letter.text, first.text)
            for line in beside:
                line.left = letter.left
            page = [line for line in page if line is not letter]
    return page


def _paragraphs(column: list[TextLine], size: float, least_full: int) -> list[_Paragraph]:
    """Group the lines. A line goes on with a full one of the same type just above it."""
    widths = sorted(map(_width, column))
    full = max(_FULL_LINE * widths[len(widths) * 3 // 4], least_full)
    gaps = [above.baseline - line.baseline for above, line in pairwise(column)]
    spacing = median([gap for gap in gaps if 0 < gap < 3 * size] or [1.2 * size])
    margin = sorted(line.right for line in column)[len(column) * 3 // 4]
    is_justified = sum(abs(line.right - margin) < 1 for line in column) > max(len(column) / 2, 3)

    def is_stretched(line: TextLine) -> bool:
        return is_justified and abs(line.right - margin) < 1

    for line in filter(is_stretched, column):
        if line.cells > line.text.count(" ") and line.text[-1] not in "0123456789%":
            line.cells = 1  # its gaps are only wide spaces
    paragraphs = [[column[0]]]
    for (above, line), gap in zip(pairwise(column), gaps, strict=True):
        # A line's size is that of its longest word, which may be code in smaller type.
        is_alike = abs(line.size - above.size) < (1 if above.size > _HEADING_SIZE * size else 1.6)
        is_full = _width(above) >= full or (is_stretched(above) and above.cells == 1)
        if line.size > _HEADING_SIZE * size:
            goes_on = 0 < gap < 1.5 * line.size and not _SECTION.match(line.text)
        elif above.is_monospaced and line.is_monospaced:
            goes_on = 0 < gap < 3 * spacing
        elif _is_in_sentence(above, line):
            goes_on = (is_full or above.text.endswith("-")) and 0 < gap <= spacing * _SENTENCE_GAP
            goes_on &= not paragraphs[-1][0].is_monospaced
        else:
            is_indented = line.left > above.left + 0.8 * size and _SENTENCE_END.search(above.text)
            goes_on = is_full and 0 < gap <= spacing * _PARAGRAPH_GAP
            goes_on &= (above.is_bold, above.is_monospaced) == (line.is_bold, line.is_monospaced)
            goes_on &= not (is_indented and len(paragraphs[-1]) > 1)
        may_be_item = _NUMBERED.match(paragraphs[-1][0].text) or not above.text[-1].islower()
        is_item = _BULLET.match(line.text) or (may_be_item and _NUMBERED.match(line.text))
        is_apart = is_item or line.cells > 1 or above.cells > 2 or _LEADERS.search(above.text)
        if goes_on and is_alike and (line.is_monospaced or not is_apart):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _go_on(paragraphs: list[_Paragraph], column: list[_Paragraph]) -> None:
    """Add a column's paragraphs. The first may finish one that footnotes have interrupted."""
    first = column[0][0]
    earlier = (own for own in reversed(paragraphs[-10:]) if own[-1].size > first.size - 0.5)
    if (last := next(earlier, None)) and last[-1].size < first.size + 0.5:
        is_prose = _width(last[-1]) >= _LEAST_FULL_LINE // 2 and last[-1].cells == first.cells == 1
        is_prose &= not (last[-1].is_monospaced or first.is_monospaced or first.is_bold)
        is_open = len(last) > 1 and _width(last[-1]) > 0.9 * _width(last[-2])
        is_open &= not _SENTENCE_END.search(last[-1].text) and first.text[0].isalpha()
        if is_prose and (is_open or _is_in_sentence(last[-1], first)):
            last += column.pop(0)
    paragraphs += column


def _is_in_sentence(above: TextLine, line: TextLine) -> bool:
    return line.text[0].islower() and not _SENTENCE_END.search(above.text)


def _width(line: TextLine) -> int:
    return len(line.text) + len(UNSPACED.findall(line.text))


def _heading_levels(
    paragraphs: list[_Paragraph], size: float, spelling: Spelling
) -> dict[int, int]:
    """Return the level of each paragraph that is a heading, by its type and its number's depth."""
    styles: dict[int, tuple[int, int]] = {}
    for at, lines in enumerate(paragraphs):
        text, first = spelling.joined([line.text for line in lines[:9]]), lines[0]
        is_large = first.size > _HEADING_SIZE * size and len(text) <= _MAX_HEADING_LENGTH
        is_bold = all(line.is_bold for line in lines) and first.size > size - 1.5
        is_bold &= len(text) <= _MAX_BOLD_HEADING_LENGTH and text[-1] not in ".,;"
        section = _SECTION.match(text)
        is_row = first.cells > 1 + bool(section) or _LEADERS.search(text) or _BULLET.match(text)
        if (is_large or is_bold) and not is_row and sum(map(str.isalpha, text)) > 1:
            styles[at] = -round(first.size), section[1].count(".") if section else 0
    # A style that is used once, as on a title page, takes up no level.
    counts = Counter(styles.values())
    ranked = [style for style in counts if counts[style] > 1 or style == min(counts)]
    return {at: min(1 + sum(other < own for other in ranked), 6) for at, own in styles.items()}


def _block(lines: _Paragraph, level: int | None, spelling: Spelling) -> Block:
    size, links = lines[0].size, [link for line in lines for link in line.links]
    if not level and all(line.is_monospaced for line in lines):
        margin, width = min(line.left for line in lines), 0.6 * size + 0.01
        rows = (" " * min(round((line.left - margin) / width), 80) + line.text for line in lines)
        return Block("pre", "\n".join(rows), size, links)
    text = _LEADERS.sub(" … ", spelling.joined([line.text for line in lines]))
    if bullet := _BULLET.match(text):
        return Block("li", text[bullet.end() :].strip(), size, links)
    return Block(f"h{level}" if level else "p", text, size, links)
