"""Puts together all that one parse tells of a page, for the models to read."""

from functools import cached_property
from typing import Any

import numpy as np

from models.page.parsing.elements import BLOCKS, Booleans, Elements, Integers, totals_before
from models.page.parsing.hints import bits
from models.page.parsing.lines import Lines
from models.page.parsing.links import Anchors, notice_links
from models.page.parsing.metadata import Metadata
from models.page.parsing.microdata import microdata_of, open_graph_product
from models.page.parsing.notation import rewrite
from models.page.parsing.pagination import numbered_next_page

_TEMPLATE = bits(
    "menu footer sidebar breadcrumb consent share related comments signup advert popup skip"
)
_SEPARATORS = 3


class Layout:
    """A parsed page: its elements, lines and anchors, and what it states about itself.

    Raises:
        PageError: If the page is past one of the `limits`.
    """

    def __init__(self, html: str, url: str = "", encoding: str = "utf-8") -> None:
        self.elements = Elements(html)
        self.metadata = Metadata(self.elements, url)
        self.notation = rewrite(self.elements)
        """The elements whose text stands for a formula, struck text or an image."""
        self.lines = Lines(self.elements)
        self.anchors = Anchors(self.elements, self.lines, self.metadata.base, encoding)
        self.notice_links = notice_links(self.elements, self.metadata.base, encoding)

    def hinted(self, hints: str) -> Booleans:
        """Return which elements have any of some space-separated hints."""
        return self.lines.hints & bits(hints) > 0

    def share_of(self, by_line: Integers) -> np.ndarray:
        """Return each element's share of an amount that is given for each line."""
        before = totals_before(by_line)
        return np.asarray(
            (before[self.lines.lasts] - before[self.lines.firsts]) / (before[-1] or 1)
        )

    @property
    def structured(self) -> tuple[Any, ...]:
        """The page's JSON-LD values, and then its microdata and OpenGraph product as such."""
        metadata = self.metadata
        microdata = microdata_of(self.elements, metadata.base)
        return (*metadata.structured, *microdata, *open_graph_product(metadata))

    @cached_property
    def numbered_next(self) -> str | None:
        """The link that differs from the page's own URL only by the next page number."""
        return numbered_next_page(self.metadata.url, self.anchors.urls)

    @cached_property
    def stated_next(self) -> str | None:
        """The URL that the page links to with rel="next"."""
        pairs = zip(self.anchors.relations, self.anchors.urls, strict=True)
        stated = (url for relation, url in pairs if "next" in relation)
        url = self.metadata.related("next") or next(stated, None)
        return url if url != self.metadata.url else None

    @cached_property
    def prose(self) -> Integers:
        """The number of visible characters outside links in each line."""
        lines, anchors = self.lines, self.anchors.indexes
        starts, stops = lines.starts[anchors], lines.stops[anchors]
        stops[:-1] = np.minimum(stops[:-1], starts[1:])
        last = starts.searchsorted(lines.edges, "right")
        linked = totals_before(stops - starts)[last]
        linked -= np.maximum(np.concatenate([[0], stops])[last] - lines.edges, 0)
        return np.asarray(lines.sizes - (linked[1:] - linked[:-1]))

    @cached_property
    def shares(self) -> np.ndarray:
        """The share of the page's prose that each element holds."""
        return self.share_of(self.prose)

    @cached_property
    def headlines(self) -> Integers:
        """The <h1> elements that have text."""
        return np.flatnonzero(self.elements.has_tag("h1") & (self.lines.lasts > self.lines.firsts))

    @cached_property
    def in_template(self) -> Booleans:
        """Whether the markup puts each line in a menu, a footer or the like.

        A hint is believed only if what it leaves of the page still looks like the page: sites
        put "sidebar" on the wrapper of everything.
        """
        elements, lines, shares = self.elements, self.lines, self.shares
        is_block = elements.has_tag(BLOCKS)
        is_named = (lines.hints & _TEMPLATE > 0) & ~elements.has_tag("html body section article")
        in_content = elements.within(elements.has_tag("main article section"))
        is_region = is_named | (elements.has_tag("header") & ~in_content)
        is_region &= is_block & (shares <= 0.7)
        main_shares = np.where(self._is_main(), shares, 0)
        marks = np.zeros(len(lines.texts), np.bool_)
        if main_shares[main := main_shares.argmax()] > 0.2:
            first, last = lines.firsts[main], lines.lasts[main]
            marks[:first] = marks[last:] = True
            is_region &= (lines.firsts > first) | (lines.lasts < last)
        elif len(self.headlines):
            # Older sites mark nothing, but a row of links above the headline is a menu.
            first = lines.firsts[self.headlines[0]]
            marks[:first] = self.prose[:first] <= _SEPARATORS
        marks |= lines.within(is_region)
        if len(self.headlines) and marks[lines.firsts[self.headlines]].all():
            marks[lines.firsts[self.headlines[-1]]] = False
        return ~marks if marks.all() else marks

    def _is_main(self) -> Booleans:
        is_main = self.elements.has_tag("main")
        for index in self.hinted("main").nonzero()[0].tolist():
            is_main[index] |= self.elements.attributes[index].get("role") == "main"
        return is_main
