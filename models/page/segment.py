"""Turns HTML into a `Page` in one parse."""

from dataclasses import replace

import numpy as np

from models.page import limits
from models.page.content.author import author_of
from models.page.content.byline import Byline, may_have_byline
from models.page.content.categories import breadcrumbs_of, tags_of
from models.page.content.headline import headline_candidates, with_headline
from models.page.content.main_text import main_text
from models.page.content.page_type import (
    LISTING,
    is_error,
    is_shell,
    likeliest_type,
    type_probabilities,
)
from models.page.content.published import published_of
from models.page.content.type_features import type_features
from models.page.page import Line, Link, Page, from_rows
from models.page.parsing.elements import Booleans
from models.page.parsing.layout import Layout
from models.page.parsing.spans import anchors_of, spans_of
from models.page.parsing.xpaths import xpaths_of
from models.page.rights import license_of, opt_outs_in, tdm_reservation_of


def segment(html: str, url: str = "", encoding: str = "utf-8") -> Page:
    """Split HTML into lines and links, and mark the boilerplate.

    Args:
        html: The decoded markup. It need not be well formed.
        url: The page's URL. Without it, relative links are dropped.
        encoding: The encoding that the page came in, which its links' queries are sent in.

    Returns:
        The page, with what it states about itself.

    Raises:
        PageError: If the page is past one of the `limits`.
    """
    layout = Layout(html, url, encoding)
    probabilities = type_probabilities(type_features(layout))
    page_type = "error" if is_error(layout) else likeliest_type(probabilities)
    has_byline = page_type != "error" and may_have_byline(layout, probabilities)
    page = _page(layout, url, main_text(layout, probabilities), page_type, has_byline)
    is_listing = page_type == "listing"
    return replace(
        page,
        media_type="text/html",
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
    page_type = "error" if is_error(layout) else "article"
    is_main = np.ones(len(layout.lines.texts), np.bool_)
    page = _page(layout, url, is_main, page_type, page_type != "error")
    return replace(page, media_type=media_type, listing_probability=0.0)


def _page(layout: Layout, url: str, is_main: Booleans, page_type: str, has_byline: bool) -> Page:
    metadata, texts, anchors = layout.metadata, layout.lines.texts, layout.anchors
    xpaths = xpaths_of(layout.elements, np.concatenate([layout.lines.owners, anchors.indexes]))
    paths = [xpaths[owner] for owner in layout.lines.owners.tolist()]
    links = anchors.links(xpaths, layout.in_template, url)
    links += _unseen_links(layout)
    limits.LINKS.check(len(links))
    headline = headline_candidates(layout, is_main.tolist(), page_type).best()
    if not is_main.all():
        is_main = with_headline(layout, is_main, headline)
    main, boilerplate = is_main.tolist(), (~is_main).tolist()
    byline = Byline(layout, main, headline, page_type) if has_byline else None
    first_h1 = texts[layout.lines.firsts[layout.headlines[0]]] if len(layout.headlines) else ""
    return Page(
        url=url,
        title=metadata.title or first_h1,
        lines=from_rows(Line, zip(texts, paths, boilerplate, anchors.by_line(), strict=True)),
        links=links,
        declared_language=metadata.language,
        published=published_of(layout, byline) if byline else None,
        structured=layout.structured,
        canonical=metadata.related("canonical"),
        robots=metadata.robots,
        needs_javascript=is_shell(layout),
        refresh=metadata.refresh,
        agent_robots=metadata.agent_robots,
        page_type=page_type,
        headline=headline,
        author=author_of(layout, byline) if byline else None,
        spans=spans_of(layout, is_main, xpaths),
        anchors=anchors_of(layout, is_main),
        code=tuple(layout.lines.code.items()),
        license=license_of(layout),
        opt_outs=opt_outs_in(metadata),
        tdm_reservation=tdm_reservation_of(metadata.get("tdm-reservation")),
    )


def _unseen_links(layout: Layout) -> tuple[Link, ...]:
    """Return the links that stand outside the page's text, to URLs that the text does not link."""
    links = sorted(layout.notice_links, key=lambda link: link.nofollow)
    if refresh := layout.metadata.noscript_refresh:
        links.append(Link(refresh.url, path="noscript"))
    if layout.stated_next:
        links.append(Link(layout.stated_next, path="html head link"))
    known = {layout.metadata.url, *layout.anchors.urls}
    by_url: dict[str, Link] = {}
    for link in links:
        if link.url not in known:
            by_url.setdefault(link.url, link)
    return tuple(by_url.values())
