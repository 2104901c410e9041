"""Records the markup within the main text, from which Markdown is written later."""

import re
from itertools import count

import numpy as np

from models.page.page import Spans
from models.page.parsing.elements import HEADINGS, Booleans, Elements, totals_before
from models.page.parsing.images import images_of
from models.page.parsing.layout import Layout

_LANGUAGE = re.compile(
    r"(?:\blang(?:uage)?-|\bhighlight-(?:source-)?|brush: ?|sourceCode )([\w+#]+)"
)
_NO_LANGUAGE = ("default", "none", "plaintext", "text", "fallback")
_ITEM_NUMBER = re.compile(r"\s*\d{1,8}\s*")
_MAX_ANCHOR = 200


def spans_of(layout: Layout, is_main: Booleans, xpaths: dict[int, str]) -> Spans:
    """Return the links, images, emphasis, code, formulas and table cells of the main text."""
    elements, lines, anchors = layout.elements, layout.lines, layout.anchors
    before = totals_before(is_main)
    has_main = before[lines.lasts] > before[lines.firsts]
    is_kept = elements.has_tag("b strong i em dt code pre table") & has_main
    is_kept[anchors.indexes] = has_main[anchors.indexes]
    is_row = elements.has_tag("tr") & has_main[elements.nearest(elements.has_tag("table"))]
    is_cell = elements.has_tag("td th") & is_row[elements.parents]
    # Highlighters wrap every token.
    is_kept = (is_kept | is_row | is_cell) & (~elements.within(elements.has_tag("pre")))[
        elements.parents
    ]
    values = dict(zip(anchors.indexes.tolist(), anchors.urls, strict=True))
    for index in (elements.has_tag("pre") & is_kept).nonzero()[0].tolist():
        values[index] = _language(layout, index)
    for index in is_cell.nonzero()[0].tolist():
        own = elements.attributes[index]
        if "colspan" in own or "rowspan" in own:
            values[index] = "x".join(own.get(n, "").strip()[:4] for n in ("colspan", "rowspan"))
    notation = {at: tag for at, tag in layout.notation.items() if has_main[at] and tag != "img"}
    others = images_of(layout, is_main) | _item_numbers(layout, has_main, xpaths)
    is_kept[[*notation, *others]] = True
    values |= others
    notation |= dict.fromkeys(elements.find("pre"), "pre")  # some only act as one
    kept = is_kept.nonzero()[0]
    indexes = kept.tolist()
    return Spans(
        tuple([notation.get(index) or elements.tags[index] for index in indexes]),
        tuple(lines.starts[kept].tolist()),
        tuple(lines.stops[kept].tolist()),
        tuple([values.get(index, "") for index in indexes]),
    )


def anchors_of(layout: Layout, is_main: Booleans) -> tuple[tuple[int, str], ...]:
    """Return the line of each heading of the main text, and the URL fragment for it or ""."""
    elements, lines = layout.elements, layout.lines
    is_heading = elements.has_tag(HEADINGS) & (lines.lasts > lines.firsts)
    headings = (is_heading & np.append(is_main, False)[lines.firsts]).nonzero()[0]
    # Elements that start where a heading does: its section, or an empty target just before it.
    firsts = lines.starts.searchsorted(lines.starts[headings])
    found = []
    for heading, first in zip(headings.tolist(), firsts.tolist(), strict=True):
        inside = range(heading, min(elements.ends[heading], heading + 6))
        nearby = (*inside, *range(heading - 1, max(first, heading - 4) - 1, -1))
        names = (_target_name(elements, index) for index in nearby)
        found.append((int(lines.firsts[heading]), next(filter(None, names), "")))
    return tuple(found)


def _target_name(elements: Elements, index: int) -> str:
    own, tag = elements.attributes[index], elements.tags[index]
    name = own.get("id") or (own.get("name", "") if tag == "a" else "")
    return name if len(name) <= _MAX_ANCHOR and elements.is_seen[index] and tag != "svg" else ""


def _item_numbers(layout: Layout, has_main: Booleans, xpaths: dict[int, str]) -> dict[int, str]:
    """Return the number and the XPath of each item whose number is not its place in its list."""
    elements, found = layout.elements, {}
    for ordered in (elements.has_tag("ol") & has_main).nonzero()[0].tolist():
        items = [at for at in elements.children(ordered) if elements.tags[at] == "li"]
        own = elements.attributes[ordered]
        step = -1 if "reversed" in own else 1
        number = _number(own.get("start", ""), len(items) if step < 0 else 1)
        for place, item in zip(count(1), items):
            number = _number(elements.attributes[item].get("value", ""), number)
            if number != place and number >= 0 and has_main[item] and item in xpaths:
                found[item] = f"{number} {xpaths[item]}"
            number += step
    return found


def _number(text: str, default: int) -> int:
    return int(text) if _ITEM_NUMBER.fullmatch(text) else default


def _language(layout: Layout, pre: int) -> str:
    """Return the language that a highlighter names on a <pre>, its first child or its wrappers."""
    elements = layout.elements
    parent = elements.parents[pre]
    inside = range(pre + 1, min(pre + 3, elements.ends[pre]))
    for index in (*inside, pre, parent, elements.parents[parent]):
        get = elements.attributes[index].get
        names = f"lang-{get('data-lang') or get('data-language', '')} {get('class', '')}"
        if match := _LANGUAGE.search(names[:300]):
            return "" if match[1].lower() in _NO_LANGUAGE else match[1].lower()
    return ""
