"""Turns HTML into a `Page` in one parse."""

from dataclasses import replace
from functools import partial

from models.page.content.categories import breadcrumbs_of, tags_of
from models.page.content.page_type import (
    LISTING,
    is_error,
    is_shell,
    likeliest_type,
    type_probabilities,
)
from models.page.content.published import published_of
from models.page.content.type_features import type_features
from models.page.page import Line, Link, Page
from models.page.parsing.layout import Layout
from models.page.parsing.xpaths import block_xpaths

_as_line = partial(tuple.__new__, Line)  # `Line(...)` would run Python code for each


def segment(html: str, url: str = "", encoding: str = "utf-8") -> Page:
    """Split HTML into lines and links, and mark the boilerplate.

    Args:
        html: The decoded markup. It need not be well formed.
        url: The page's URL. Without it, relative links are dropped.
        encoding: The encoding that the page came in, which its links' queries are sent in.

    Returns:
        The page, with what it states about itself.

    Raises:
        PageError: If the page has too many tags or links, or is nested too deep.
    """
    layout = Layout(html, url, encoding)
    probabilities = type_probabilities(type_features(layout))
    page_type = "error" if is_error(layout) else likeliest_type(probabilities)
    page = _page(layout, url, layout.in_template.tolist())
    is_listing = page_type == "listing"
    return replace(
        page,
        media_type="text/html",
        page_type=page_type,
        listing_probability=round(float(probabilities[LISTING]), 3),
        tags=() if is_listing else tags_of(layout),
        template=tuple(layout.in_template.nonzero()[0].tolist()),
        breadcrumbs=breadcrumbs_of(layout),
        next_page=(layout.numbered_next if is_listing else None) or layout.stated_next,
    )


def segment_document(html: str, url: str, media_type: str) -> Page:
    """Return the page for HTML that was made from a document, all of which is main text.

    Raises:
        PageError: As `segment` does.
    """
    layout = Layout(html, url)
    page = _page(layout, url, [False] * len(layout.lines.texts))
    return replace(page, media_type=media_type, page_type="article", listing_probability=0.0)


def _page(layout: Layout, url: str, boilerplate: list[bool]) -> Page:
    metadata, texts, anchors = layout.metadata, layout.lines.texts, layout.anchors
    xpaths = block_xpaths(layout.elements)
    paths = [xpaths[owner] for owner in layout.lines.owners.tolist()]
    links = anchors.links(xpaths, layout.in_template.tolist(), url)
    if layout.stated_next and layout.stated_next not in anchors.urls:
        links += (Link(layout.stated_next, path="html head link"),)
    headline = texts[layout.lines.firsts[layout.headlines[0]]] if len(layout.headlines) else ""
    return Page(
        url=url,
        title=metadata.title or headline,
        lines=tuple(map(_as_line, zip(texts, paths, boilerplate, anchors.by_line(), strict=True))),
        links=links,
        declared_language=metadata.language,
        published=published_of(layout),
        structured=tuple(metadata.structured),
        canonical=metadata.related("canonical"),
        robots=metadata.robots,
        needs_javascript=is_shell(layout),
        refresh=metadata.refresh,
        agent_robots=metadata.agent_robots,
        code=tuple(layout.lines.code.items()),
    )
