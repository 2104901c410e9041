"""Labels a page's lines as main text or boilerplate, given its gold main text or its markup."""

import re
from collections import Counter, defaultdict

import numpy as np

from benchmarks.data import f1
from models.page.parsing.elements import BLOCKS
from models.page.parsing.layout import Layout

_RUN = 4


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def word_f1(said: str, true: str) -> float:
    """Return WCXB's measure: the F1 of two texts as bags of words."""
    ours, gold = Counter(words(said)), Counter(words(true))
    return f1((ours & gold).total(), ours.total(), gold.total())


def line_labels(texts: list[str], in_template: np.ndarray, gold_text: str) -> np.ndarray:
    """Return the share of each line's words that the gold text has.

    Each gold word is given to one line. Long lines choose first, and then the short lines that
    are nearest to them, so that a menu entry does not take the words of a heading.
    """
    if not texts:
        return np.zeros(0)
    gold, lines = words(gold_text), [words(text) for text in texts]
    places = defaultdict(list)
    for length in range(1, _RUN + 1):
        for start in range(len(gold) - length + 1):
            places[tuple(gold[start : start + length])].append(start)
    owners, labels = [-1] * len(gold), np.zeros(len(lines))

    def match(number: int) -> None:
        line, found = lines[number], set()
        length, last = min(len(line), _RUN), -2
        for offset in range(len(line) - length + 1):
            run = line[offset : offset + length]
            follows = last >= 0 and gold[last + 1 : last + 1 + length] == run
            starts = [last + 1] if follows else places.get(tuple(run), [])
            open_ended = (at for at in starts if owners[at + length - 1] < 0)
            free = (at for at in open_ended if owners[at] in (-1, number))
            if (last := next(free, -2)) >= 0:
                owners[last : last + length] = [number] * length
                found.update(range(offset, offset + length))
        labels[number] = len(found) / len(line)

    long = [number for number, line in enumerate(lines) if len(line) >= 2 * _RUN]
    for number in sorted(long, key=lambda number: (in_template[number], -len(lines[number]))):
        match(number)
    nearness = np.convolve(labels, np.exp(-abs(np.arange(-60, 61)) / 8))[60:-60]
    short = [number for number, line in enumerate(lines) if 0 < len(line) < 2 * _RUN]
    for number in sorted(short, key=lambda n: (in_template[n], len(lines[n]) < 3, -nearness[n])):
        match(number)
    # A line without words, such as a bracket in code, goes with the lines around it.
    worded = np.flatnonzero([len(line) for line in lines])
    return np.interp(np.arange(len(lines)), worded, labels[worded]) if len(worded) else labels


def declared_labels(layout: Layout, attribute: str) -> np.ndarray:
    """Return 1 for the lines in the element with an attribute, but for its navigation and forms."""
    elements, lines = layout.elements, layout.lines
    is_region = np.array([attribute in own for own in elements.attributes])
    is_other = layout.hinted("menu footer breadcrumb share related toc pagination")
    is_other = (is_other | elements.has_tag("form")) & elements.has_tag(BLOCKS)
    is_other &= (elements.nearest(is_region)[elements.parents] > 0) & (layout.shares < 0.3)
    return (lines.within(is_region) & ~lines.within(is_other)).astype(float)
