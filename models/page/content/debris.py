"""Finds the link bars and offers that stand within a page's content."""

import re

import numpy as np

from models.page.content.categories import tag_lines
from models.page.content.page_type import LISTING
from models.page.parsing.elements import HEADINGS, Booleans, totals_before
from models.page.parsing.layout import Layout

LINK_BARS, OFFERS = "share tags pagination breadcrumb", "consent signup"

_OFFER = re.compile(
    r"(?:subscribe|sign (?:up|in)|log in|register) (?:now )?to (?:keep|continue|read|unlock)"
    r"|this \w+ is (?:only )?for (?:\w+ )?(?:subscribers|members)"
    r"|(?:subscribe to|sign up for|join|get) (?:our|my|the) (?:\w+ )?newsletter",
    re.IGNORECASE,
)
_MOST_SHARE = 0.3  # of the content; a larger part is misnamed
_LONGEST_OFFER = 500


def debris(layout: Layout, shares: np.ndarray, type_probabilities: np.ndarray) -> Booleans:
    """Return their lines, given each element's share of the content.

    Both the name and the make-up of a part must show what it is. A listing has none.
    """
    elements, lines = layout.elements, layout.lines
    if type_probabilities.argmax() == LISTING:
        return np.zeros(len(lines.texts), np.bool_)
    is_offer = layout.hinted(OFFERS)
    for heading in (
        (elements.has_tag(HEADINGS) & (lines.lasts > lines.firsts)).nonzero()[0].tolist()
    ):
        parent, line = elements.parents[heading], lines.firsts[heading]
        if _OFFER.match(lines.texts[line]) and lines.firsts[parent] == line:
            is_offer[parent] = True
    named = ((is_offer | layout.hinted(LINK_BARS)) & (shares < _MOST_SHARE)).nonzero()[0]
    if not len(named):
        return tag_lines(layout)
    firsts, lasts = lines.firsts[named], lines.lasts[named]
    sizes, before = lines.edges[lasts] - lines.edges[firsts], totals_before(layout.prose)
    prose = before[lasts] - before[firsts]
    is_debris = prose < np.where(is_offer[named], _LONGEST_OFFER, np.maximum(sizes / 3, 20))
    has_control = elements.count_within(elements.has_tag("a button input"))[named] > 0
    fills_its_lines = 2 * (lines.stops - lines.starts)[named] > sizes
    return lines.within(named[is_debris & has_control & fills_its_lines]) | tag_lines(layout)
