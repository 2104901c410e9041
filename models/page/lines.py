"""Builds a page's lines from the stretches of text between its block boundaries.

Divs cut up list items and table rows, so a short item or row is joined again.
"""

import re
from bisect import bisect_right
from itertools import accumulate, compress

from models.page.boilerplate import Region, role_of
from models.page.walk import HEADINGS, ITEMS, LISTS, Notes

_NEVER_JOINED = LISTS | {"h1"}
_SHORT_ITEM = 250
_ITEM_STRETCHES = 500  # the most that are looked at, or nested items would cost depth times size
_HEADING_LENGTH = 80
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ufffe\uffff]")


class Lines:
    """The lines of a page. A blank stretch gives no line, and a preformatted one several."""

    def __init__(self, notes: Notes) -> None:
        self._paths = [owner[3] for owner in notes.owners]
        self._stretches = [
            "" if not raw or raw.isspace() else _tidy_lines(raw) if "/pre[" in path else tidy(raw)
            for raw, path in zip(notes.stretches(), self._paths, strict=True)
        ]
        self._headings, self._heading_ends = [""], [0]
        regions, headlines = self._read_blocks(notes)
        counts = [text.count("\n") + 1 if text else 0 for text in self._stretches]
        self.before = before = [0, *accumulate(counts)]
        """For each stretch, the number of lines before it."""
        self.texts = "\n".join(filter(None, self._stretches)).split("\n") if before[-1] else []
        self.xpaths = [
            path
            for path, count in compress(zip(self._paths, counts, strict=True), counts)
            for _ in range(count)
        ]
        self.regions = [Region(role, before[start], before[stop]) for role, start, stop in regions]
        self.headlines = [before[start] for start in headlines]

    def heading_above(self, stretch: int) -> str:
        """Return the last heading that ends before a stretch."""
        return self._headings[bisect_right(self._heading_ends, stretch) - 1]

    def _read_blocks(self, notes: Notes) -> tuple[list[Region], list[int]]:
        """Join items and record headings. Return the regions and the <h1>s, by stretch."""
        filled = [0, *accumulate(map(bool, self._stretches))]
        regions, headlines, broken = [], [], notes.broken
        barrier = 0  # the start of the latest block that keeps an item from being joined
        for (_, tag, attributes, xpath, start), stop in notes.blocks:
            if filled[start] == filled[stop]:
                continue
            if tag in HEADINGS:
                self._note_heading(bisect_right(filled, filled[start]) - 1, stop)
                if tag == "h1":
                    headlines.append(start)
            elif tag in ITEMS and stop > start + 1 and barrier < start and start not in broken:
                self._join(start, stop, xpath)
            if role := role_of(tag, attributes):
                regions.append(Region(role, start, stop))
            if role or tag in _NEVER_JOINED or start in broken:
                barrier = start
        return regions, headlines

    def _note_heading(self, start: int, stop: int) -> None:
        text = next(filter(None, self._stretches[start : start + _ITEM_STRETCHES]))
        self._headings.append(text.partition("\n")[0][:_HEADING_LENGTH])
        self._heading_ends.append(stop)

    def _join(self, start: int, stop: int, xpath: str) -> None:
        """Join a short item into its last stretch, which its anchors then belong to."""
        if stop - start > _ITEM_STRETCHES:
            return
        stretches = self._stretches
        parts = list(compress(range(start, stop), stretches[start:stop]))
        text = "\n".join(filter(None, stretches[start:stop]))
        if "\n" not in text or len(text) - text.count("\n") <= _SHORT_ITEM:
            stretches[start:stop] = [""] * (stop - start)
            stretches[parts[-1]], self._paths[parts[-1]] = text.replace("\n", " "), xpath


def tidy(text: str) -> str:
    """Return the text with single spaces and without control characters."""
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_CONTROLS.sub("", text).split())


def _tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(tidy, text.split("\n"))))
