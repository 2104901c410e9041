"""Finds the blocks that the markup puts outside a page's post."""

import re

import numpy as np

from models.page.content.blocks import Blocks
from models.page.parsing.elements import Booleans
from models.page.parsing.layout import Layout

_COPYRIGHT = re.compile(r"©|copyright", re.IGNORECASE)


def in_frame(layout: Layout, blocks: Blocks) -> Booleans:
    """Return the blocks outside the post that the first heading opens, or below the footer."""
    elements, lines = layout.elements, layout.lines
    found = np.zeros(len(blocks.sizes), np.bool_)
    is_heading = blocks.is_heading & ~layout.in_template[blocks.first_lines]
    if not is_heading.any():
        return found
    heading = is_heading.argmax()
    is_post = elements.has_tag("article") | layout.hinted("article")
    is_post &= ~layout.hinted("header title meta hero") & ~elements.has_tag("html body")
    is_post &= (blocks.firsts <= heading) & (blocks.lasts > heading + 1)
    is_post &= elements.count_within(elements.has_tag("p") & (lines.lasts > lines.firsts)) > 0
    if is_post.any():
        found = ~blocks.inside(int(is_post.argmax()))
    is_footer = layout.hinted("footer") & (blocks.firsts > heading) & (layout.shares < 0.5)
    is_footer &= ~elements.within(elements.has_tag("article blockquote figure"))
    for footer in is_footer.nonzero()[0].tolist():
        first = lines.firsts[footer]
        if any(map(_COPYRIGHT.match, lines.texts[first : min(lines.lasts[footer], first + 9)])):
            found[blocks.lasts[footer] :] = True
            break
    return found
