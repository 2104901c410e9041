"""Builds the XPaths of a page's elements."""

import re

import numpy as np

from models.page.parsing.elements import Booleans, Elements, Integers

_TOTAL_LENGTH = 10_000_000
_SHORTEST_LIMIT, _LONGEST_LIMIT = 30, 1_000
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_-]{0,40}")


def xpaths_of(elements: Elements, chosen: Integers) -> dict[int, str]:
    """Return the XPath of each block element that is chosen or holds a chosen element.

    A path that gets too long starts anew at the parent, as in `/descendant::*[812]/p[3]`.
    Otherwise memory would grow with depth times size.
    """
    count = int(np.count_nonzero(_with_ancestors(elements, chosen)[1:]))
    limit = min(max(_TOTAL_LENGTH // max(count, len(chosen), 1), _SHORTEST_LIMIT), _LONGEST_LIMIT)
    needed = _with_ancestors(elements, elements.blocks[chosen]).nonzero()[0][1:]
    names = set(filter(_PLAIN_NAME.fullmatch, elements.distinct_tags))
    positions = _positions(elements)[needed].tolist()
    paths, tags = {0: ""}, elements.tags
    parents = elements.parents[needed].tolist()
    for index, parent, position in zip(needed.tolist(), parents, positions, strict=True):
        above, tag = paths[parent], tags[index]
        if len(above) > limit:
            above = f"/descendant::*[{parent}]"
        if tag in names:
            paths[index] = f"{above}/{tag}[{position}]"
        elif len(tag) < _SHORTEST_LIMIT and '"' not in tag:
            paths[index] = f'{above}/*[name()="{tag}"][{position}]'
        else:
            paths[index] = f"/descendant::*[{index}]"
    return paths


def _with_ancestors(elements: Elements, chosen: Integers) -> Booleans:
    is_chosen = np.zeros(len(elements.tags), np.bool_)
    is_chosen[chosen] = True
    return is_chosen | (elements.count_within(is_chosen) > 0)


def _positions(elements: Elements) -> np.ndarray:
    """Return each element's position among its siblings of the same tag, from 1."""
    series = elements.parents * len(elements.distinct_tags) + elements.tag_numbers
    order = series.argsort(kind="stable")
    ordered = series[order]
    positions: np.ndarray = np.empty_like(order)
    positions[order] = np.arange(1, len(order) + 1) - ordered.searchsorted(ordered)
    return positions
