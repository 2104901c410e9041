"""Describes where a line stands against the start of a page's main text."""

import numpy as np

from models.page.content.candidates import letters
from models.page.content.main_text import needs_model
from models.page.content.page_type import LEAST_LISTING
from models.page.parsing.layout import Layout

PLACE_FEATURES = "near_headline near_start near_end in_main in_page not_aside"
_PARAGRAPH = 100
_LEAST_AUTHORED = 0.15


def may_have_byline(layout: Layout, type_probabilities: np.ndarray) -> bool:
    """Return whether the names and dates on a page can be its own.

    Those of a listing or a product belong to other pages and to reviews, and a site's system
    stamps every page with the account that made it. A plain page states only what was typed.
    """
    article, forum, listing = type_probabilities[:3]
    if not needs_model(layout):
        return bool(listing <= LEAST_LISTING)
    return bool(article + forum >= _LEAST_AUTHORED and listing <= LEAST_LISTING)


class Byline:
    """The places at which a page names its author and date: by the headline, or at either end."""

    def __init__(
        self, layout: Layout, is_main: list[bool], headline: str | None, page_type: str
    ) -> None:
        self.page_type = page_type
        self._layout, self._is_main = layout, is_main
        lines, elements = layout.lines, layout.elements
        paragraphs = np.flatnonzero((lines.sizes > _PARAGRAPH) & np.array(is_main, np.bool_))
        self._start, self._end = map(int, paragraphs[[0, -1]]) if len(paragraphs) else (0, 0)
        key = letters(headline or "")
        headings = lines.firsts[elements.has_tag("h1 h2") & (lines.lasts > lines.firsts)].tolist()
        named = (line for line in headings[:8] if letters(lines.texts[line]) == key)
        self.headline: int = next(
            named, lines.firsts[layout.headlines[0]] if len(layout.headlines) else self._start
        )
        """The line of the headline, or else of the first paragraph."""
        is_aside = layout.hinted("comments comment related card sidebar") & (layout.shares < 0.4)
        self._is_aside = lines.within(is_aside)

    def nearest(self, lines: np.ndarray, count: int) -> list[int]:
        """Return up to `count` of some lines, from the headline outwards. Below it is nearer."""
        offsets = lines - self.headline
        chosen: list[int] = lines[np.maximum(offsets, -3 * offsets).argsort()[:count]].tolist()
        return chosen

    def place_of(self, line: int) -> dict[str, float]:
        """Return the `PLACE_FEATURES` of a line."""
        return {
            "near_headline": 4 / (4 + abs(line - self.headline)),
            "near_start": 4 / (4 + abs(line - self._start)),
            "near_end": 4 / (4 + abs(line - self._end)),
            "in_main": self._is_main[line],
            "in_page": not self._layout.in_template[line],
            "not_aside": not self._is_aside[line],
        }
