"""Rebuilds headings, paragraphs and list items from a PDF's printed lines."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7]\s*|[-–*]\s+")
_NUMBERED = re.compile(r"\(?\d{1,2}[.)]\s")
_UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")  # Chinese and Japanese
_HEADING_SIZE = 1.15  # times the body's
_MAX_HEADING_LENGTH = 200
_FULL_LINE = 0.75  # of a long line's characters
_LEAST_FULL_LINE = 35  # characters; a page of shorter lines is a list or a table
# Times the usual line spacing.
_PARAGRAPH_GAP = 1.15
_SENTENCE_GAP = 1.6


class PdfLink(NamedTuple):
    """A link's URL, which may be relative, and its text."""

    url: str
    anchor: str


@dataclass
class TextLine:
    """A printed line, or several that a hyphenated word joins. Lengths are in points."""

    text: str
    size: float
    first_baseline: float
    last_baseline: float
    links: list[PdfLink] = field(default_factory=list)


class Block(NamedTuple):
    """A heading, paragraph or list item."""

    tag: str
    text: str
    size: float
    links: list[PdfLink]


def blocks_of(pages: list[list[TextLine]]) -> list[Block]:
    """Return the blocks of all pages in reading order, without running headers and footers."""
    pages = _without_running_lines(pages)
    characters: Counter[float] = Counter()
    for page in pages:
        for line in page:
            characters[line.size] += len(line.text)
    body_size = max(characters, key=characters.__getitem__)
    larger = sorted((size for size in characters if size > _HEADING_SIZE * body_size), reverse=True)
    headings = {size: f"h{min(level, 4)}" for level, size in enumerate(larger, 1)}
    return [_block(lines, headings) for page in pages for lines in _paragraphs(page, headings)]


def _without_running_lines(pages: list[list[TextLine]]) -> list[list[TextLine]]:
    """Drop a page's first or last line if it stands apart and, numbers aside, on three pages."""

    def edges(page: list[TextLine]) -> dict[int, tuple[str, int]]:
        neighbours = {0: 1, -1: -2} if len(page) > 2 else {}
        return {
            end % len(page): (re.sub(r"\d+", "0", page[end].text), round(page[end].first_baseline))
            for end, inner in neighbours.items()
            if abs(page[end].first_baseline - page[inner].first_baseline) > 2 * page[end].size
        }

    counts = Counter(edge for page in pages for edge in edges(page).values())
    kept = []
    for page in pages:
        running = {index for index, edge in edges(page).items() if counts[edge] > 2}
        kept.append([line for index, line in enumerate(page) if index not in running])
    return kept


def _paragraphs(page: list[TextLine], headings: dict[float, str]) -> list[list[TextLine]]:
    """Group the lines. A line goes on with a full one of the same size just above it."""
    if not page:
        return []
    widths = sorted(map(_width, page))
    full = max(_FULL_LINE * widths[len(widths) * 3 // 4], _LEAST_FULL_LINE)
    gaps = [above.last_baseline - line.first_baseline for above, line in pairwise(page)]
    spacing = median([gap for gap in gaps if gap > 0] or [0])
    paragraphs = [[page[0]]]
    for (above, line), gap in zip(pairwise(page), gaps, strict=True):
        if line.size in headings:
            goes_on = 0 < gap < 1.5 * line.size
        else:
            is_in_sentence = line.text[:1].islower() and above.text[-1:] not in ".:!?"
            widest = spacing * (_SENTENCE_GAP if is_in_sentence else _PARAGRAPH_GAP)
            goes_on = _width(above) >= full and 0 < gap <= widest
        is_item = _BULLET.match(line.text) or _NUMBERED.match(line.text)
        if goes_on and abs(line.size - above.size) < 1 and not is_item:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _width(line: TextLine) -> int:
    return len(line.text) + len(_UNSPACED.findall(line.text))


def _block(lines: list[TextLine], headings: dict[float, str]) -> Block:
    text = "".join(line.text + " " * (not _UNSPACED.match(line.text[-1:])) for line in lines)
    size, links = lines[0].size, [link for line in lines for link in line.links]
    if bullet := _BULLET.match(text):
        return Block("li", text[bullet.end() :].strip(), size, links)
    tag = headings.get(size, "p") if len(text) <= _MAX_HEADING_LENGTH else "p"
    return Block(tag, text.strip(), size, links)
