"""Walks a page's elements once, and cuts its text into stretches at every block boundary.

The paper (Barbosa and Freire, section 3) breaks lines at p, dt, dd, tr, li, br and headings.
Today's pages are built from divs, so every block element breaks a line here.

This runs for every element of every page. So it builds no tree and only takes notes, from which
`lines.py` works out the rest for the few blocks that matter.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from lxml import etree

from models.page.metadata import Attributes, Metadata
from models.page.page import PageError

MAX_NESTING = 2_000  # in a tree, libxml2 drops the rest of the page at 2,048

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
LISTS = frozenset(["ul", "ol", "dl", "dir", "menu", "table"])
ITEMS = frozenset(["li", "tr"])
_BLOCKS = (
    HEADINGS
    | LISTS
    | ITEMS
    | {"html", "body", "p", "dt", "dd", "div", "main", "section", "article", "aside", "nav"}
    | {"header", "footer", "address", "blockquote", "center", "pre", "form", "fieldset"}
    | {"figure", "figcaption", "caption", "details", "summary", "dialog", "legend"}
)
_EMBEDS = {"area": "href", "frame": "src", "iframe": "src"}
_UNSEEN = frozenset(["title", "script", "style", "template", "svg", "select", "textarea"])
_UNSEEN |= {"noscript", "noframes", "noembed", "datalist", "iframe"}
_SPECIAL = _UNSEEN | _EMBEDS.keys() | Metadata.TAGS | {"br", "hr", "td", "th", "img"}
_BREAK = "\0"  # no parsed text has it
_TIME_PIECES = 8
_MAX_XPATH = 2_000
_XPATH_NAME = re.compile(r"[a-z][a-z0-9_-]*")

Block = tuple["Block | None", str, Attributes, str, int]
"""The enclosing block, the tag, the attributes, the XPath and the first stretch."""
_Closer = Callable[[], None] | None


@dataclass(slots=True)
class Anchor:
    """A link element, with its stretch and the range of its text in `Notes.pieces`."""

    href: str
    attributes: Attributes
    stretch: int
    first_piece: int
    stop_piece: int = 0
    image_label: str = ""


@dataclass(slots=True)
class Notes:
    """What the walk records about a page."""

    pieces: list[str]
    """The visible text, with a break between two stretches."""
    owners: list[Block]
    """The innermost block around each stretch."""
    blocks: list[tuple[Block, int]]
    """In the order of their ends, each with the stretch that follows it."""
    broken: set[int]
    """The first stretches of the blocks that hold a <br> or <hr>."""
    anchors: list[Anchor]

    def stretches(self) -> list[str]:
        """Return the raw text between each two block boundaries."""
        return "".join(self.pieces).split(_BREAK)

    def text_of(self, anchor: Anchor) -> str:
        """Return an anchor's raw text."""
        return "".join(self.pieces[anchor.first_piece : anchor.stop_piece]).replace(_BREAK, " ")


def walk(html: str, metadata: Metadata) -> Notes:
    """Parse HTML and return the notes. What the page states about itself goes to `metadata`."""
    target: Any = _Walk(metadata)  # lxml's stubs want methods that a target may leave out
    parser = etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)
    markup = html.encode(errors="replace").replace(b"\0", b"") or b" "
    notes: Notes = etree.fromstring(markup, parser)
    return notes


class _Walk:
    """A target for lxml's parser."""

    def __init__(self, metadata: Metadata) -> None:
        self._owners: list[Block] = [(None, "", {}, "", 0)]
        self._blocks: list[tuple[Block, int]] = []
        self._broken: set[int] = set()
        self._anchors: list[Anchor] = []
        self._metadata = metadata
        self._pieces: list[str] = [""]
        self.data = self._pieces.append  # so text costs no Python call
        # For each open element: its XPath, how many children of each tag it has, what ends it.
        self._open: list[tuple[str, dict[str, int], _Closer]] = [("", {}, None)]
        self._open_anchor: Anchor | None = None
        self._is_seen = True
        self._pieces_at_last_end = 0
        self._seams: list[int] = []  # pieces with which an element begins where another ends

    def start(self, tag: str, attributes: Attributes) -> None:
        xpath, counts, _ = self._open[-1]
        position = counts[tag] = counts.get(tag, 0) + 1
        if len(xpath) <= _MAX_XPATH:  # or an ancestor stands in: memory grows with depth squared
            xpath += _step(tag, position)
        elif len(self._open) > MAX_NESTING:
            raise PageError("nesting", f"The page nests over {MAX_NESTING:,} deep.")
        closer: _Closer = None
        if not self._is_seen:
            closer = self._stated(tag, attributes, xpath)
        elif tag in _BLOCKS:
            owners = self._owners
            owners.append((owners[-1], tag, attributes, xpath, len(owners)))
            self._pieces.append(_BREAK)
            closer = self._end_block
        else:
            if self._pieces_at_last_end == len(self._pieces) and tag != "wbr":
                self._seams.append(self._pieces_at_last_end)
            if tag == "a":
                closer = self._start_anchor(attributes)
            elif tag in _SPECIAL:
                closer = self._start_special(tag, attributes, xpath)
        self._open.append((xpath, {}, closer))

    def end(self, tag: str) -> None:
        if closer := self._open.pop()[2]:
            closer()
        self._pieces_at_last_end = len(self._pieces)

    def close(self) -> Notes:
        while len(self._open) > 1:
            self.end("")
        pieces = self._pieces
        pieces.append("")
        for at in self._seams:
            # <span>1</span><span>cup</span> is two words; <b>B</b>ird is one.
            if pieces[at][:1].isalnum() and pieces[at - 1][-1:].isalnum():
                pieces[at] = f" {pieces[at]}"
        if len(self._owners) > 1:
            self._metadata.read_root(self._owners[1][2])
        notes = Notes(pieces.copy(), self._owners, self._blocks, self._broken, self._anchors)
        # The parser is part of a cycle, so what it can reach would wait for the garbage collector.
        pieces.clear()
        self._owners, self._blocks, self._anchors = [], [], []
        return notes

    def _end_block(self) -> None:
        owners = self._owners
        block = owners[-1]
        self._blocks.append((block, len(owners)))
        owners.append(block[0] or block)
        self._pieces.append(_BREAK)

    def _start_anchor(self, attributes: Attributes) -> _Closer:
        if self._open_anchor:
            self._end_anchor()
        self._open_anchor = self._note_anchor(attributes.get("href"), attributes)
        return self._end_anchor

    def _note_anchor(self, href: str | None, attributes: Attributes) -> Anchor | None:
        if not href or href[0] == "#":
            return None
        anchor = Anchor(href, attributes, len(self._owners) - 1, len(self._pieces))
        self._anchors.append(anchor)
        return anchor

    def _end_anchor(self) -> None:
        if self._open_anchor:
            self._open_anchor.stop_piece, self._open_anchor = len(self._pieces), None

    def _start_special(self, tag: str, attributes: Attributes, xpath: str) -> _Closer:
        if tag == "img":
            if self._open_anchor and not self._open_anchor.image_label:
                self._open_anchor.image_label = attributes.get("alt", "")
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        elif tag in ("br", "hr"):
            self._broken.add(self._owners[-1][-1])
            self._owners.append(self._owners[-1])
            self._pieces.append(_BREAK)
        elif tag in _EMBEDS:
            self._note_anchor(attributes.get(_EMBEDS[tag]), attributes)
        read = self._stated(tag, attributes, xpath)
        if tag not in _UNSEEN:
            return read
        self._is_seen = False
        return partial(self._end_unseen, len(self._pieces), read)

    def _end_unseen(self, first_piece: int, read: _Closer) -> None:
        if read:
            read()
        del self._pieces[first_piece:]
        self._is_seen = True

    def _stated(self, tag: str, attributes: Attributes, xpath: str) -> _Closer:
        if tag not in Metadata.TAGS:
            return None
        pieces, first = self._pieces, len(self._pieces)
        stop = first + _TIME_PIECES if tag == "time" else None  # only it holds other elements
        return lambda: self._metadata.read(tag, attributes, pieces[first:stop], xpath)


@lru_cache(maxsize=4_096)
def _step(tag: str, position: int) -> str:
    is_plain = (tag.isalnum() and tag.isascii()) or _XPATH_NAME.fullmatch(tag)
    return f"/{tag}[{position}]" if is_plain else f'/*[name()="{tag}"][{position}]'
