"""Describes a page's structure in numbers, from which its type is predicted.

No feature depends on the page's topic, and the few English words are those of markup and URLs.
"""

import re
from itertools import compress

import numpy as np

from models.page.parsing.characters import Kind
from models.page.parsing.elements import HEADINGS, TAGS, Booleans, totals_before
from models.page.parsing.hints import unpack
from models.page.parsing.layout import Layout
from models.page.urls import origin_of

_URL_SIGNS = {
    "listing word": r"/(?:tags?|tagged|categor\w+|authors?|archives?|series|label|search)\b",
    "page number": r"\bpaged?[/=-]?\d|[?&](?:start|offset)=",
    "search": r"[?&](?:q|s|query|search|k|sort|filter\w*)=",
    "shop listing": r"/(?:collections?|c|shop|browse)/",
    "product": r"/(?:products?|p|dp|item|ip)/",
    "forum": r"forum|thread|topic|/t/|question|discuss",
    "article": r"/(?:blog|posts?|articles?|news|wiki|docs?)/.",
    "date at end": r"/\d{4}(?:/\d\d?){0,2}/?$",
    "index": r"^/(?:index\.\w+)?$",
    "file": r"\.\w{3,4}$",
}
_URL_PATTERNS = [re.compile(pattern, re.I) for pattern in _URL_SIGNS.values()]
URL_FEATURES = len(_URL_SIGNS) + 3
"""How many of the features, at the start, come from the page's own URL."""
_SCHEMA_TYPES = (
    ("article ", "blogposting ", " recipe "),
    (" collectionpage ", " itemlist ", " searchresultspage ", " blog "),
    (" product ", " productgroup "),
    (" discussionforumposting ", " qapage "),
    (" service ", " localbusiness ", " softwareapplication ", " course "),
)
_OPEN_GRAPH_TYPES = ("article", "website", "product", "product.group")
_COUNTED = "h1 h2 h3 h4 p li tr dt pre article img time button input"
_COUNTED_TAGS = np.array([TAGS.index(tag) for tag in _COUNTED.split()])
_PARAGRAPH = 80
_TEASERS = 54  # where the last series of `_series` stands among the features
_LENGTHS = np.array([15, 40, 100, 250, 600])


def teasers_in(features: np.ndarray) -> tuple[int, float]:
    """Return the length of a page's largest series of teasers, and its share of the content."""
    return round(float(np.expm1(2 * features[_TEASERS]))), float(features[_TEASERS + 1])


def own_prose_in(features: np.ndarray) -> tuple[float, float]:
    """Return the size of a page's own prose, and its share of the content."""
    return 1_000 * float(features[-2]), float(features[-1])


def type_features(layout: Layout) -> np.ndarray:
    """Return a page's features."""
    lines = layout.lines
    is_content = np.append(~layout.in_template, False)
    in_content = is_content[lines.firsts] & layout.elements.is_seen
    sizes = lines.sizes * is_content[:-1]
    shares = layout.share_of(sizes)
    link_numbers, own_prose = _links(layout, in_content, shares)
    numbers = [
        *_url(layout.metadata.url),
        bool(layout.numbered_next),
        bool(layout.stated_next),
        *_statements(layout),
        *link_numbers,
    ]
    parts = [
        np.array(numbers),
        _text(layout, is_content[:-1]),
        *_markup(layout, in_content, shares),
        np.array([min(own_prose / 1_000, 3), own_prose / max(sizes.sum(), 1)]),
    ]
    return np.concatenate(parts, dtype=np.float32)


def _url(url: str) -> list[float]:
    if not url:
        return [0] * URL_FEATURES
    path = url[len(origin_of(url)) :]
    steps = path.partition("?")[0].strip("/").split("/")
    signs = [bool(pattern.search(path)) for pattern in _URL_PATTERNS]
    return [*signs, 1, min(len(steps), 6) / 3, min(steps[-1].count("-"), 8) / 4]


def _statements(layout: Layout) -> list[float]:
    metadata = layout.metadata
    open_graph_type = metadata.get("og:type").lower()
    return [
        *(any(name in metadata.types for name in names) for names in _SCHEMA_TYPES),
        *(open_graph_type == name for name in _OPEN_GRAPH_TYPES),
        bool(metadata.get("article:published_time")),
        bool(metadata.get("viewport")),
        metadata.has_scripts,
        min(len(metadata.title), 100) / 50,
    ]


def _text(layout: Layout, is_content: Booleans) -> np.ndarray:
    lines = layout.lines
    sizes, prose, kinds = lines.sizes[is_content], layout.prose[is_content], lines.kinds[is_content]
    total, count = max(int(sizes.sum()), 1), max(len(sizes), 1)
    texts = list(compress(lines.texts, is_content.tolist()))
    # Lines that are all link cut the text into runs: one long run in an article, many in a list.
    is_link = prose < 0.2 * sizes
    runs = np.sort(np.bincount(is_link.cumsum(), prose, minlength=2))
    amounts = [
        lines.edges[-1],
        total,
        count,
        prose.sum(),
        runs[-1],
        runs[-2],
        is_link.sum(),
        np.count_nonzero(kinds[:, Kind.CURRENCY]),
        np.count_nonzero((kinds[:, Kind.DIGIT] >= 4) & (sizes < 60)),
        len([text for text in texts if text.endswith(("…", "...", "…]", "...]"))]),
        count - len(set(texts)),
    ]
    return np.concatenate(
        [
            np.log1p(np.array(amounts)) / 3,
            np.array(amounts[-5:]) / count,
            [prose.sum() / total, runs[-1] / total, total / max(lines.edges[-1], 1)],
            np.bincount(_LENGTHS.searchsorted(sizes), sizes, len(_LENGTHS) + 1) / total,
            np.sqrt(kinds.sum(axis=0)[Kind.DIGIT :] / total),
        ]
    )


def _links(layout: Layout, in_content: Booleans, shares: np.ndarray) -> tuple[list[float], int]:
    """Return the features of the page's links, and the size of its own prose."""
    elements, lines, anchors = layout.elements, layout.lines, layout.anchors
    own = layout.metadata.url
    origin = own and origin_of(own)
    is_inner = np.array([url != own and url.startswith(origin) for url in anchors.urls], np.bool_)
    is_counted = in_content[anchors.indexes]
    inner = (is_inner & is_counted).nonzero()[0].tolist()
    urls, texts = {anchors.urls[n] for n in inner}, [anchors.texts[n] for n in inner]
    is_anchor = np.zeros(len(shares), np.bool_)
    is_anchor[anchors.indexes[inner]] = True
    has_link = elements.count_within(is_anchor) + is_anchor > 0
    # A teaser's title is a line that is all link, and leads to another page of the site.
    is_title = np.append(lines.within(is_anchor) & (layout.prose < 0.3 * lines.sizes), False)
    is_heading = elements.has_tag(HEADINGS) & in_content
    linked_headings = is_title[lines.firsts[is_heading]]
    first_headings = [lines.texts[line] for line in lines.firsts[is_heading][:3].tolist()]
    title = layout.metadata.title.casefold()
    named = [len(text) for text in first_headings if text.casefold()[:40] in title]
    counts = [
        len(anchors.urls),
        is_counted.sum(),
        len(urls),
        len(inner) - len(urls),
        len(texts) - len(set(texts)),
        sum(len(text) > 25 for text in texts),
        sum(url.startswith(own) for url in urls) if own else 0,
        is_title.sum(),
        len(linked_headings),
        linked_headings.sum(),
        (elements.count_within(elements.has_tag("img"))[is_anchor] > 0).sum(),
        max(named, default=0),
    ]
    numbers = [
        *np.log1p(counts) / 2,
        len(inner) / max(counts[1], 1),
        counts[9] / max(counts[8], 1),
        *(linked_headings[place : place + 1].sum() for place in range(3)),
        *_series(layout, has_link, is_title, shares),
    ]
    # A teaser opens with a linked heading, or is one of several articles that each hold a link.
    titles = lines.firsts[is_heading & is_title[lines.firsts]]
    is_teaser = titles.searchsorted(lines.firsts + 3) > titles.searchsorted(lines.firsts)
    is_teaser |= elements.has_tag("article") & has_link & (shares < 0.7)
    is_teaser &= elements.count_within(is_heading) > 0
    return numbers, _own_prose(layout, is_teaser, is_title[:-1])


def _own_prose(layout: Layout, is_teaser: Booleans, is_link: Booleans) -> int:
    """Return the size of the longest run of paragraphs that are part of no teaser."""
    lines = layout.lines
    is_own = ~layout.in_template & (layout.prose + lines.kinds[:, Kind.WIDE] >= _PARAGRAPH)
    is_own &= ~lines.within(is_teaser)
    return int(np.bincount(is_link.cumsum(), layout.prose * is_own, 1).max())


def _series(
    layout: Layout, has_link: Booleans, is_title: Booleans, shares: np.ndarray
) -> list[float]:
    """Describe the largest series of like siblings: of any kind, with links, and of teasers."""
    elements, lines = layout.elements, layout.lines
    members = ((lines.lasts > lines.firsts) & (shares > 0) & (elements.codes > 0)).nonzero()[0]
    members = members[lines.stops[members] == lines.edges[lines.lasts[members]]]
    firsts, lasts = lines.firsts[members], lines.lasts[members]
    titles_before = totals_before(is_title)
    is_teaser = titles_before[np.minimum(firsts + 3, lasts)] > titles_before[firsts]
    keys = elements.parents[members] * len(TAGS) + elements.codes[members]
    series = np.sort(keys).searchsorted(keys)
    own_shares, is_tall = shares[members], lasts - firsts > 1
    numbers: list[float] = []
    for chosen in (is_tall, has_link[members], is_teaser, is_teaser & is_tall):
        counts = np.bincount(series, chosen, 1)
        totals = np.bincount(series, own_shares * chosen, 1)
        squares = np.bincount(series, (own_shares * chosen) ** 2, 1)
        # One large member among small ones is a page's frame, and no series.
        even = totals - np.sqrt(squares)
        best = even.argmax()
        numbers += [np.log1p(counts[best]) / 2, totals[best], even[best]]
    return numbers


def _markup(layout: Layout, in_content: Booleans, shares: np.ndarray) -> list[np.ndarray]:
    elements, hints = layout.elements, layout.lines.hints
    codes = elements.codes[in_content]
    hinted = (in_content & (hints > 0)).nonzero()[0]
    table = unpack(hints[hinted])
    is_frame = shares[hinted] > 0.7
    return [
        np.log1p(np.bincount(codes, minlength=len(TAGS))[_COUNTED_TAGS]) / 2,
        np.minimum(np.bincount(codes, shares[in_content], len(TAGS))[_COUNTED_TAGS[:-4]], 1),
        np.log1p(table[~is_frame].sum(axis=0)) / 2,
        table[is_frame].sum(axis=0) > 0,
        unpack(np.bitwise_or.reduce(hints, keepdims=True))[0],
    ]
