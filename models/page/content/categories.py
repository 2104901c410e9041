"""Finds how a site files a page: its tags and its breadcrumbs."""

import re
from html import unescape

import numpy as np

from models.page.page import Category
from models.page.parsing.characters import tidy
from models.page.parsing.elements import HEADINGS, Booleans
from models.page.parsing.layout import Layout
from models.page.schema import listed, strings, types_of
from models.page.urls import origin_of, resolve

_MAX_CATEGORIES = 30
_MAX_NAME = 80
_TAG_LABEL = 24  # characters beside the links, with their commas
_MAX_LIST = 5_000  # characters of names with commas between them
_DEFAULT_SECTIONS = ("post", "posts", "blog")  # what site generators state for every post
_OWN_TAG_URL = re.compile(r"/(?:tags?|tagged|categor(?:y|ies)|label)/[^/.]+/?(?:index\.html)?$")
_TAG_URL = re.compile(r"[/?&](?:tags?|tagged|categor\w+|kategor\w+|cat|labels?|topics?)[/=:][^/]")


def tags_of(layout: Layout) -> tuple[Category, ...]:
    """Return the tags and categories that the page is filed under, without the site's others."""
    metadata, found = layout.metadata, _tag_links(layout)
    names = [*metadata.all("article:tag"), *metadata.all("article:section")]
    for thing in metadata.things:
        if "headline" in thing:
            names += strings(thing.get("articleSection")) + strings(thing.get("keywords"))
    found += [Category(_name(name)) for text in names for name in text[:_MAX_LIST].split(",")]
    distinct: dict[str, Category] = {}
    for tag in found:
        if tag.text and (tag.url or tag.text.lower() not in _DEFAULT_SECTIONS):
            distinct.setdefault(tag.text.casefold(), tag)
    return tuple(distinct.values())[:_MAX_CATEGORIES]


def breadcrumbs_of(layout: Layout) -> tuple[Category, ...]:
    """Return the trail of sections that leads to the page, from the top, without the page."""
    metadata, elements, anchors = layout.metadata, layout.elements, layout.anchors
    trails = elements.nearest(layout.hinted("breadcrumb") & (layout.shares < 0.5))
    numbers = trails[anchors.indexes].nonzero()[0].tolist()
    found = [Category(_name(anchors.texts[number]), anchors.urls[number]) for number in numbers]
    for thing in metadata.things:
        if not found and "BreadcrumbList" in types_of(thing):
            steps = listed(thing.get("itemListElement"))[: 2 * _MAX_CATEGORIES]
            found = [_crumb(step, metadata.base) for step in steps]
    crumbs = (crumb for crumb in found if crumb.text and crumb.url not in ("", metadata.url))
    return tuple(dict.fromkeys(crumbs))[:_MAX_CATEGORIES]


def tag_lines(layout: Layout) -> Booleans:
    """Return the lines that hold little but links to tags, as "Tags: owls, terns" does."""
    anchors, lines = layout.anchors, layout.lines
    is_short = np.append(layout.prose <= np.minimum(_TAG_LABEL, lines.sizes - 1), False)
    is_short[:-1] &= layout.elements.has_tag("p div li footer section")[lines.owners]
    is_short[:-1] &= ~layout.in_template
    near = is_short[anchors.lines].nonzero()[0].tolist()
    origin = layout.metadata.url and origin_of(layout.metadata.url)
    is_tag = [
        anchors.urls[at].startswith(origin)
        and ("tag" in anchors.relations[at].split() or bool(_OWN_TAG_URL.search(anchors.urls[at])))
        and not lines.texts[anchors.lines[at]].endswith(".")
        for at in near
    ]
    tags = np.bincount(anchors.lines[near], is_tag, len(is_short))[:-1]
    return np.asarray((tags > 0) & (tags == np.bincount(anchors.lines, None, len(is_short))[:-1]))


def _tag_links(layout: Layout) -> list[Category]:
    """Return the links to tags that stand with the page's own text."""
    elements, anchors, lines = layout.elements, layout.anchors, layout.lines
    in_tags = elements.nearest(layout.hinted("tags") & (layout.shares < 0.5))[anchors.indexes]
    origin = layout.metadata.url and origin_of(layout.metadata.url)
    columns = anchors.urls, anchors.relations, in_tags.tolist()
    numbers = [
        number
        for number, (url, relation, is_hinted) in enumerate(zip(*columns, strict=True))
        if url.startswith(origin)
        and (is_hinted or "tag" in relation.split() or _TAG_URL.search(url.lower()))
    ]
    if not numbers:
        return []
    is_aside = _is_aside(layout)
    holders = elements.nearest(lines.lasts - lines.firsts > 1)
    groups: dict[int, list[Category]] = {}
    for number, index in zip(numbers, anchors.indexes[numbers].tolist(), strict=True):
        if not is_aside[index]:
            tag = Category(_name(anchors.texts[number]), anchors.urls[number])
            groups.setdefault(holders[elements.parents[index]], []).append(tag)
    # A longer run is the site's tag cloud.
    return [tag for tags in groups.values() if len(tags) <= _MAX_CATEGORIES for tag in tags]


def _is_aside(layout: Layout) -> Booleans:
    """Return which elements lie in a menu, a sidebar or another page's teaser."""
    elements, shares = layout.elements, layout.shares
    is_aside = layout.hinted("menu sidebar widget related popup breadcrumb") & (shares < 0.5)
    has_heading = elements.count_within(elements.has_tag(HEADINGS)) > 0
    is_card = elements.has_tag("article") | (layout.hinted("card") & has_heading)
    is_aside |= is_card & (shares < 0.15)
    in_content = elements.within(elements.has_tag("main article"))
    is_aside |= elements.has_tag("header footer") & ~in_content & ~layout.hinted("article")
    is_aside &= elements.count_within(elements.has_tag("h1")) == 0
    return elements.within(is_aside)


def _crumb(step: object, base: str) -> Category:
    if not isinstance(step, dict):
        return Category("")
    item = step.get("item")
    inner = item if isinstance(item, dict) else {"@id": item}
    name, href = step.get("name") or inner.get("name"), inner.get("@id") or inner.get("url")
    url = resolve(base, href) if isinstance(href, str) else None
    return Category(_name(name) if isinstance(name, str) else "", url or "")


def _name(text: str) -> str:
    return tidy(unescape(text)).strip("#, ") if len(text) <= _MAX_NAME else ""
