"""Reads what a page states about itself in its title, meta tags, link tags and JSON-LD."""

import json
import re
from functools import cached_property
from html import unescape
from itertools import islice
from typing import Any

from models.page.page import Refresh
from models.page.parsing.characters import tidy
from models.page.parsing.elements import Attributes, Elements
from models.page.schema import Thing, top_things, types_of
from models.page.urls import resolve, url_key

_MAX_JSON_DEPTH = 50
# How much JSON-LD is searched for the page's own title, author and date. All of it is kept.
_MAX_THINGS = 500
_REFRESH = re.compile(r"\s*(\d+(?:\.\d*)?)[\s;,]+(?:url\s*=\s*)?(['\"]?)(.*)", re.I | re.S)
_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[]}])')
_JSON_START = re.compile(r"\{|(?<!<!)(?<!CDATA)\[")
_DIRECTIVE = re.compile(r"[a-z-]+(?::\s*[\w-]+)?")
_RESTRICTIONS = frozenset(["noindex", "nofollow", "none", "noai"])
_NOT_AGENTS = frozenset(["description", "keywords", "title", "referrer"])


class Metadata:
    """The statements of a page.

    Attributes:
        url: The page's URL as `resolve` spells it, or "".
        base: The URL against which links are resolved.
        structured: The JSON-LD values.
    """

    def __init__(self, elements: Elements, url: str) -> None:
        self.base = self.url = resolve("", url) or ""
        self.title = ""
        self.structured: list[Any] = []
        self.has_scripts = False
        self._named: dict[str, list[str]] = {}
        self._related: dict[str, str] = {}
        self._noscript_refresh = ""
        self._root = elements.attributes[min(1, len(elements.tags) - 1)]
        bases = []
        for index in elements.find("meta link script title base", unseen_too=True):
            tag, attributes = elements.tags[index], elements.attributes[index]
            if tag == "meta":
                self._read_meta(attributes, elements.tags[elements.parents[index]])
            elif tag == "link":
                for relation in attributes.get("rel", "").lower().split():
                    self._related.setdefault(relation, attributes.get("href", ""))
            elif tag == "base":
                bases.append(attributes.get("href"))
            elif tag == "title":
                if not self.title and elements.is_seen[index]:  # an <svg> has titles too
                    self.title = tidy(elements.text_of(index))
            elif "ld+json" in attributes.get("type", "").lower():
                self._read_json(elements.text_of(index))
            else:
                self.has_scripts = True
        self.base = resolve(self.base, next(filter(None, bases), "")) or self.base

    @property
    def names(self) -> list[str]:
        """The names of the meta tags, in lower case."""
        return list(self._named)

    def all(self, name: str) -> list[str]:
        """Return the contents of the meta tags with a lower-case name."""
        return self._named.get(name, [])

    def get(self, name: str) -> str:
        """Return the content of the first meta tag with a lower-case name, or ""."""
        return self._named.get(name, [""])[0]

    def related(self, relation: str) -> str | None:
        """Return the URL of the first link tag with a relation, such as "canonical"."""
        href = self._related.get(relation)
        return resolve(self.base, href) if href else None

    @property
    def locale(self) -> str:
        return (self._root.get("lang") or self.get("content-language")).lower().replace("_", "-")

    @property
    def language(self) -> str | None:
        code = re.match(r"[a-z]{2,3}\b", self.locale)
        return code[0] if code else None

    @property
    def refresh(self) -> Refresh | None:
        return parse_refresh(self.get("refresh"), self.base, self.url)

    @property
    def noscript_refresh(self) -> Refresh | None:
        """Where a browser without scripts is sent, which is often only a notice."""
        return parse_refresh(self._noscript_refresh, self.base, self.url)

    @property
    def robots(self) -> tuple[str, ...]:
        return tuple(_DIRECTIVE.findall(",".join(self.all("robots")).lower()))

    @property
    def agent_robots(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (name, directive)
            for name, contents in self._named.items()
            if name != "robots" and name not in _NOT_AGENTS and ":" not in name
            for content in contents
            if "no" in (lowered := content.lower())
            for directive in re.split(r"[\s,]+", lowered)
            if directive in _RESTRICTIONS
        )

    @cached_property
    def things(self) -> list[Thing]:
        """The JSON-LD objects at the top level, in a graph, or named as the main entity."""
        return list(islice(top_things(self.structured), _MAX_THINGS))

    @cached_property
    def types(self) -> str:
        """The types of `things` in lower case, each with a space on either side."""
        return f" {' '.join(name for thing in self.things for name in types_of(thing))} ".lower()

    def _read_meta(self, attributes: Attributes, parent: str) -> None:
        get = attributes.get
        name = (get("name") or get("property") or get("itemprop") or get("http-equiv", "")).lower()
        if name == "refresh" and parent == "noscript":
            self._noscript_refresh = get("content", "")
        elif content := get("content"):
            self._named.setdefault(name.strip(), []).append(content)

    def _read_json(self, text: str) -> None:
        """Read the value in a script, which may stand within CDATA marks or a comment."""
        try:
            value = _first_value(text)
            # Lone surrogates and infinite numbers parse, but no feed could write them.
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            return
        if text.count("{") + text.count("[") <= _MAX_JSON_DEPTH or _is_shallow(value):
            self.structured += value if isinstance(value, list) else [value]


def parse_refresh(content: str, base: str, own_url: str) -> Refresh | None:
    """Return where a Refresh header or meta tag leads, unless it only reloads `own_url`."""
    if not (match := _REFRESH.match(content)):
        return None
    seconds, quote, target = match.groups()
    url = resolve(base, target.partition(quote)[0] if quote else target) if target else None
    return Refresh(float(seconds[:9]), url) if url and url_key(url) != url_key(own_url) else None


def _first_value(text: str) -> Any:
    """Return the first JSON value in a text. Templates escape quotes and leave trailing commas."""
    text = text[start.start() :] if (start := _JSON_START.search(text)) else text
    try:
        return _JSON.raw_decode(text)[0]
    except ValueError:
        text = text if '"' in text else unescape(text)
        return _JSON.raw_decode(_TRAILING_COMMA.sub(lambda found: found[1] or "", text))[0]


def _is_shallow(value: object, room: int = _MAX_JSON_DEPTH) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return True
    return room > 0 and all(_is_shallow(child, room - 1) for child in value)
