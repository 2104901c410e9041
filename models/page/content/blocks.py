"""Groups a page's lines into blocks, which are kept or dropped whole."""

import re

import numpy as np

from models.page.parsing.elements import HEADINGS, LISTS, Booleans, Integers
from models.page.parsing.layout import Layout

_FRAMES = f"{HEADINGS} div section article aside nav header footer form"
_INVITATION = re.compile(
    r"related|recent|popular|latest|more |you (?:may|might)|read (?:more|next|also)|share"
    r"|leave a|\d* ?(?:comments?|responses?|replies|thoughts)|subscribe|sign up|newsletter|follow"
    r"|about the author|similar|recommended|customer reviews|reviews|table of contents|©|copyright",
    re.IGNORECASE,
)


class Blocks:
    """The paragraphs, headings, lists, tables and code of a page that has text.

    Any other line is a block of its own. So are those of a list or table that lays out the page.

    Attributes:
        of_line: The block of each line.
        first_lines: The first line of each block.
        owners: The element of each block.
        edges: The position at which each block starts, and then the end of the text.
        sizes: The number of visible characters in each block.
        firsts, lasts: Each element's first block, and the block after its last.
        parts: For each block, the smallest element that holds it and another block.
        is_heading: Whether each block is a heading.
        invites: Whether it is a short line such as "Related posts", which leads elsewhere.
    """

    def __init__(self, layout: Layout) -> None:
        elements, lines = layout.elements, layout.lines
        wholes = _wholes(layout)[lines.owners]
        is_first = np.ones(len(wholes) + 1, np.bool_)
        is_first[1:-1] = (wholes[1:] != wholes[:-1]) | (wholes[1:] == 0)
        numbers, bounds = is_first.cumsum() - 1, is_first.nonzero()[0]
        self.of_line, self.first_lines = numbers[:-1], bounds[:-1]
        self.owners = np.where(wholes > 0, wholes, lines.owners)[self.first_lines]
        self.edges = lines.edges[bounds]
        self.sizes = self.edges[1:] - self.edges[:-1]
        self.firsts = numbers[lines.firsts]
        self.lasts = np.where(lines.lasts > lines.firsts, numbers[lines.lasts - 1] + 1, self.firsts)
        counts = self.lasts - self.firsts
        outermost = elements.nearest(counts < counts[elements.parents])  # of like wrappers
        self.parts = outermost[elements.nearest(counts > 1)[self.owners]]
        self.is_heading = elements.has_tag(HEADINGS)[self.owners]
        texts = map(lines.texts.__getitem__, self.first_lines.tolist())
        self.invites = np.array([len(t) < 50 and bool(_INVITATION.match(t)) for t in texts])

    def sum_lines(self, by_line: np.ndarray) -> np.ndarray:
        """Return each block's sum of an amount, or a row of them, that is given for each line."""
        return np.add.reduceat(by_line, self.first_lines)

    def sum_within(
        self, by_block: np.ndarray, chosen: Integers | slice = slice(None)
    ) -> np.ndarray:
        """Return the sum of an amount, or a row of them, over the blocks of each element."""
        before = np.zeros((len(by_block) + 1, *by_block.shape[1:]))
        by_block.cumsum(axis=0, out=before[1:])
        return np.asarray(before[self.lasts[chosen]] - before[self.firsts[chosen]])

    def inside(self, element: int) -> Booleans:
        """Return which blocks hold an element's text."""
        found = np.zeros(len(self.sizes), np.bool_)
        found[self.firsts[element] : self.lasts[element]] = True
        return found

    def last_of(self, chosen: Booleans) -> Integers:
        """Return for each block the last chosen one up to itself, or else 0."""
        return np.asarray(np.maximum.accumulate(np.arange(len(chosen)) * chosen))


def _wholes(layout: Layout) -> Integers:
    """Return for each element the outermost one around it that is one block, or else 0."""
    elements, lines = layout.elements, layout.lines
    counts = lines.lasts - lines.firsts
    has_own_line = np.zeros(len(counts), np.bool_)
    has_own_line[lines.owners] = True
    is_frame = (has_own_line & elements.has_tag(_FRAMES)) | elements.has_tag("table")
    items = elements.count_within(elements.has_tag("li tr dt dd") & (counts > 0))
    is_whole = elements.has_tag(LISTS) & (elements.count_within(is_frame) == 0)
    is_whole = (is_whole & (counts <= 2 * items)) | elements.has_tag("pre p")
    is_whole |= elements.has_tag(HEADINGS) & (counts <= 3)  # a longer one was left unclosed
    return elements.nearest(is_whole & (~elements.within(is_whole)[elements.parents]))
