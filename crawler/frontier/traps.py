"""Telling endless URL spaces from long lists, by what their pages give and not by their number.

Each link belongs to a group. A group is closed after so many fruitless fetches in a row, and one
fruitful fetch opens it again.

- Links found only on *stale* pages, which say next to nothing that their host has not said before,
  are grouped by the first step of their path. Fruitless there means stale. That stops calendars,
  faceted filters and growing paths. A fresh page also opens the group of the page that led to it,
  which spares a dull index whose entries are new.
- Other links are grouped by the shape of their URL, and fruitless means a duplicate. That stops
  soft 404s.
"""

import re
from collections import OrderedDict
from functools import lru_cache

import numpy as np

from crawler.frontier.rows import LinkRow
from models.page.shingles import Shingles
from models.page.urls import host_of, text_key

_PHRASE_SLOTS = 1 << 21
_REMEMBERED_GROUPS = 50_000
_FRESH_PHRASES = 10
_FIRST_STEP = re.compile(r"\w+://[^/]*/(?:[^/?]*[/?])?")
_NUMBER = re.compile(r"\d+")


class Traps:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._streaks: OrderedDict[int, int] = OrderedDict()
        # A newer phrase takes an older one's slot, so the table forgets and never fills up.
        self._phrases = np.zeros(_PHRASE_SLOTS, np.uint32)

    def is_stale(self, url: str, shingles: Shingles) -> bool:
        """Also remembers the page's phrases."""
        phrases = shingles.phrases() ^ np.uint64(text_key(host_of(url)))
        slots, checks = phrases % _PHRASE_SLOTS, (phrases >> 32).astype(np.uint32)
        fresh = np.count_nonzero(self._phrases[slots] != checks)
        self._phrases[slots] = checks
        return bool(fresh < min(max(_FRESH_PHRASES, 0.02 * len(phrases)), 0.5 * len(phrases)))

    def group(self, url: str, *, on_stale_page: bool) -> int:
        if on_stale_page:
            return _stale_group(url)
        address, mark, _ = url.partition("?")
        return _shape_group(address + mark if mark else address.rstrip("/").rpartition("/")[0])

    def is_closed(self, group: int) -> bool:
        return 0 < self._limit <= self._streaks.get(group, 0)

    def note(self, row: LinkRow, *, stale: bool, duplicate: bool) -> list[int]:
        """Count a fetched page. Returns the groups that this opened again."""
        group = row.trap_group
        if duplicate or (stale and group == _stale_group(row.url)):
            self._streaks[group] = self._streaks.pop(group, 0) + 1
            if len(self._streaks) > _REMEMBERED_GROUPS:
                self._streaks.popitem(last=False)
            return []
        fruitful = {group, _stale_group(row.referrer)} if row.referrer and not stale else {group}
        opened = sorted(filter(self.is_closed, fruitful))
        for group in fruitful:
            self._streaks.pop(group, None)
        return opened


def _stale_group(url: str) -> int:
    first_step = _FIRST_STEP.match(url)
    return _shape_group(f"{first_step[0] if first_step else url} stale")


@lru_cache(maxsize=4_096)
def _shape_group(prefix: str) -> int:
    scheme, _, rest = prefix.partition("//")
    host, _, path = rest.partition("/")
    return text_key(f"{scheme}//{host}/{_NUMBER.sub('0', path)}")
