"""Reads what a page states about itself: title, language, date and so on."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from itertools import accumulate
from typing import Any

from dateutil.parser import parse

from models.page.page import Refresh
from models.page.urls import resolve, url_key

Attributes = Mapping[str, str]

_DATE_NAMES = (
    "article:published_time",
    "og:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "pubdate",
    "publishdate",
    "publish_date",
    "publication_date",
    "dc.date",
    "date",
)
_NUMERIC_DATE = re.compile(r"\s*(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)")
_MAX_JSON_DEPTH = 50
_REFRESH = re.compile(r"\s*(\d+(?:\.\d*)?)[\s;,]+(?:url\s*=\s*)?(['\"]?)(.*)", re.I | re.S)


class Metadata:
    """Collects the statements of a page from the elements that carry them."""

    TAGS = frozenset(["title", "base", "meta", "link", "script", "time"])

    def __init__(self, url: str) -> None:
        self.base = self._url = resolve("", url) or ""
        self.title = ""
        self.structured: list[Any] = []
        self.robots: list[str] = []
        self.has_scripts = False
        self._has_base = False
        self._canonical = ""
        self._named: dict[str, str] = {"content-language": ""}

    @property
    def canonical(self) -> str | None:
        return resolve(self.base, self._canonical) if self._canonical else None

    @property
    def language(self) -> str | None:
        code = re.match(r"[a-z]{2,3}\b", self._named["content-language"].lower().replace("_", "-"))
        return code[0] if code else None

    @property
    def published(self) -> str | None:
        stated = [self._named.get(name, "") for name in _DATE_NAMES]
        candidates = [*_json_dates(self.structured), *stated, self._named.get("<time>", "")]
        return next(filter(None, map(iso_date, candidates)), None)

    @property
    def refresh(self) -> Refresh | None:
        return parse_refresh(self._named.get("refresh", ""), self.base, self._url)

    def read_root(self, attributes: Attributes) -> None:
        """Read the attributes of <html>."""
        if language := attributes.get("lang"):
            self._named["content-language"] = language

    def read(self, tag: str, attributes: Attributes, pieces: list[str], xpath: str) -> None:
        """Read an element of one of `TAGS`, with the pieces of its text."""
        if tag == "meta":
            self._read_meta(attributes, xpath)
        elif tag == "link":
            if not self._canonical and "canonical" in attributes.get("rel", "").lower().split():
                self._canonical = attributes.get("href", "")
        elif tag == "script":
            self._read_script(attributes, "".join(pieces))
        elif tag == "time":
            self._read_time(attributes, pieces, in_article="/article[" in xpath)
        elif tag == "title":
            if not self.title and "/svg[" not in xpath:
                self.title = " ".join("".join(pieces).split())
        elif not self._has_base and (href := attributes.get("href")):
            self.base, self._has_base = resolve(self.base, href) or self.base, True

    def _read_meta(self, attributes: Attributes, xpath: str) -> None:
        get = attributes.get
        name = (get("name") or get("property") or get("itemprop") or get("http-equiv", "")).lower()
        content = get("content", "")
        if name == "robots":
            self.robots += re.findall(r"[a-z-]+(?::\s*[\w-]+)?", content.lower())
        elif not self._named.get(name) and (name != "refresh" or "/noscript[" not in xpath):
            self._named[name] = content

    def _read_script(self, attributes: Attributes, text: str) -> None:
        if "ld+json" not in attributes.get("type", "").lower():
            self.has_scripts = True
            return
        try:
            value = json.loads(text, strict=False, parse_constant=lambda _: None)
            # Lone surrogates and infinite numbers parse, but no feed could write them.
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            return
        if _is_shallow(value):
            self.structured += value if isinstance(value, list) else [value]

    def _read_time(self, attributes: Attributes, pieces: list[str], *, in_article: bool) -> None:
        # Any other <time> may be an event's or a neighbouring story's.
        stated = attributes.get("itemprop") == "datePublished" or "pubdate" in attributes
        if stated or in_article:
            name = "datepublished" if stated else "<time>"
            if name not in self._named:
                # The date may be followed by other elements, such as the time it takes to read.
                dated = filter(iso_date, accumulate(pieces))
                self._named[name] = attributes.get("datetime") or next(dated, "")


def parse_refresh(content: str, base: str, own_url: str) -> Refresh | None:
    """Return where a Refresh header or meta tag leads, unless it only reloads `own_url`."""
    if not (match := _REFRESH.match(content)):
        return None
    seconds, quote, target = match.groups()
    url = resolve(base, target.partition(quote)[0] if quote else target) if target else None
    return Refresh(float(seconds[:9]), url) if url and url_key(url) != url_key(own_url) else None


def iso_date(text: str) -> str | None:
    """Return the ISO date in a stated time, if its year, month and day are beyond doubt."""
    try:
        if numeric := _NUMERIC_DATE.match(text):
            return date(*map(int, numeric.groups())).isoformat()
        if len(text) < 60 and re.search(r"[A-Za-z]{3}", text):
            return _spelled_date(text)
    except (ValueError, OverflowError):
        pass
    return None


def _spelled_date(text: str) -> str | None:
    # What is missing is taken from the default, so two defaults show whether anything was.
    defaults = (datetime(2000, 1, 1), datetime(2001, 3, 2))
    first, second = (parse(text, default=default, ignoretz=True).date() for default in defaults)
    return first.isoformat() if first == second else None


def _is_shallow(value: object, room: int = _MAX_JSON_DEPTH) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return True
    return room > 0 and all(_is_shallow(child, room - 1) for child in value)


def _json_dates(things: list[Any]) -> Iterator[str]:
    for thing in things:
        if isinstance(thing, dict):
            if isinstance(stated := thing.get("datePublished"), str):
                yield stated
            if isinstance(graph := thing.get("@graph"), list):
                yield from _json_dates(graph)
