"""Chooses the lines of a page's main text.

The weights come from `python -m benchmarks.main_text`. They were fitted to statistics of
WCXB (Murrough Foley, CC BY 4.0).
"""

import numpy as np

from models.page.content.line_features import line_features
from models.page.content.network import logits
from models.page.parsing.elements import Booleans
from models.page.parsing.layout import Layout

MAX_LINES = 20_000
"""On longer pages, the markup alone decides, as every line costs the model a kilobyte."""
_LEAST_HINTS = 8


def main_text(layout: Layout, type_probabilities: np.ndarray) -> Booleans:
    """Return which lines are main text."""
    if not needs_model(layout):
        return ~layout.in_template
    return choose(layout, logits("main_text", line_features(layout, type_probabilities))[:, 0])


def needs_model(layout: Layout) -> bool:
    """Return whether a page has the markup that the model reads. Plain pages need none."""
    lines = layout.lines
    return 0 < len(lines.texts) <= MAX_LINES and int(np.count_nonzero(lines.hints)) >= _LEAST_HINTS


def choose(layout: Layout, scores: np.ndarray) -> Booleans:
    """Return the lines whose text has the best expected F1, given each line's log-odds."""
    elements, lines = layout.elements, layout.lines
    sizes = lines.sizes
    # A list, a table or a block of code is kept or dropped whole.
    wholes = elements.nearest(elements.has_tag("pre"))[lines.owners]
    is_item = elements.has_tag("li tr")[lines.owners] & (wholes == 0)
    wholes = np.where(is_item, elements.parents[lines.owners], wholes)
    probabilities = 1 / (1 + np.exp(-scores.clip(-30, 30)))
    means = np.bincount(wholes, probabilities * sizes)[wholes] / np.bincount(wholes, sizes)[wholes]
    probabilities = np.where(wholes > 0, means, probabilities)
    order = (-probabilities).argsort()
    hits = (probabilities * sizes)[order].cumsum()
    last = order[(hits / (sizes[order].cumsum() + hits[-1])).argmax()]
    is_main: Booleans = probabilities >= probabilities[last]
    headlines = lines.firsts[layout.headlines]
    is_main[headlines[~layout.in_template[headlines]][:1]] = True
    return is_main
