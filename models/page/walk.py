"""One walk over a tree, which cuts its text into lines (Barbosa and Freire, section 3).

The paper breaks lines at p, dt, dd, tr, li, br and headings. Today's pages are built from divs,
so every block element breaks a line here; and since those divs also cut up list items and table
rows, a short item or row is joined again.
"""

import re
from dataclasses import dataclass, field

from lxml import etree

from models.page import boilerplate
from models.page.page import PageError
from models.page.urls import resolve

MAX_NESTING = 2_000  # libxml2 silently drops the rest of the page at 2,048
MAX_LINKS = 50_000

_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_LISTS = frozenset(["ul", "ol", "dl", "dir", "menu", "table"])
_ITEMS = frozenset(["li", "tr"])
_BLOCKS = (
    _HEADINGS
    | _LISTS
    | _ITEMS
    | {"html", "body", "p", "dt", "dd", "div", "main", "section", "article", "aside", "nav"}
    | {"header", "footer", "address", "blockquote", "center", "pre", "form", "fieldset"}
    | {"figure", "figcaption", "caption", "details", "summary", "dialog", "legend"}
)
_BREAKS = frozenset(["br", "hr"])
_CELLS = frozenset(["td", "th"])
_UNSEEN = frozenset(["title", "script", "style", "template", "svg", "select", "textarea"])
_UNSEEN |= {"noscript", "noframes", "noembed", "datalist"}
_EMBEDS = {"area": "href", "frame": "src", "iframe": "src"}
_SPECIAL = _BREAKS | _CELLS | _EMBEDS.keys() | {"img"}
_SHORT_ITEM = 250
_HEADING_LENGTH = 80
_PATH_BLOCKS = 5
_MAX_XPATH = 2_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ufffe\uffff]")
_XPATH_NAME = re.compile(r"[a-z][a-z0-9_-]*")


@dataclass(slots=True)
class Block:
    outer: "Block | None"
    tag: str
    classes: str | None
    xpath: str
    first_line: int
    role: boilerplate.Role | None
    list_xpath: str
    preformatted: bool
    joinable: bool = True
    steps: tuple[str, ...] | None = None

    def path(self, room: int = _PATH_BLOCKS) -> tuple[str, ...]:
        """The innermost blocks, each with its first class. Worked out only where links stand."""
        if self.outer is None or not room:
            return ()
        if self.steps is None or len(self.steps) < room:
            first = self.classes and self.classes.strip().partition(" ")[0][:40]
            self.steps = (*self.outer.path(room - 1), f"{self.tag}.{first}" if first else self.tag)
        return self.steps[-room:]


@dataclass(slots=True)
class Anchor:
    url: str
    block: Block
    heading: str
    nofollow: bool
    label: str
    text: str = ""
    line: int = -1


@dataclass(slots=True)
class Draft:
    text: str
    xpath: str
    anchors: list[Anchor] = field(default_factory=list)


class Walk:
    """The state of one iterative pass over a tree; real pages nest deeper than Python recurses."""

    def __init__(self, base: str) -> None:
        self.headlines: list[int] = []
        self._base = base
        self.drafts: list[Draft] = []
        self.anchors: list[Anchor] = []
        self.regions: list[boilerplate.Region] = []
        self._blocks = [Block(None, "", None, "", 0, None, "", False)]
        self._heading = ""
        self._pieces: list[str] = []  # of the line being read
        self._line_anchors: list[Anchor] = []
        self._open_anchor: Anchor | None = None
        self._anchor_start = 0  # in _pieces

    def over(self, roots: list[etree._Element]) -> None:  # noqa: C901
        # This loop runs for every element of every page, so plain inline tags call nothing.
        pieces, close_block, close_anchor = self._pieces, self._close_block, self._close_anchor
        stack = []
        children, xpath = iter(roots), ""
        counts: dict[object, int] = {}
        touching = False  # whether the last thing read was a closing tag
        while True:
            element = next(children, None)
            if element is not None:
                tag = element.tag
                if not isinstance(tag, str):  # a comment
                    pieces.append(element.tail or "")
                    continue
                position = counts[tag] = counts.get(tag, 0) + 1
                text = element.text
                nested = len(element)
                leave = None
                if tag in _BLOCKS:
                    if pieces:
                        self._end_line()
                    if text or nested:
                        own_xpath = _step(xpath, tag, position)
                        self._open_block(element, tag, own_xpath)
                        leave = close_block
                elif tag in _UNSEEN:
                    text, nested = None, 0
                else:
                    if nested:
                        own_xpath = _step(xpath, tag, position)
                    if tag == "a":
                        self._open_link(element)
                        leave = close_anchor
                    elif tag in _SPECIAL:
                        text = self._enter(element, tag, text)
                if text and (pieces or not text.isspace()):
                    # <span>1</span><span>cup</span> is two words; <b>B</b>ird is one.
                    if touching and text[0].isalnum() and pieces and pieces[-1][-1:].isalnum():
                        pieces.append(" ")
                    pieces.append(text)
                    touching = False
                if nested:
                    stack.append((element, leave, children, xpath, counts))
                    if len(stack) > MAX_NESTING:
                        raise PageError("nesting", f"The page nests over {MAX_NESTING:,} deep.")
                    children, xpath, counts = iter(element), own_xpath, {}
                    continue
            elif stack:
                element, leave, children, xpath, counts = stack.pop()
            else:
                return self._end_line()
            if leave:
                leave()
            tail = element.tail
            if tail and (pieces or not tail.isspace()):
                pieces.append(tail)
            touching = not tail

    def _enter(self, element: etree._Element, tag: str, text: str | None) -> str | None:
        """Returns the element's leading text, if a reader would see it."""
        if tag in _CELLS:
            self._pieces.append(" ")
        elif tag in _BREAKS:
            self._end_line()
            self._blocks[-1].joinable = False
        elif tag in _EMBEDS:
            self._note_link(element, element.get(_EMBEDS[tag]))
            return None
        elif self._open_anchor and not self._open_anchor.label:
            self._open_anchor.label = element.get("alt", "")
        return text

    def _open_link(self, element: etree._Element) -> None:
        self._close_anchor()
        self._open_anchor = self._note_link(element, element.get("href"))
        self._anchor_start = len(self._pieces)

    def _open_block(self, element: etree._Element, tag: str, xpath: str) -> None:
        outer, get = self._blocks[-1], element.get
        classes = get("class")
        role = boilerplate.role_of(tag, get("role"), classes, get("id"))
        list_xpath = xpath if tag in _LISTS else outer.list_xpath
        is_pre = tag == "pre" or outer.preformatted
        first_line = len(self.drafts)
        self._blocks.append(Block(outer, tag, classes, xpath, first_line, role, list_xpath, is_pre))

    def _close_block(self) -> None:
        if self._pieces:
            self._end_line()
        block = self._blocks.pop()
        start = block.first_line
        if start == len(self.drafts):
            return
        if block.tag in _HEADINGS:
            self._heading = self.drafts[start].text[:_HEADING_LENGTH]
            if block.tag == "h1":
                self.headlines.append(start)
        elif block.tag in _ITEMS and block.joinable:
            self._join(block)
        if block.role:
            self.regions.append(boilerplate.Region(block.role, start, len(self.drafts)))
        if block.role or not block.joinable or block.tag in _LISTS or block.tag == "h1":
            self._blocks[-1].joinable = False

    def _join(self, item: Block) -> None:
        parts = self.drafts[item.first_line :]
        if len(parts) == 1:
            parts[0].xpath = item.xpath
        elif sum(len(part.text) for part in parts) <= _SHORT_ITEM:
            anchors = [anchor for part in parts for anchor in part.anchors]
            text = " ".join(part.text for part in parts)
            self.drafts[item.first_line :] = [Draft(text, item.xpath, anchors)]

    def _note_link(self, element: etree._Element, href: str | None) -> Anchor | None:
        url = resolve(self._base, href) if href and href[0] != "#" else None
        if url is None:
            return None
        if len(self.anchors) == MAX_LINKS:
            raise PageError("links", f"The page has over {MAX_LINKS:,} links.")
        rel = element.get("rel")
        nofollow = rel is not None and "nofollow" in rel.lower()
        label = element.get("title") or element.get("alt", "")
        anchor = Anchor(url, self._blocks[-1], self._heading, nofollow, label)
        self.anchors.append(anchor)
        self._line_anchors.append(anchor)
        return anchor

    def _close_anchor(self) -> None:
        if self._open_anchor:
            self._open_anchor.text += "".join(self._pieces[self._anchor_start :])
            self._open_anchor = None

    def _end_line(self) -> None:
        if not self._pieces:
            return
        if anchor := self._open_anchor:
            anchor.text += "".join(self._pieces[self._anchor_start :]) + " "
            self._anchor_start = 0
        raw = "".join(self._pieces)
        self._pieces.clear()
        if raw.isspace():
            return
        block = self._blocks[-1]
        for part in raw.split("\n") if block.preformatted else (raw,):
            if text := tidy(part):
                self.drafts.append(Draft(text, block.xpath, self._line_anchors))
                self._line_anchors = []


def _step(xpath: str, tag: str, position: int) -> str:
    if len(xpath) > _MAX_XPATH:  # an ancestor stands in, or memory would grow with depth squared
        return xpath
    if not (tag.isalnum() and tag.isascii()):
        tag = tag if _XPATH_NAME.fullmatch(tag) else f'*[name()="{tag}"]'
    return f"{xpath}/{tag}[{position}]"


def tidy(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_CONTROLS.sub("", text).split())
