"""Puts the lines of a PDF's page in reading order.

The order of the file is mostly right, so it stands unless the page shows otherwise: columns are
read one after the other, and a block comes before those below it.
"""

import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import groupby

from models.page.pdf.lines import TextLine

_PROSE_LINE = 18  # characters
_MOST_COLUMNS = 6
_MOST_BLOCKS = 300


def columns_of(lines: list[TextLine], cuts: int = _MOST_COLUMNS) -> list[list[TextLine]]:
    """Return the page's columns, and what spans them, in order. A table's row becomes one line."""
    if not lines:
        return []
    gutter = _gutter(lines) if cuts else None
    if gutter is None:
        return [_downwards(_rows(lines))]
    columns: list[list[TextLine]] = []
    rest: list[TextLine] = []
    for band in _bands(lines, gutter):
        left = [line for line in band if line.right <= gutter]
        right = [line for line in band if line.left >= gutter]
        if _is_prose(left) and _is_prose(right):
            first, second = (right, left) if _is_right_to_left(right) else (left, right)
            columns += (
                columns_of(rest, 0) + columns_of(first, cuts - 1) + columns_of(second, cuts - 1)
            )
            rest = []
        else:
            rest += band
    if not columns:
        return columns_of(lines, 0)
    return columns + columns_of(rest, 0)


def _gutter(lines: list[TextLine]) -> float | None:
    """Return the place just left of where most lines start that have a column to their left."""
    long = [line for line in lines if len(line.text) >= _PROSE_LINE]
    leftmost = min((line.right for line in long), default=0)
    starts = Counter(round(line.left / 3) for line in long if line.left > leftmost)
    if not starts:
        return None
    ((start, count),) = starts.most_common(1)
    return 3 * start - 4 if count > 1 else None


def _bands(lines: list[TextLine], gutter: float) -> list[list[TextLine]]:
    """Cut the page above and below the lines that cross the gutter."""
    downwards = sorted(enumerate(lines), key=lambda pair: -pair[1].baseline)
    crossing = {line.row for line in lines if line.left < gutter < line.right}
    bands = groupby(downwards, lambda pair: pair[1].row in crossing)
    return [[line for _, line in sorted(band, key=lambda pair: pair[0])] for _, band in bands]


def _is_prose(lines: list[TextLine]) -> bool:
    """Return whether lines run on from one to the next, as the cells of a table do not."""
    long = [line.text for line in lines if len(line.text) >= _PROSE_LINE and not line.is_monospaced]
    running_on = sum(text[0].isalpha() and not text[0].isupper() for text in long)
    size = sum(len(line.text) for line in lines)
    return len(long) > 1 and sum(map(len, long)) > 0.7 * size and 5 * running_on >= len(long)


def _is_right_to_left(lines: list[TextLine]) -> bool:
    kinds = [unicodedata.bidirectional(line.text[0]) for line in lines]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def _rows(lines: list[TextLine]) -> list[TextLine]:
    """Join the lines that follow each other at one height."""
    rows = lines[:1]
    for line in lines[1:]:
        last = rows[-1]
        is_level = abs(line.baseline - last.baseline) < 0.55 * max(line.size, last.size)
        if line.row != last.row and not (is_level and line.left >= last.right - 1):
            rows.append(line)
            continue
        gap = max(line.left - last.right, last.left - line.right)
        spaces = round(gap / (0.6 * line.size + 0.01)) if last.is_monospaced else 1
        rows[-1] = replace(
            max(last, line, key=lambda part: len(part.text)),
            text=last.text + " " * (gap > 0.1 * line.size) * min(max(spaces, 1), 40) + line.text,
            left=min(last.left, line.left),
            right=max(last.right, line.right),
            row=line.row,
            is_bold=last.is_bold and line.is_bold,
            is_monospaced=last.is_monospaced and line.is_monospaced,
            cells=last.cells + (gap > 0.8 * line.size),
            links=last.links + line.links,
        )
    return rows


def _downwards(lines: list[TextLine]) -> list[TextLine]:
    """Move each block of lines before the first that lies below it."""
    blocks: list[list[TextLine]] = []
    for line in lines:
        if blocks and 0 < blocks[-1][-1].baseline - line.baseline < 2 * line.size:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    if len(blocks) > _MOST_BLOCKS:
        return lines
    ordered: list[tuple[float, float, list[TextLine]]] = []
    for block in blocks:
        left, right = min(line.left for line in block), max(line.right for line in block)
        below = (
            at
            for at, (other_left, other_right, other) in enumerate(ordered)
            if other[0].baseline < block[-1].baseline - block[-1].size / 2
            and other_left < right
            and left < other_right
        )
        ordered.insert(next(below, len(ordered)), (left, right, block))
    return [line for _, _, block in ordered for line in block]
