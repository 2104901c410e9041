"""Reads the links in sitemaps, whether XML or plain text, and in RSS or Atom feeds."""

import gzip
import html
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from html.entities import html5
from itertools import islice
from typing import NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from models.page import limits
from models.page.dates import iso_date
from models.page.page import Link
from models.page.parsing.characters import tidy, without_controls
from models.page.urls import resolve

MAX_BYTES = 52_428_800  # the sitemap protocol's own limit, unpacked

_MAX_PARTS = limits.TAGS.most
"""How many elements, lines and stray ampersands are read. A small packed file can hold far more."""
_ROOTS = {"urlset", "sitemapindex", "rss", "feed", "RDF"}
_ENTRIES = {"url", "sitemap", "item", "entry"}
_DATES = ("publication_date", "pubDate", "published", "date", "lastmod", "updated")
_CHUNK = 65_536
_FIRST_URL = re.compile(r"\s*(?:#.*\s*)*+https?://\S+[ \t]*(?:[\r\n]|$)", re.IGNORECASE)
_URL_LINE = re.compile(r"(?<![^\r\n])[ \t]*+(https?://[^\r\n]+)", re.IGNORECASE)
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w{1,32};)?", re.DOTALL
)


class Entry(NamedTuple):
    """A page or a further sitemap that a sitemap or feed names."""

    link: Link
    is_sitemap: bool
    date: str | None
    """The page was published on this day or before."""


def read_sitemap(body: bytes, url: str, limit: int) -> list[Entry] | None:
    """Return up to `limit` entries of a sitemap or feed, even a broken one. None if neither.

    A file past a limit gives the entries before it, and the rest is left unread.
    """
    _, text = html_to_unicode(None, _unpacked(body))
    if _FIRST_URL.match(text):
        lines = islice(_URL_LINE.finditer(text), _MAX_PARTS)
        urls = filter(None, (resolve("", line[1]) for line in lines))
        return _first((Entry(Link(found, path="url"), False, None) for found in urls), limit)
    if not any(root in text[:_CHUNK] for root in _ROOTS):
        return None
    events = islice(_events(text), 2 * _MAX_PARTS)
    if (first := next(events, None)) is None or _name(first[1]) not in _ROOTS:
        return None
    ended = (element for event, element in events if event == "end" and _name(element) in _ENTRIES)
    return _first(filter(None, (_entry(element, url) for element in ended)), limit)


def _first(entries: Iterator[Entry], limit: int) -> list[Entry]:
    """Return up to `limit` entries, whose URLs would fit in a sitemap if written in full."""
    kept, size = [], 0
    for entry in islice(entries, limit):
        if (size := size + len(entry.link.url)) > MAX_BYTES:
            break
        kept.append(entry)
    return kept


def _unpacked(body: bytes) -> bytes:
    if body[:2] != b"\x1f\x8b":
        return body
    unpacked = bytearray()
    with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(body)) as stream:
        while len(unpacked) < MAX_BYTES and (chunk := stream.read1(_CHUNK)):
            unpacked += chunk
    return bytes(unpacked)


def _events(text: str) -> Iterator[tuple[str, etree._Element]]:
    markup = _mended(text).encode()
    parser = etree.XMLPullParser(
        ("start", "end"),
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    with suppress(etree.XMLSyntaxError):
        for start in range(0, len(markup), _CHUNK):
            parser.feed(markup[start : start + _CHUNK])
            yield from parser.read_events()


def _mended(text: str) -> str:
    """Mend the common errors. After the first one, libxml2 would drop every later entity."""
    text = without_controls(text).replace("\f", "").lstrip()
    if too_many := next(islice(_AMPERSAND.finditer(text), _MAX_PARTS, None), None):
        text = text[: too_many.start()]
    return _AMPERSAND.sub(_mend_ampersand, text)


def _mend_ampersand(match: re.Match[str]) -> str:
    """Escape a bare ampersand, and write out an entity that only HTML knows."""
    found = match[0]
    if found.startswith("<"):
        return found
    is_entity = found.startswith("&#") or found[1:] in html5
    return html.escape(without_controls(html.unescape(found)).strip("\f") if is_entity else found)


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _entry(element: etree._Element, url: str) -> Entry | None:
    """Read an entry, and clear its element to save memory."""
    fields: dict[str, str] = {}
    base = url
    # Of the nested elements only Google's <news> describes the page, not an image or a source.
    news = (inner for child in element if _name(child) == "news" for inner in child)
    for child in (*element, *news):
        name, value = _name(child), child.get("href") or (child.text or "").strip()
        is_own = (
            child.get("rel", "alternate") == "alternate" and child.get("isPermaLink") != "false"
        )
        if value and is_own and name not in fields:
            fields[name] = value
            if name == "link" and "loc" not in fields:
                base = resolve(url, child.base or "") or url
    kind = _name(element)
    element.clear()
    permalink = fields.get("guid", "") if fields.get("guid", "").startswith("http") else ""
    href = fields.get("loc") or fields.get("link") or permalink
    if not href or not (target := resolve(base, href)):
        return None
    summary = fields.get("description") or fields.get("summary", "")
    dates = (iso_date(fields[name]) for name in _DATES if name in fields)
    date = next(filter(None, dates), None)
    link = Link(target, tidy(fields.get("title", "")[:160]), summary[:160], path=kind)
    return Entry(link._replace(date=date or ""), kind == "sitemap", date)
