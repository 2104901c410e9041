"""What is left of a page after its one parse. Nothing here refers to a tree."""

import json
import zlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

from models.errors import FocusError


class PageError(FocusError):
    """A page is past a limit, or is no page at all."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Line(NamedTuple):
    """The text between two line breaks: what LSOD calls a sentence."""

    text: str
    xpath: str = ""
    """The innermost block element around the line. Lines split by `<br>` share it."""
    boilerplate: bool = False
    links: tuple[str, ...] = ()


class Link(NamedTuple):
    """An absolute HTTP address, and where it stands on its page."""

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


@dataclass(frozen=True)
class Page:
    url: str = ""
    title: str = ""
    lines: tuple[Line, ...] = ()
    links: tuple[Link, ...] = ()
    """One for each distinct address, in document order."""
    declared_language: str | None = None
    published: str | None = None
    """An ISO date."""
    structured: tuple[Any, ...] = ()
    canonical: str | None = None
    robots: tuple[str, ...] = ()
    """Directives of the robots meta tag, in lower case."""
    needs_javascript: bool = False

    @classmethod
    def from_text(cls, body: str, title: str = "", url: str = "") -> Self:
        texts = (" ".join(line.split()) for line in body.splitlines())
        return cls(url, " ".join(title.split()), tuple(Line(text) for text in texts if text))

    @cached_property
    def text(self) -> str:
        """The main text, without menus and footers."""
        return "\n".join([line.text for line in self.lines if not line.boilerplate])

    def to_bytes(self) -> bytes:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        text = json.dumps(values, separators=(",", ":"), check_circular=False)
        return zlib.compress(text.encode(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            values = json.loads(zlib.decompress(data))
        except zlib.error as error:
            raise FocusError(f"The job is damaged: a page cannot be read ({error}).") from error
        values["lines"] = tuple(
            Line(text, xpath, boilerplate, tuple(links))
            for text, xpath, boilerplate, links in values["lines"]
        )
        values["links"] = tuple(map(Link._make, values["links"]))
        values["structured"] = tuple(values["structured"])
        values["robots"] = tuple(values["robots"])
        return cls(**values)
