"""The `Page` that a reader returns, and its stored format."""

import hashlib
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from isal import isal_zlib

from models.errors import FocusError
from models.storage import check_format

FORMAT = 3
PAGE_TYPES = ("article", "forum", "product", "other", "listing", "error")

_Value = TypeVar("_Value")
_Row = TypeVar("_Row", bound=tuple[Any, ...])


class PageError(FocusError):
    """A page exceeds a limit or cannot be read.

    Attributes:
        reason: A short name for the cause, such as "tags", "links", "nesting" or "not_html".
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Line(NamedTuple):
    """The text between two line breaks: what LSOD calls a sentence."""

    text: str
    xpath: str = ""
    """The innermost block element around the line. Lines split by `<br>` share it."""
    boilerplate: bool = False
    """Whether the line belongs to a menu, a footer or the like."""
    links: tuple[str, ...] = ()
    """The URLs that the line links to."""


class Link(NamedTuple):
    """An absolute HTTP URL and its position on the page."""

    url: str
    anchor: str = ""
    context: str = ""
    """The words on either side of the anchor."""
    heading: str = ""
    """The last heading above the link."""
    path: str = ""
    """The enclosing blocks with their first class, such as `div.toc ul li`."""
    block: str = ""
    """The XPath of the list, table or paragraph that holds the link."""
    boilerplate: bool = False
    nofollow: bool = False
    date: str = ""
    """The ISO date that a sitemap or feed gives for the page."""


class Category(NamedTuple):
    """A tag, category or section under which a site files a page."""

    text: str
    url: str = ""
    """The listing of its pages, if the page links to it."""


class Spans(NamedTuple):
    """The marked-up ranges of the main text, as columns, in document order.

    Ranges count the characters of all lines, without spaces.
    """

    tags: tuple[str, ...] = ()
    starts: tuple[int, ...] = ()
    stops: tuple[int, ...] = ()
    values: tuple[str, ...] = ()
    """A link's URL, an image's URL and text, the language of code, a list item's number and XPath,
    or the columns and rows that a cell spans, as in "2x3"."""


class Refresh(NamedTuple):
    """A page's request that the browser move on to another URL."""

    seconds: float
    url: str


@dataclass(frozen=True)
class Page:
    """A parsed page. Its main text is `text`, which depends on this page alone.

    Every field has a default, which pages stored without the field take.
    """

    url: str = ""
    title: str = ""
    lines: tuple[Line, ...] = ()
    """All visible text, boilerplate included, in document order."""
    links: tuple[Link, ...] = ()
    """One for each distinct URL, in document order. Those outside the page's text come last."""
    declared_language: str | None = None
    published: str | None = None
    """An ISO date."""
    structured: tuple[Any, ...] = ()
    """The page's JSON-LD values, then its microdata and OpenGraph product in the same form."""
    canonical: str | None = None
    robots: tuple[str, ...] = ()
    """Directives of the robots meta tag, in lower case."""
    needs_javascript: bool = False
    refresh: Refresh | None = None
    """The meta refresh, if it leads to another page."""
    agent_robots: tuple[tuple[str, str], ...] = ()
    """Pairs of an agent and a directive, from robots meta tags that name a crawler."""
    page_type: str | None = None
    """One of `PAGE_TYPES`. None for plain text, and for pages that were stored without it."""
    listing_probability: float | None = None
    """How likely it is that the page mainly points to others."""
    tags: tuple[Category, ...] = ()
    """The tags and categories that the page is filed under. A listing has none."""
    breadcrumbs: tuple[Category, ...] = ()
    """The sections that lead to the page, from the top."""
    next_page: str | None = None
    """The URL of a listing's next page, or of what any page links to with rel="next"."""
    media_type: str | None = None
    """What the page was read from, such as "text/html". None if it was stored without it."""
    template: tuple[int, ...] | None = None
    """The numbers of the lines that the markup puts in a menu, a footer or the like.

    The object detector, which reads all lines, finds menus by this. None if there is no markup.
    """
    headline: str | None = None
    """The page's own title, without the name of its site."""
    author: str | None = None
    spans: Spans | None = None
    """What `markdown_of` needs beside the lines."""
    code: tuple[tuple[int, str], ...] = ()
    """The numbers of the lines whose layout matters, each with its text as laid out."""
    license: str | None = None
    """The URL or name of the main content's licence."""
    opt_outs: tuple[str, ...] | None = None
    """The uses that the publisher refuses. None if the page was stored without them."""
    tdm_reservation: bool | None = None
    """What the meta tag says, which takes the place of the header."""
    anchors: tuple[tuple[int, str], ...] = ()
    """The numbers of the headings' lines, each with the URL fragment that leads to it or ""."""

    @classmethod
    def from_text(cls, body: str, title: str = "", url: str = "") -> Self:
        """Return a page without links that has a line for each non-blank line of `body`."""
        texts = (" ".join(line.split()) for line in body.splitlines())
        title, lines = " ".join(title.split()), tuple(Line(text) for text in texts if text)
        return cls(url, title, lines, headline=title or None, spans=Spans(), opt_outs=())

    @cached_property
    def main_lines(self) -> list[Line]:
        """The lines that are not boilerplate."""
        return [line for line in self.lines if not line.boilerplate]

    @cached_property
    def text(self) -> str:
        """The main text, without boilerplate. Preformatted text keeps its layout."""
        laid_out = dict(self.code).get
        lines = enumerate(self.lines)
        return "\n".join([laid_out(at, line.text) for at, line in lines if not line.boilerplate])

    @property
    def content_hash(self) -> str:
        """The SHA-256 of `text`."""
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()

    def robots_for(self, agent: str) -> set[str]:
        """Return the robots directives that hold for a crawler, given its product token."""
        named = (directive for name, directive in self.agent_robots if name == agent.lower())
        return {*self.robots, *named}

    def to_bytes(self) -> bytes:
        """Return the page as compressed JSON, for `from_bytes`."""
        values = {"format": FORMAT} | {f.name: getattr(self, f.name) for f in fields(self)}
        try:
            text = msgspec.json.encode(values)
        except UnicodeEncodeError:  # a lone surrogate, which only Python's own JSON takes
            text = json.dumps(values).encode()
        return isal_zlib.compress(text, 1)  # zlib's format, at three times its speed

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Return the page that `to_bytes` stored, in this format or an earlier one.

        Raises:
            FocusError: If the data is damaged, or a later version wrote it.
        """
        try:
            text = zlib.decompress(data)
        except zlib.error as error:
            raise FocusError(f"The job is damaged: a page cannot be read ({error}).") from error
        check_format(_decode(text, _Header).format, FORMAT, "A page of the job")
        return _decode(text, cls)


class _Header(msgspec.Struct):
    format: int = 1
    """Format 1 has no version. Earlier formats differ only in lacking the later fields."""


def _decode(text: bytes, kind: type[_Value]) -> _Value:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:  # a lone surrogate
        return msgspec.convert(json.loads(text), kind)


def from_rows(kind: type[_Row], rows: Iterable[Iterable[Any]]) -> tuple[_Row, ...]:
    """Return a named tuple for each row of all its fields, without running Python code for each."""
    return tuple(map(tuple.__new__, repeat(kind), rows))
