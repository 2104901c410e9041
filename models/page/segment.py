"""One parse and one walk turn HTML into a `Page` (Barbosa and Freire, section 3).

The paper breaks lines at p, dt, dd, tr, li, br and headings. Today's pages are built from divs,
so every block element breaks a line here; and since those divs also cut up list items and table
rows, a short item or row is joined again.
"""

import re
from dataclasses import dataclass, field

from lxml import etree
from parsel import Selector

from models.page import boilerplate
from models.page.metadata import Metadata
from models.page.page import Line, Link, Page, PageError
from models.page.urls import resolve

MAX_NESTING = 2_000  # libxml2 silently drops the rest of the page at 2,048
MAX_LINKS = 50_000
MAX_ELEMENTS = 500_000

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
_SPECIAL = _BLOCKS | _BREAKS | _CELLS | _UNSEEN | _EMBEDS.keys() | {"a", "img"}
_SHORT_ITEM = 250
_CONTEXT = 80
_PATH_BLOCKS = 5
_MAX_XPATH = 2_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff\ufffe\uffff]")
_XPATH_NAME = re.compile(r"[a-z][a-z0-9_-]*")


def segment(html: str, url: str = "") -> Page:
    """Raises `PageError` for a page past `MAX_NESTING`, `MAX_LINKS` or `MAX_ELEMENTS`."""
    if html.count("<") > 2 * MAX_ELEMENTS:
        raise PageError("elements", f"The page has over {MAX_ELEMENTS:,} elements.")
    root = Selector(body=html.encode(errors="replace") or b" ", type="html", encoding="utf-8").root
    # Markup after </html> becomes a sibling of the root.
    roots = [root, *root.itersiblings(etree.Element)]
    metadata = Metadata(url, roots)
    walk = _Walk(metadata.base)
    walk.over(roots)
    lines, links = walk.results(url)
    title = metadata.title or next((lines[index].text for index in walk.headlines), "")
    nearly_empty = len(links) < 3 and sum(len(line.text) for line in lines[:50]) < 100
    return Page(
        url=url,
        title=_CONTROLS.sub("", title),
        lines=lines,
        links=links,
        declared_language=metadata.language,
        published=metadata.published,
        structured=tuple(metadata.structured),
        canonical=metadata.canonical,
        robots=tuple(metadata.robots),
        needs_javascript=metadata.has_scripts and nearly_empty,
    )


@dataclass(slots=True)
class _Block:
    tag: str
    xpath: str
    path: tuple[str, ...]
    list_xpath: str
    first_line: int
    role: boilerplate.Role | None = None
    preformatted: bool = False
    joinable: bool = True


@dataclass(slots=True)
class _Anchor:
    url: str
    block: _Block
    heading: str
    nofollow: bool
    label: str
    text: str = ""
    line: int = -1


@dataclass(slots=True)
class _Draft:
    text: str
    xpath: str
    anchors: list[_Anchor] = field(default_factory=list)


class _Walk:
    """The state of one iterative pass over a tree; real pages nest deeper than Python recurses."""

    def __init__(self, base: str) -> None:
        self.headlines: list[int] = []
        self._base = base
        self._drafts: list[_Draft] = []
        self._anchors: list[_Anchor] = []
        self._regions: list[boilerplate.Region] = []
        self._blocks = [_Block("", "", (), "", 0)]
        self._heading = ""
        self._pieces: list[str] = []  # of the line being read
        self._line_anchors: list[_Anchor] = []
        self._open_anchor: _Anchor | None = None
        self._anchor_start = 0  # in _pieces

    def over(self, roots: list[etree._Element]) -> None:  # noqa: C901
        # This loop runs for every element of every page, so plain inline tags call nothing.
        pieces = self._pieces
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
                special = tag in _SPECIAL
                nested = len(element) and tag not in _UNSEEN
                if special or nested:
                    own_xpath = _step(xpath, tag, position)
                    if special:
                        text = self._enter(element, tag, own_xpath, text)
                if text:
                    # <span>1</span><span>cup</span> is two words; <b>B</b>ird is one.
                    if touching and text[0].isalnum() and pieces and pieces[-1][-1:].isalnum():
                        pieces.append(" ")
                    pieces.append(text)
                    touching = False
                if nested:
                    stack.append((element, tag, special, children, xpath, counts))
                    if len(stack) > MAX_NESTING:
                        raise PageError("nesting", f"The page nests over {MAX_NESTING:,} deep.")
                    children, xpath, counts = iter(element), own_xpath, {}
                    continue
            elif stack:
                element, tag, special, children, xpath, counts = stack.pop()
            else:
                return self._end_line()
            if special:
                self._leave(tag)
            if tail := element.tail:
                pieces.append(tail)
            touching = not tail

    def _enter(self, element: etree._Element, tag: str, xpath: str, text: str | None) -> str | None:
        """Returns the element's leading text, if a reader would see it."""
        if tag in _BLOCKS:
            self._open_block(element, tag, xpath)
        elif tag == "a":
            self._close_anchor()
            self._open_anchor = self._note_link(element, element.get("href"))
            self._anchor_start = len(self._pieces)
        elif tag in _CELLS:
            self._pieces.append(" ")
        elif tag in _BREAKS:
            self._end_line()
            self._blocks[-1].joinable = False
        elif tag == "img":
            if self._open_anchor and not self._open_anchor.label:
                self._open_anchor.label = element.get("alt", "")
        else:
            if tag in _EMBEDS:
                self._note_link(element, element.get(_EMBEDS[tag]))
            return None
        return text

    def _leave(self, tag: str) -> None:
        if tag in _BLOCKS:
            self._close_block()
        elif tag == "a":
            self._close_anchor()

    def _open_block(self, element: etree._Element, tag: str, xpath: str) -> None:
        self._end_line()
        outer = self._blocks[-1]
        classes = element.get("class")
        name = f"{tag}.{classes.strip().partition(' ')[0][:40]}" if classes else tag
        block = _Block(
            tag,
            xpath,
            (*outer.path[1 - _PATH_BLOCKS :], name),
            xpath if tag in _LISTS else outer.list_xpath,
            len(self._drafts),
            boilerplate.role_of(tag, element.get("role"), classes, element.get("id")),
            tag == "pre" or outer.preformatted,
        )
        self._blocks.append(block)

    def _close_block(self) -> None:
        self._end_line()
        block = self._blocks.pop()
        start = block.first_line
        if start == len(self._drafts):
            return
        if block.tag in _HEADINGS:
            self._heading = self._drafts[start].text[:_CONTEXT]
            if block.tag == "h1":
                self.headlines.append(start)
        elif block.tag in _ITEMS and block.joinable:
            self._join(block)
        if block.role:
            self._regions.append(boilerplate.Region(block.role, start, len(self._drafts)))
        if block.role or not block.joinable or block.tag in _LISTS or block.tag == "h1":
            self._blocks[-1].joinable = False

    def _join(self, item: _Block) -> None:
        parts = self._drafts[item.first_line :]
        if len(parts) == 1:
            parts[0].xpath = item.xpath
        elif sum(len(part.text) for part in parts) <= _SHORT_ITEM:
            anchors = [anchor for part in parts for anchor in part.anchors]
            text = " ".join(part.text for part in parts)
            self._drafts[item.first_line :] = [_Draft(text, item.xpath, anchors)]

    def _note_link(self, element: etree._Element, href: str | None) -> _Anchor | None:
        url = resolve(self._base, href) if href and href[0] != "#" else None
        if url is None:
            return None
        if len(self._anchors) == MAX_LINKS:
            raise PageError("links", f"The page has over {MAX_LINKS:,} links.")
        rel = element.get("rel")
        nofollow = rel is not None and "nofollow" in rel.lower()
        label = element.get("title") or element.get("alt", "")
        anchor = _Anchor(url, self._blocks[-1], self._heading, nofollow, label)
        self._anchors.append(anchor)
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
            if text := _tidy(part):
                self._drafts.append(_Draft(text, block.xpath, self._line_anchors))
                self._line_anchors = []

    def results(self, url: str) -> tuple[tuple[Line, ...], tuple[Link, ...]]:
        for anchor in self._anchors:
            anchor.text = _tidy(anchor.text)
        prose = []
        for index, draft in enumerate(self._drafts):
            linked = 0
            for anchor in draft.anchors:
                anchor.line = index
                linked += len(anchor.text)
            prose.append(max(len(draft.text) - linked, 0))
        marks = boilerplate.mark(prose, self.headlines, self._regions)
        lines = tuple(
            Line(draft.text, draft.xpath, marked, tuple([anchor.url for anchor in draft.anchors]))
            for draft, marked in zip(self._drafts, marks, strict=True)
        )
        return lines, self._distinct_links(lines, url)

    def _distinct_links(self, lines: tuple[Line, ...], own_url: str) -> tuple[Link, ...]:
        """Of several links to one address, the one that says most about it."""
        best: dict[str, tuple[tuple[bool, ...], _Anchor]] = {}
        for anchor in self._anchors:
            in_main_text = anchor.line >= 0 and not lines[anchor.line].boilerplate
            merit = (not anchor.nofollow, bool(anchor.text), in_main_text)
            if anchor.url not in best or merit > best[anchor.url][0]:
                best[anchor.url] = merit, anchor
        best.pop(own_url, None)
        return tuple(
            Link(
                anchor.url,
                (anchor.text or _tidy(anchor.label))[: 2 * _CONTEXT],
                _around(anchor.text, lines[anchor.line].text) if anchor.line >= 0 else "",
                anchor.heading,
                " ".join(anchor.block.path),
                anchor.block.list_xpath or anchor.block.xpath,
                anchor.line >= 0 and lines[anchor.line].boilerplate,
                anchor.nofollow,
            )
            for _, anchor in best.values()
        )


def _step(xpath: str, tag: str, position: int) -> str:
    if len(xpath) > _MAX_XPATH:  # an ancestor stands in, or memory would grow with depth squared
        return xpath
    if tag not in _SPECIAL and not _XPATH_NAME.fullmatch(tag):
        tag = f'*[name()="{tag}"]'
    return f"{xpath}/{tag}[{position}]"


def _tidy(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_CONTROLS.sub("", text).split())


def _around(anchor: str, line: str) -> str:
    if len(anchor) == len(line):
        return ""
    start = max(line.find(anchor, 0, 100_000), 0)
    stop = start + len(anchor)
    return f"{line[max(start - _CONTEXT, 0) : start]} {line[stop : stop + _CONTEXT]}".strip()
