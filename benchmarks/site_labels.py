"""Labels the lines of posts and manuals by what recurs on their site, without any gold text.

WCXB has few short posts and few old layouts, where a sidebar outweighs the content.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.data import DATA, records
from benchmarks.page_labels import site_in
from models.page.content.comments import comment_lines
from models.page.content.page_type import likeliest_type, type_probabilities
from models.page.content.type_features import type_features
from models.page.parsing.elements import BLOCKS
from models.page.parsing.layout import Layout

_SAMPLE, _KEPT = 30, 12  # pages of each site


def recurrence_labelled(web: str) -> Iterator[tuple[Layout, np.ndarray, np.ndarray]]:
    """Yield some articles of each site, with their lines' labels and which of those are known."""
    by_site = defaultdict(list)
    for page in records(DATA / f"webs/{web}/pages.jsonl.xz"):
        by_site[site_in(page["url"])].append(page)
    for pages in by_site.values():
        sample = random.Random(0).sample(pages, min(len(pages), _SAMPLE))
        layouts = [Layout(page["html"], page["url"]) for page in sample]
        articles = list(filter(_is_article, layouts))
        counts = Counter(text for layout in articles for text in set(layout.lines.texts))
        for layout in articles[:_KEPT] if len(articles) >= _KEPT / 2 else ():
            recurrence = np.array([counts[text] for text in layout.lines.texts])
            if labelled := _labels(layout, recurrence == 1, recurrence > len(articles) / 2):
                yield layout, *labelled


def _is_article(layout: Layout) -> bool:
    return likeliest_type(type_probabilities(type_features(layout))) == "article"


def _labels(
    layout: Layout, is_unique: np.ndarray, recurs: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Content is the smallest element with most of the page's own prose. What recurs is none."""
    lines, is_comment = layout.lines, comment_lines(layout)
    own = layout.prose * (is_unique & ~is_comment & ~layout.in_template & (layout.prose > 50))
    if not own.any():
        return None
    holders = (layout.share_of(own) > 0.8) & layout.elements.has_tag(BLOCKS)
    inside = lines.within(holders.nonzero()[0][-1:])
    first, last = (own * inside).nonzero()[0][[0, -1]]
    numbers = np.arange(len(own))
    is_between = (numbers >= first) & (numbers <= last)
    is_content = is_between & ~is_comment & ~layout.in_template
    is_other = ~is_between & (recurs | is_comment | layout.in_template)
    return is_content.astype(float), is_content | is_other
