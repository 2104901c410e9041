"""Learns which pages gain from rendering, by comparing pages before and after it."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple
from urllib.parse import urlsplit

from cachetools import LRUCache

from models.page import Page

_SCRIPT = re.compile(rb"<script\b([^<>]*)>", re.I)
_SOURCE = re.compile(rb"""\bsrc\s*=\s*["']?([^\s"'?]+)""", re.I)
_DATA_BLOCK = re.compile(rb"""\btype\s*=\s*["']?[\w/+-]*(json|template)""", re.I)
_THIN = 500  # characters of main text
_LEAST_NEW_TEXT = 100
_LEAST_NEW_LINKS = 3
_LEAST_GROWTH = 0.25
_THRESHOLD = 0.2  # the chance of a gain that is worth a rendering
_FIRST_RECHECK = 16  # pages; each later one comes after four times as many
_REMEMBERED = 50_000


class Fullness(Enum):
    """How much a page says without its scripts. The value is the prior chance of a gain."""

    SHELL = 1.0
    THIN = 0.75
    FULL = 0.0


class Group(NamedTuple):
    """Pages that probably come from one template."""

    host: str
    fullness: Fullness
    folder: str = ""
    scripts: int = 0
    """A hash of the scripts' URLs."""


@dataclass(slots=True)
class _Record:
    seen: int = 0
    rendered: int = 0
    gained: int = 0
    recheck_at: int = _FIRST_RECHECK

    def chance(self, prior: float) -> float:
        return (self.gained + prior) / (self.rendered + 1)


class RenderPredictor:
    """Estimates a group's chance of a gain from its own record, with its host's as the prior."""

    def __init__(self) -> None:
        self._records = LRUCache[Group, _Record](_REMEMBERED)

    def should_render(self, group: Group) -> bool:
        """Count a page of this group, and return whether to render it."""
        record = self._record(group)
        record.seen += 1
        prior = self._prior(group)
        if record.chance(prior) >= _THRESHOLD:
            return True
        if prior and record.seen >= record.recheck_at:
            record.recheck_at *= 4
            return True
        return False

    def learn(self, group: Group, gained: bool) -> None:
        """Note whether rendering a page of this group added to it."""
        for record in map(self._record, (group, Group(group.host, group.fullness))):
            record.rendered += 1
            record.gained += gained

    def _prior(self, group: Group) -> float:
        prior: float = group.fullness.value
        if group.fullness is Fullness.SHELL:  # whatever other groups gave, it has nothing to lose
            return prior
        if group.fullness is Fullness.FULL:  # worth a try only where thin pages have gained
            prior = self._record(Group(group.host, Fullness.THIN)).chance(0) / 2
        host = self._record(Group(group.host, group.fullness))
        # The host's record weighs less than the group's, as its templates differ.
        return (host.gained + 4 * prior) / (host.rendered + 4)

    def _record(self, group: Group) -> _Record:
        return self._records.setdefault(group, _Record())


def group_of(page: Page, html: bytes) -> Group | None:
    """Return the group of a page as it was served, or None if it has no script to run."""
    scripts = [tag for tag in _SCRIPT.findall(html) if not _DATA_BLOCK.search(tag)]
    if not scripts:
        return None
    fullness = Fullness.THIN if len(page.text) < _THIN else Fullness.FULL
    parts = urlsplit(page.url)
    first, is_folder, _ = parts.path.strip("/").partition("/")
    return Group(
        parts.netloc,
        Fullness.SHELL if page.needs_javascript else fullness,
        "/" + re.sub(r"\d+", "0", first if is_folder else ""),
        hash(frozenset(_SOURCE.findall(b" ".join(scripts)))),
    )


def has_gained(served: Page, rendered: Page) -> bool:
    """Return whether rendering added a good deal of main text or of links."""
    old_lines, old_urls = {line.text for line in served.lines}, {link.url for link in served.links}
    text = sum(len(line) for line in rendered.text.split("\n") if line not in old_lines)
    links = sum(link.url not in old_urls for link in rendered.links)
    if served.needs_javascript:
        return bool(text or links)
    has_more_text = text >= max(_LEAST_NEW_TEXT, _LEAST_GROWTH * len(served.text))
    return has_more_text or links >= max(_LEAST_NEW_LINKS, _LEAST_GROWTH * len(old_urls))
