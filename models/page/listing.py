"""Reads the links in sitemaps and in RSS or Atom feeds."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lxml import etree

from models.page.metadata import iso_date
from models.page.page import Link
from models.page.urls import resolve

MAX_BYTES = 52_428_800  # the sitemap protocol's own limit, unpacked

_ROOTS = {"urlset", "sitemapindex", "rss", "feed", "RDF"}
_ENTRIES = {"url", "sitemap", "item", "entry"}
_DATES = ("publication_date", "pubDate", "published", "date", "lastmod", "updated")
_CHUNK = 65_536


class Entry(NamedTuple):
    """A page or a further sitemap that a listing names."""

    link: Link
    is_sitemap: bool
    date: str | None
    """The page was published on this day or before."""


def read_listing(body: bytes, url: str, limit: int) -> list[Entry] | None:
    """Return up to `limit` entries, even of a broken listing, or None if this is no listing."""
    entries: list[Entry] = []
    is_listing = False
    for event, element in _events(body):
        if not is_listing and _name(element) not in _ROOTS:
            return None
        is_listing = True
        if event == "end" and _name(element) in _ENTRIES:
            if entry := _entry(element, url):
                entries.append(entry)
            element.clear()
            if len(entries) >= limit:
                break
    return entries if is_listing else None


def _events(body: bytes) -> Iterator[tuple[str, etree._Element]]:
    stream = gzip.open(io.BytesIO(body)) if body[:2] == b"\x1f\x8b" else io.BytesIO(body.lstrip())  # noqa: SIM115
    parser = etree.XMLPullParser(
        ("start", "end"), recover=True, resolve_entities=False, no_network=True
    )
    with suppress(OSError, EOFError, zlib.error, etree.XMLSyntaxError):
        while stream.tell() < MAX_BYTES and (chunk := stream.read1(_CHUNK)):
            parser.feed(chunk)
            yield from parser.read_events()


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _entry(element: etree._Element, base: str) -> Entry | None:
    fields: dict[str, str] = {}
    # Children first: an image's <loc> further down is not the page's.
    for child in (*element, *element.iterfind("*/*")):
        if child.get("rel", "alternate") == "alternate" and (
            value := child.get("href") or (child.text or "").strip()
        ):
            fields.setdefault(_name(child), value)
    permalink = fields.get("guid", "") if fields.get("guid", "").startswith("http") else ""
    href = fields.get("loc") or fields.get("link") or permalink
    if not href or not (url := resolve(base, href)):
        return None
    summary = fields.get("description") or fields.get("summary", "")
    link = Link(url, fields.get("title", "")[:160], summary[:160], path=_name(element))
    dates = (iso_date(fields[name]) for name in _DATES if name in fields)
    return Entry(link, _name(element) == "sitemap", next(filter(None, dates), None))
