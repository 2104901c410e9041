"""Which lines of a page stand together, and what in them is only layout."""

import re
from collections import Counter
from collections.abc import Sequence

from models.page import Line, Page

_SHAPES = "•‣⁃∙·\u25a0-\u25ff\u2610-\u2612\u2700-\u27bf\u2b1a-\u2b2f"  # with boxes and dingbats
_BULLETS = re.compile(rf"(?:[{_SHAPES}]\ufe0f? ?|[-–—*] |\[ ?x?\] )+")
_LEAST_MENU = 3  # entries
_MENU_WORDS = 5


def without_bullet(text: str) -> str:
    """Return a line without the bullet or check box that it starts with."""
    bullet = _BULLETS.match(text)
    return text[bullet.end() :] or text if bullet else text


def menu_lines(page: Page) -> list[bool]:
    """Return whether each line is part of a menu: by the markup, or as a list of bare links."""
    lines = page.lines
    marked = [False] * len(lines)
    for at in _template_lines(page):
        marked[at] = bool(lines[at].links) or "/nav[" in lines[at].xpath
    anchors = {link.anchor for link in page.links if not link.anchor[:1].isdigit()}
    bare = [
        at
        for at, (text, _, _, links) in enumerate(lines)
        if links and not marked[at] and text in anchors and text.count(" ") < _MENU_WORDS
    ]
    if len(bare) >= _LEAST_MENU:
        keys = series_keys(lines)
        sizes, entries = Counter(keys), Counter(keys[at] for at in bare)
        for at in bare:
            marked[at] = entries[keys[at]] >= max(_LEAST_MENU, 0.8 * sizes[keys[at]])
    return marked


def _template_lines(page: Page) -> Sequence[int]:
    if page.template is None:
        return [at for at, line in enumerate(page.lines) if line.boilerplate]
    return page.template


def parents(lines: Sequence[Line]) -> list[str]:
    """Return the XPath of each line's parent."""
    return _cut_paths(lines, "/")


def series_keys(lines: Sequence[Line]) -> list[str]:
    """Return keys that are equal for siblings of one tag, such as a list's items."""
    return _cut_paths(lines, "[")


def is_list(series_key: str) -> bool:
    return series_key.endswith(("/li", "/tr", "/dl", "/dd"))


def _cut_paths(lines: Sequence[Line], last: str) -> list[str]:
    """Shorten each line's XPath. Lines split by `<br>` keep the whole path of their block."""
    paths = [line.xpath for line in lines]
    return [
        path if path in (before, after) else path.rpartition(last)[0]
        for before, path, after in zip([None, *paths], paths, [*paths[1:], None], strict=False)
    ]
