"""Finds the images of the main text, and the address that a browser would load for each."""

import re

import numpy as np

from models.page.parsing.characters import tidy
from models.page.parsing.elements import TAGS, Booleans
from models.page.parsing.layout import Layout
from models.page.urls import resolve

# A lazy loader keeps the address in an attribute of its own, and a placeholder in `src`.
_LAZY_SOURCE = re.compile(r"data-(?:[\w-]*-)?(?:src|original|lazy|echo|url)")
_ORNAMENT = re.compile(
    r"(?<![a-z])(?:avatar|icon|logo|spacer|pixel|blank|badge|button|bullet)s?(?![a-z])", re.I
)
_SMALL = re.compile(r"[1-5]?\d(?:px)?")
_IMG = TAGS.index("img")
_MAX_IMAGES = 1_000
_MAX_TEXT = 300


def images_of(layout: Layout, is_main: Booleans) -> dict[int, str]:
    """Return the URL and the text of each image within the main text or at its edge."""
    elements, lines = layout.elements, layout.lines
    is_image = elements.has_tag("img") | (elements.in_notice & (elements.codes == _IMG))
    images = (is_image & ~elements.is_blank & ~elements.in_code).nonzero()[0]
    if not len(images) or not len(is_main):
        return {}
    # An image goes with the lines beside it in the smallest element that has any.
    holders = elements.nearest(lines.lasts > lines.firsts)[images]
    after = np.minimum(lines.firsts[images], lines.lasts[holders] - 1)
    before = lines.edges.searchsorted(lines.starts[images]) - 1
    is_kept = is_main[after] | is_main[np.maximum(before, lines.firsts[holders])]
    is_kept &= (is_main[after] & is_main[before]) | ~elements.has_tag("html body")[holders]
    found: dict[int, str] = {}
    previous = ("", "")
    for index in images[is_kept][:_MAX_IMAGES].tolist():
        own = elements.attributes[index]
        url, text = _source(layout, index), tidy(own.get("alt", "")[:_MAX_TEXT])
        if index in layout.notation:
            found[index] = f"{url} {tidy(elements.pieces[elements.opens[index]])}"
        elif url and url != previous[0] and (not text or text != previous[1]):
            found |= {} if _is_ornament(layout, index, url, text) else {index: f"{url} {text}"}
        previous = url, text
    return found


def _source(layout: Layout, index: int) -> str:
    elements = layout.elements
    own = elements.attributes[index]
    sources = [own[name] for name in own if _LAZY_SOURCE.fullmatch(name)]
    sources += [_largest(own[name]) for name in own if name.endswith("-srcset")]
    sources += [own.get("src", ""), _largest(own.get("srcset", ""))]
    beside = elements.attributes[max(index - 1, 0) : index + 3]
    if elements.tags[index - 1] == "source":
        sources.append(_largest(beside[0].get("srcset") or beside[0].get("data-srcset", "")))
    if elements.tags[index + 1 : index + 3] == ["noscript", "img"]:
        sources.append(beside[-1].get("src", ""))
    paths = (source for source in sources if "/" in source or "." in source)
    return next(filter(None, (resolve(layout.metadata.base, path) for path in paths)), "")


def _largest(srcset: str) -> str:
    """Return the last address of a `srcset`, as they usually go from small to large."""
    return next(iter(srcset.strip(" ,").rpartition(", ")[2].split()), "")


def _is_ornament(layout: Layout, index: int, url: str, text: str) -> bool:
    """Return whether an image is a logo, a button or the like. One within a line may be a word."""
    elements, lines = layout.elements, layout.lines
    own = elements.attributes[index]
    if text and lines.edges[lines.firsts[index]] < lines.starts[index]:
        return False
    names = f"{own.get('class', '')} {url.rpartition('/')[2]}"
    if _ORNAMENT.search(names) or elements.attributes[index - 1].get("href") in ("/", "#top"):
        return True
    is_small = any(_SMALL.fullmatch(own.get(side, "")) for side in ("width", "height"))
    is_small |= bool(elements.in_notice[index])  # as trackers are
    return not text and (is_small or ".gif" in names or "avatar" in url)
