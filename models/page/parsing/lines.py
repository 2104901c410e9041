"""Cuts a page's text into lines, at every block boundary but those within a short row."""

from functools import cached_property
from itertools import compress

import numpy as np

from models.page import limits
from models.page.parsing.characters import Kind, kinds_in, tidy, without_controls
from models.page.parsing.elements import BLOCKS, BREAK, Booleans, Elements, Integers, integers
from models.page.parsing.hints import bits, hints_of
from models.page.parsing.rows import find_rows

_OWN_LINES = bits("menu footer sidebar breadcrumb consent share related comments advert popup")


class Lines:
    """The lines of a page, and where each element lies among them.

    Attributes:
        texts: The tidied lines.
        owners: The innermost block element around each line.
        edges: The position at which each line starts, and then the end of the text.
        code: The text with its layout, for the preformatted lines that tidying changed.
        starts, stops: The positions between which each element's text lies.
        firsts, lasts: Each element's first line, and the line after its last.
        hints: Each element's bit mask of hints.

    Raises:
        PageError: If the page has too many lines.
    """

    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        text = "".join(elements.pieces)
        kinds = kinds_in(text)
        visible = kinds.nonzero()[0]
        self._kinds = kinds[visible]
        lengths = integers(map(len, elements.pieces))
        positions = visible.searchsorted(lengths.cumsum() - lengths)
        self.starts, self.stops = positions[elements.opens], positions[elements.closes]
        # In code, classes such as "comment" and "title" name tokens.
        is_named = (self.stops > self.starts) & ~elements.in_code
        self.hints = hints_of(elements, is_named.nonzero()[0])
        self.code: dict[int, str] = {}
        self._cut(text.split(BREAK), positions)
        self._locate_elements()
        is_region = (self.hints & _OWN_LINES > 0) & (self.stops - self.starts < len(visible) / 2)
        spans = np.array([self.firsts, self.lasts])
        if (rows := find_rows(elements, self.texts, self.owners, spans, is_region)).size:
            self._join(*rows)
            self._locate_elements()

    @cached_property
    def sizes(self) -> Integers:
        """The number of visible characters in each line."""
        return np.asarray(self.edges[1:] - self.edges[:-1])

    @cached_property
    def kinds(self) -> Integers:
        """A row for each line, with its number of characters of each `Kind`."""
        cells = np.arange(0, len(self.texts) * len(Kind), len(Kind)).repeat(self.sizes)
        counts = np.bincount(cells + self._kinds, minlength=len(self.texts) * len(Kind))
        return counts.reshape(-1, len(Kind))

    def within(self, chosen: Booleans | Integers) -> Booleans:
        """Return which lines hold text of any of the chosen elements."""
        count = len(self.edges)
        opened = np.bincount(self.firsts[chosen], minlength=count)
        return (opened - np.bincount(self.lasts[chosen], minlength=count)).cumsum()[:-1] > 0

    def _cut(self, stretches: list[str], positions: Integers) -> None:
        """Make lines of the stretches of text between two breaks."""
        elements = self._elements
        opening = elements.has_tag(f"{BLOCKS} br hr").nonzero()[0]
        closing = elements.has_tag(BLOCKS).nonzero()[0]
        breaks = np.concatenate([[0], elements.opens[opening], elements.closes[closing]])
        inside = np.concatenate([[0], opening, elements.parents[closing]])
        order = breaks.argsort()
        edges = np.append(positions[breaks[order]], len(self._kinds))
        filled = (edges[1:] > edges[:-1]).nonzero()[0]
        limits.LINES.check(len(filled))
        self.owners = elements.blocks[inside[order[filled]]]
        self.edges = np.append(edges[filled], len(self._kinds))
        raw = [stretches[index] for index in filled.tolist()]
        if (is_pre := elements.has_tag("pre")).any():
            self._cut_code(raw, (elements.within(is_pre)[self.owners]).tolist())
        else:
            self.texts = list(map(tidy, raw))

    def _cut_code(self, stretches: list[str], are_code: list[bool]) -> None:
        """Make a line of each stretch, or of each of its own lines if it is preformatted."""
        breaks = sum(code.count("\n") for code in compress(stretches, are_code))
        limits.LINES.check(len(stretches) + breaks)
        self.texts, counts = [], []
        for stretch, is_code in zip(stretches, are_code, strict=True):
            before = len(self.texts)
            if is_code:
                self._add_code(stretch)
            elif text := tidy(stretch):
                self.texts.append(text)
            counts.append(len(self.texts) - before)
        self.owners = self.owners.repeat(counts)
        self.edges = integers([0] + [len(text) - text.count(" ") for text in self.texts]).cumsum()

    def _add_code(self, code: str) -> None:
        """Add the lines of preformatted text. Blank lines are kept in the layout of the next."""
        before, blank = len(self.texts), ""
        for raw in code.split("\n"):
            if text := tidy(raw):
                if blank or text != raw:
                    self.code[len(self.texts)] = blank + without_controls(raw).rstrip()
                self.texts.append(text)
            blank = "" if text or len(self.texts) == before else blank + "\n"

    def _locate_elements(self) -> None:
        self.firsts = self.edges.searchsorted(self.starts, "right") - 1
        self.lasts = np.where(
            self.stops > self.starts, self.edges.searchsorted(self.stops), self.firsts
        )

    def _join(self, holders: Integers, firsts: Integers, lasts: Integers) -> None:
        is_kept = np.ones(len(self.texts), np.bool_)
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            self.texts[first] = " ".join(self.texts[first:last])
            is_kept[first + 1 : last] = False
        self.owners[firsts] = holders
        kept = is_kept.nonzero()[0]
        old_numbers = enumerate(kept.tolist())
        self.code = {new: self.code[old] for new, old in old_numbers if old in self.code}
        self.texts = list(compress(self.texts, is_kept.tolist()))
        self.owners, self.edges = self.owners[kept], np.append(self.edges[kept], self.edges[-1])
