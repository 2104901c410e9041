"""What a detector reports."""

from typing import NamedTuple


class ObjectLine(NamedTuple):
    text: str
    xpath: str
    rule: str
    """Why the line was taken."""
    group: int
    """Which object of the page it belongs to, counted from 0."""
    links: tuple[str, ...]


class Detection(NamedTuple):
    found: bool
    score: float
    """From 0 to 1; the object is found from 0.5."""
    lines: tuple[ObjectLine, ...] = ()
    """In document order; empty unless found."""


class RuleInfo(NamedTuple):
    pattern: str
    support: int
    """How many training lines it covers."""
    example: str
    added_by_rap: bool
