"""Finds where a page's content is, and keeps all that is there and is not clearly something else.

A network gives each block's odds of being content. They are evidence of where the content lies:
the element that best covers the likely blocks is its region. Within the region, only the parts
that the markup names as something else, and the blocks with very low odds, are dropped.

The weights come from `python -m benchmarks.main_text`. They were fitted to statistics of
WCXB (Murrough Foley, CC BY 4.0) and of the benchmarks' stored webs.
"""

import numpy as np

from models.page.content.block_features import block_features
from models.page.content.blocks import Blocks
from models.page.content.comments import comment_lines, is_thread, posts_among
from models.page.content.debris import LINK_BARS, OFFERS, debris
from models.page.content.frame import in_frame
from models.page.content.network import logits
from models.page.content.page_type import PREDICTED_TYPES
from models.page.parsing.elements import BLOCKS, HEADINGS, LISTS, Booleans
from models.page.parsing.layout import Layout

MAX_LINES = 20_000
"""On longer pages, the markup alone decides, as every block costs the model a kilobyte."""
_LEAST_HINTS = 8
_ARTICLE, _OTHER = map(PREDICTED_TYPES.index, ["article", "other"])

# What the markup may call a part of the region that is no content.
_FOREIGN = (
    f"{LINK_BARS} {OFFERS} menu footer sidebar related comments advert popup overlay skip"
    " unseen spoken promotion author date meta toc button"
)
_FLOW = f"p pre blockquote li dt dd figure figcaption caption {LISTS} {HEADINGS}"
_MOST_FOREIGN = 0.4  # of the content; a larger part is misnamed
# The log-odds that comments lose, and the blocks of the frame unless they are sure to be content.
_COMMENT_LOSS, _FRAME_LOSS, _SURE = 10, 3, 2.5

# The log-odds that a block gains in a region that was found, and in one that the markup declares.
_FOUND_GAIN, _DECLARED_GAIN = 1.2, 3.7
# The share of content that a part needs to count as content, and that a declared region needs.
_PURE, _DECLARED_PURITY = 0.7, 0.25


def main_text(layout: Layout, type_probabilities: np.ndarray) -> Booleans:
    """Return which lines are main text."""
    if not needs_model(layout):
        return by_markup(layout, type_probabilities)
    blocks = Blocks(layout)
    scores = logits("main_text", block_features(layout, blocks, type_probabilities))[:, 0]
    return choose(layout, blocks, scores, type_probabilities)


def needs_model(layout: Layout) -> bool:
    """Return whether a page has the markup that the model reads. Plain pages need none."""
    lines = layout.lines
    return 0 < len(lines.texts) <= MAX_LINES and int(np.count_nonzero(lines.hints)) >= _LEAST_HINTS


def by_markup(layout: Layout, type_probabilities: np.ndarray) -> Booleans:
    """Return the lines that the markup does not call a menu, a list of tags or the like."""
    is_main = ~layout.in_template
    if (is_comment := comment_lines(layout)).any():
        is_main[is_comment] = is_thread(layout, type_probabilities)
    is_main &= ~debris(layout, layout.shares, type_probabilities)
    return is_main if is_main.any() else ~layout.in_template


def choose(
    layout: Layout, blocks: Blocks, scores: np.ndarray, type_probabilities: np.ndarray
) -> Booleans:
    """Return which lines are main text, given each block's log-odds."""
    is_article, is_comment = type_probabilities.argmax() == _ARTICLE, comment_lines(layout)
    has_posts = is_comment.any() and is_thread(layout, type_probabilities)
    if is_article and not has_posts:
        scores = scores - _COMMENT_LOSS * is_comment[blocks.first_lines]
    if type_probabilities.argmax() in (_ARTICLE, _OTHER):
        # Beside a post of a line or two, the network takes the frame's longest text for content.
        scores = scores - _FRAME_LOSS * (in_frame(layout, blocks) & (scores < _SURE))
    expected = blocks.sizes / (1 + np.exp(-scores.clip(-30, 30)))
    margins = scores - _best_threshold(scores, blocks.sizes, expected)
    shares = blocks.sum_within(expected) / expected.sum()
    # Shops and forums repeat controls within their content, so only an article's region gains.
    is_kept = _whole(layout, blocks, margins, expected, shares, type_probabilities[_ARTICLE])
    is_main: Booleans = is_kept[blocks.of_line] & ~debris(layout, shares, type_probabilities)
    if (is_footnote := layout.hinted("footnote") & layout.elements.has_tag(BLOCKS)).any():
        is_main |= layout.lines.within(is_footnote) & ~layout.in_template
    if has_posts and (is_article or not (is_main & is_comment).any()):
        is_main |= posts_among(layout, is_comment)
    headlines = layout.lines.firsts[layout.headlines]
    is_main[headlines[~layout.in_template[headlines]][:1]] = True
    return is_main


def _whole(
    layout: Layout,
    blocks: Blocks,
    margins: np.ndarray,
    expected: np.ndarray,
    shares: np.ndarray,
    trust: float,
) -> Booleans:
    """Return the blocks with a margin of 0 or more, and the rest of the content around them."""
    elements, sizes, numbers = layout.elements, blocks.sizes, np.arange(len(margins))
    is_likely = margins >= 0
    first, last = is_likely.nonzero()[0][[0, -1]]
    is_foreign = _foreign(layout, blocks, shares)
    is_foreign |= (numbers > last) & blocks.invites[blocks.last_of(blocks.is_heading)]
    region, gain = _region(layout, blocks, expected, shares, is_likely | ~is_foreign)
    gains = trust * gain * blocks.inside(region)
    is_kept = margins + gains >= 0

    # Between content, running text and captions stay whatever their odds. So does its heading.
    likely, whole = blocks.sum_within(np.array([sizes * is_likely, sizes]).T, blocks.parts).T
    is_amid = (numbers > first) & (numbers < last) & ((likely > _PURE * whole) | (gains > 0.5))
    is_flow = elements.has_tag(_FLOW)[blocks.owners] & (2 * blocks.sum_lines(layout.prose) > sizes)
    is_kept |= is_amid & is_flow & (margins > -_COMMENT_LOSS)
    is_kept = is_likely | (is_kept & ~is_foreign)
    is_kept[first:-1] |= (blocks.is_heading & ~is_foreign)[first:-1] & is_kept[first + 1 :]
    return np.asarray(is_kept)


def _best_threshold(scores: np.ndarray, sizes: np.ndarray, expected: np.ndarray) -> float:
    """Return the least score of the blocks whose text has the best expected F1."""
    order = (-scores).argsort()
    hits = expected[order].cumsum()
    return float(scores[order[(hits / (sizes[order].cumsum() + hits[-1])).argmax()]])


def _region(
    layout: Layout, blocks: Blocks, expected: np.ndarray, shares: np.ndarray, is_counted: Booleans
) -> tuple[int, float]:
    """Return the element that holds the content, and what its blocks gain for being in it."""
    hits, sizes = blocks.sum_within((np.array([expected, blocks.sizes]) * is_counted).T).T
    is_declared = layout.hinted("declared") & (shares > 0.7) & (hits > _DECLARED_PURITY * sizes)
    if is_declared.any():
        return int(is_declared.nonzero()[0][-1]), _DECLARED_GAIN
    best = int((hits / (sizes + expected.sum())).argmax())
    return best, _FOUND_GAIN * bool(hits[best] > _PURE * sizes[best])


def _foreign(layout: Layout, blocks: Blocks, shares: np.ndarray) -> Booleans:
    """Return the blocks of parts that are named as no content, or open with an invitation."""
    elements = layout.elements
    is_part = layout.hinted(_FOREIGN) & (shares < _MOST_FOREIGN)
    is_part |= np.append(blocks.invites, False)[blocks.firsts] & (shares < _MOST_FOREIGN / 4)
    in_part = elements.within(is_part & elements.has_tag(BLOCKS))[blocks.owners]
    return np.asarray(in_part | blocks.invites)
