"""What a detector reports."""

from typing import NamedTuple


class ObjectLine(NamedTuple):
    """One line of a detected object, with its XPath and the URLs that it links to."""

    text: str
    xpath: str
    rule: str
    """Why the line was taken."""
    group: int
    """Which object of the page it belongs to, counted from 0."""
    links: tuple[str, ...]


class Detection(NamedTuple):
    """The result of `ObjectDetector.detect` for one page."""

    found: bool
    score: float
    """From 0 to 1; the object is found from 0.5."""
    lines: tuple[ObjectLine, ...] = ()
    """In document order; empty unless found."""


class RuleInfo(NamedTuple):
    """A rule as users see it, with a training line that it covers."""

    pattern: str
    support: int
    """How many training lines it covers."""
    example: str
    added_by_rap: bool
