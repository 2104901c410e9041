"""Reads what response headers say about a page: its robots directives, refresh and next page."""

import re
from dataclasses import replace

from scrapy.http import Headers

from models.page import Link, Page
from models.page.parsing.metadata import parse_refresh
from models.page.urls import resolve

# These have a colon without naming an agent, and "max-image-preview: none" is no "none".
_WITH_VALUE = re.compile(r"max-[\w-]+\s*:\s*[\w-]+|unavailable_after\s*:")
_WORD = re.compile(r"(?<![\w.+-])(\*|[a-z][\w-]*)(?:/[\w.]+)?\s*(:?)")
_EVERY_AGENT = ("*", "robots", "all")
_LINK = re.compile(r"<([^<>]*)>([^<]*)")


def header(headers: Headers, name: str) -> str:
    """Return a header's value, or "" if there is none."""
    return (headers.get(name) or b"").decode(errors="replace")


def robots_directives(headers: Headers, agent: str) -> set[str]:
    """Return the X-Robots-Tag directives for all crawlers and for `agent`, in lower case.

    An agent's name holds for the directives after it, up to the next name or the end of the line.
    """
    directives = set()
    for line in headers.getlist("X-Robots-Tag"):
        applies = True
        for word, colon in _WORD.findall(_WITH_VALUE.sub(" ", line.decode("latin-1").lower())):
            if colon:
                applies = word == agent or word in _EVERY_AGENT
            elif applies:
                directives.add(word)
    return directives


def with_header_links(page: Page, headers: Headers) -> Page:
    """Return the page with the targets of its Refresh header and its `Link: rel=next` header."""
    if refresh := parse_refresh(header(headers, "Refresh"), page.url, page.url):
        page = replace(page, refresh=refresh)
    url = linked(headers, "next", page.url)
    if url and all(link.url != url for link in page.links):
        return replace(page, links=(*page.links, Link(url, "next")))
    return page


def linked(headers: Headers, relation: str, base: str) -> str | None:
    """Return the first target of the `Link` header with a relation, such as "next"."""
    links = _LINK.findall(b",".join(headers.getlist("Link")).decode(errors="replace"))
    has_relation = rf'(?i);\s*rel\s*=\s*(?:"(?:[^"]*\s)?|\'?){relation}(?![\w-])'
    urls = (resolve(base, target) for target, rest in links if re.search(has_relation, rest))
    return next(filter(None, urls), None)
