"""One parse turns HTML into a `Page`."""

from lxml import etree

from models.page import boilerplate
from models.page.metadata import Metadata
from models.page.page import Line, Link, Page, PageError
from models.page.walk import Anchor, Walk, tidy

MAX_TAGS = 1_000_000
_CONTEXT = 80


def segment(html: str, url: str = "") -> Page:
    """Raises `PageError` for a page with too many tags or links, or nested too deep."""
    if html.count("<") > MAX_TAGS:
        raise PageError("tags", f"The page has over {MAX_TAGS:,} tags.")
    roots = _parse(html)
    metadata = Metadata(url, roots)
    walk = Walk(metadata.base)
    walk.over(roots)
    lines = _lines(walk)
    links = _distinct_links(walk, lines, url)
    title = metadata.title or next((lines[index].text for index in walk.headlines), "")
    nearly_empty = len(links) < 3 and sum(len(line.text) for line in lines[:50]) < 100
    return Page(
        url=url,
        title=tidy(title),
        lines=lines,
        links=links,
        declared_language=metadata.language,
        published=metadata.published,
        structured=tuple(metadata.structured),
        canonical=metadata.canonical,
        robots=tuple(metadata.robots),
        needs_javascript=metadata.has_scripts and nearly_empty,
    )


def _parse(html: str) -> list[etree._Element]:
    """The tree that parsel would give, without its Python call for every element."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    root = etree.fromstring(html.encode(errors="replace").replace(b"\0", b"") or b" ", parser)
    if root is None:
        return [etree.Element("html")]
    # Markup after </html> becomes a sibling of the root.
    return [root, *root.itersiblings(etree.Element)]


def _lines(walk: Walk) -> tuple[Line, ...]:
    for anchor in walk.anchors:
        anchor.text = tidy(anchor.text)
    prose = []
    for index, draft in enumerate(walk.drafts):
        linked = 0
        for anchor in draft.anchors:
            anchor.line = index
            linked += len(anchor.text)
        prose.append(max(len(draft.text) - linked, 0))
    marks = boilerplate.mark(prose, walk.headlines, walk.regions)
    return tuple(
        Line(draft.text, draft.xpath, marked, tuple([anchor.url for anchor in draft.anchors]))
        for draft, marked in zip(walk.drafts, marks, strict=True)
    )


def _distinct_links(walk: Walk, lines: tuple[Line, ...], own_url: str) -> tuple[Link, ...]:
    """Of several links to one address, the one that says most about it."""
    best: dict[str, tuple[tuple[bool, ...], Anchor]] = {}
    for anchor in walk.anchors:
        in_main_text = anchor.line >= 0 and not lines[anchor.line].boilerplate
        merit = (not anchor.nofollow, bool(anchor.text), in_main_text)
        if anchor.url not in best or merit > best[anchor.url][0]:
            best[anchor.url] = merit, anchor
    best.pop(own_url, None)
    return tuple(
        Link(
            anchor.url,
            (anchor.text or tidy(anchor.label))[: 2 * _CONTEXT],
            _around(anchor.text, lines[anchor.line].text) if anchor.line >= 0 else "",
            anchor.heading,
            " ".join(anchor.block.path()),
            anchor.block.list_xpath or anchor.block.xpath,
            anchor.line >= 0 and lines[anchor.line].boilerplate,
            anchor.nofollow,
        )
        for _, anchor in best.values()
    )


def _around(anchor: str, line: str) -> str:
    if len(anchor) == len(line):
        return ""
    start = max(line.find(anchor, 0, 100_000), 0)
    stop = start + len(anchor)
    return f"{line[max(start - _CONTEXT, 0) : start]} {line[stop : stop + _CONTEXT]}".strip()
