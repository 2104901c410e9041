"""Tells endless URL spaces from long lists, by what their pages give and not by their number.

Each link belongs to a group. A group is closed after so many fruitless fetches in a row, and one
fruitful fetch opens it again.

- Links found only on *stale* pages, which say next to nothing that their host has not said before,
  are grouped by the first step of their path. Fruitless there means stale. That stops calendars,
  faceted filters and growing paths. A fresh page also opens the group of the page that led to it,
  which spares a dull index whose entries are new.
- Other links are grouped by the shape of their URL, and fruitless means a stale duplicate.
  That stops soft 404s. Real pages may have the same shape, so one link in five still goes.
"""

import re
from collections import OrderedDict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from crawler.storage.records import LinkRow
from models.page.shingles import Hashes, Shingles
from models.page.tokens import words
from models.page.urls import host_of, text_key

_PHRASE_SLOTS = 1 << 21
_REMEMBERED_GROUPS = 50_000
_FRESH_PHRASES = 10
_SAMPLED = 5
_FIRST_STEP = re.compile(r"\w+://[^/]*/(?:[^/?]*[/?])?")
_NUMBER = re.compile(r"\d+")


class Traps:
    """Counts the fruitless fetches of each group of URLs."""

    def __init__(self, limit: int, closed: Iterable[int] = ()) -> None:
        self._limit = limit
        self._streaks: OrderedDict[int, int] = OrderedDict.fromkeys(closed, limit)
        # A newer phrase takes an older one's slot, so the table forgets and never fills up.
        self._phrases = np.zeros(_PHRASE_SLOTS, np.uint32)

    def is_stale(self, url: str, phrases: Hashes, name: str = "") -> bool:
        """Return whether a page is stale, and remember it. A new word in `name` makes it fresh."""
        salt = np.uint64(text_key(host_of(url)))
        needed = min(max(_FRESH_PHRASES, 0.02 * len(phrases)), 0.5 * len(phrases))
        name_words = Shingles(" ".join(filter(str.isalpha, words(name)))).phrases(1)
        return (self._learn(phrases ^ salt) < needed) & (self._learn(name_words ^ salt) == 0)

    def group(self, url: str, *, on_stale_page: bool) -> int:
        """Return the key of a link's group."""
        return section_of(url) if on_stale_page else shape_of(url)

    def is_closed(self, group: int) -> bool:
        """Return whether the group has reached the limit."""
        return 0 < self._limit <= self._streaks.get(group, 0)

    def closed(self) -> list[int]:
        """Return the closed groups."""
        return list(filter(self.is_closed, self._streaks))

    def holds(self, row: LinkRow) -> bool:
        """Return whether the link is to be parked."""
        if not self.is_closed(row.trap_group):
            return False
        return row.trap_group == section_of(row.url) or row.key % _SAMPLED != 0

    def note(self, row: LinkRow, *, stale: bool, duplicate: bool) -> list[int]:
        """Count a fetched page, and return the groups that this closed or opened again."""
        group = row.trap_group
        if stale and (duplicate or group == section_of(row.url)):
            streak = self._streaks[group] = self._streaks.pop(group, 0) + 1
            if len(self._streaks) > _REMEMBERED_GROUPS:
                self._streaks.popitem(last=False)
            return [group] if streak == self._limit else []
        fruitful = {group}
        if row.referrer and not stale:
            fruitful |= {self.group(row.referrer, on_stale_page=kind) for kind in (True, False)}
        opened = sorted(filter(self.is_closed, fruitful))
        for group in fruitful:
            self._streaks.pop(group, None)
        return opened

    def _learn(self, hashes: Hashes) -> int:
        """Remember the hashes, and return how many were new."""
        slots, checks = hashes % _PHRASE_SLOTS, (hashes >> 32).astype(np.uint32)
        new = np.count_nonzero(self._phrases[slots] != checks)
        self._phrases[slots] = checks
        return int(new)


def shape_of(url: str) -> int:
    """Return the group of the URLs that differ only in their numbers, query or last name."""
    path, mark, _ = url.partition("?")
    folder, _, name = path.rstrip("/").rpartition("/")
    return _shape_group(path + mark if mark or _NUMBER.search(name) else folder)


def section_of(url: str) -> int:
    """Return the group of the URLs with this host and this first step of the path."""
    first_step = _FIRST_STEP.match(url)
    return _shape_group(f"{first_step[0] if first_step else url} stale")


@lru_cache(maxsize=16_384)
def _shape_group(prefix: str) -> int:
    host, _, path = prefix.partition("//")[2].partition("/")
    return text_key(f"{host}/{_NUMBER.sub('0', path)}")
