"""Records the markup within the main text, from which Markdown is written later."""

import re

import numpy as np

from models.page.page import Spans
from models.page.parsing.characters import tidy
from models.page.parsing.elements import Booleans, totals_before
from models.page.parsing.layout import Layout
from models.page.urls import resolve

_LANGUAGE = re.compile(
    r"(?:\blang(?:uage)?-|\bhighlight-(?:source-)?|brush: ?|sourceCode )([\w+#]+)"
)
_NO_LANGUAGE = ("default", "none", "plaintext", "text", "fallback")
_MAX_IMAGES = 1_000
_MAX_IMAGE_TEXT = 300


def spans_of(layout: Layout, is_main: Booleans) -> Spans:
    """Return the links, images, emphasis, code and table cells of the main text."""
    elements, lines, anchors = layout.elements, layout.lines, layout.anchors
    before = totals_before(is_main)
    has_main = before[lines.lasts] > before[lines.firsts]
    is_kept = elements.has_tag("b strong i em code pre table tr") & has_main
    is_kept[anchors.indexes] = has_main[anchors.indexes]
    is_kept |= elements.has_tag("td th") & has_main[elements.parents]
    if lines.code:  # highlighters wrap every token
        is_kept &= (elements.nearest(elements.has_tag("pre")) == 0)[elements.parents]
    values = dict(zip(anchors.indexes.tolist(), anchors.urls, strict=True))
    # An image stands within a line or between two, which must be main text.
    is_beside = np.append(is_main, False)[lines.firsts] & (before[lines.firsts] > 0)
    for index in (elements.has_tag("img") & is_beside).nonzero()[0][:_MAX_IMAGES].tolist():
        get = elements.attributes[index].get
        if text := tidy(get("alt", "")[:_MAX_IMAGE_TEXT]):
            source = get("data-src") or get("src")
            values[index] = f"{(source and resolve(layout.metadata.base, source)) or ''} {text}"
            is_kept[index] = True
    for index in elements.find("pre"):
        values[index] = _language(layout, index)
    kept = is_kept.nonzero()[0]
    indexes = kept.tolist()
    return Spans(
        tuple([elements.tags[index] for index in indexes]),
        tuple(lines.starts[kept].tolist()),
        tuple(lines.stops[kept].tolist()),
        tuple(
            [
                values.get(index) or elements.attributes[index].get("colspan", "")[:3]
                for index in indexes
            ]
        ),
    )


def _language(layout: Layout, pre: int) -> str:
    """Return the language that a highlighter names on a <pre>, its first child or its wrappers."""
    elements = layout.elements
    parent = elements.parents[pre]
    for index in (min(pre + 1, elements.ends[pre] - 1), pre, parent, elements.parents[parent]):
        get = elements.attributes[index].get
        names = f"lang-{get('data-lang') or get('data-language', '')} {get('class', '')}"
        if match := _LANGUAGE.search(names[:300]):
            return "" if match[1].lower() in _NO_LANGUAGE else match[1].lower()
    return ""
