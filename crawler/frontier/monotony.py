"""Leads the crawl out of a trap that makes up relevant text without end.

Such pages are no copies, and the policy sees only reward in them. But they are made from a fixed
stock of words, while real pages keep bringing new ones. So once many finds have had no new word,
links from the finds that did have some go first, for as long as they lead to more of their kind.
No link is dropped, so a site with a small vocabulary loses nothing.
"""

from collections.abc import Iterable

from cachetools import FIFOCache

from crawler.frontier.result import Result
from crawler.storage.records import LinkRow

_READ = 5_000  # characters of each find
_REMEMBERED_WORDS = 200_000
_REMEMBERED_LINKS = 2_000
_DETOUR = 3  # links for each monotonous find
_MISSES = 2


class Monotony:
    """Counts the finds without a new word. `limit` is FOCUS_TRAP_LIMIT."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._words: set[str] = set()
        self._exits = FIFOCache[int, float](_REMEMBERED_LINKS)  # priorities by key
        self._excess = 0  # of monotonous finds over others
        self._detour: int | None = None  # the key of the link that goes first
        self._steps_left = self._misses = 0

    def note(self, row: LinkRow, result: Result, links: Iterable[LinkRow]) -> int | None:
        """Count a fetch with its waiting links. Return the key of a link to fetch next, if any."""
        if not self._limit:
            return None
        self._exits.pop(row.key, None)
        has_news = bool(result.found and result.page and self._learn(result.page.text))
        if has_news:
            self._exits.update({link.key: link.priority for link in links})
        if row.key == self._detour:
            self._end_step(has_news)
        elif result.found:
            self._excess = max(self._excess + (-1 if has_news else 1), 0)
            if not has_news and self._excess >= self._limit:
                self._steps_left = _DETOUR
        if self._detour is not None or not (self._steps_left and self._exits):
            return None
        self._steps_left -= 1
        self._detour = max(self._exits, key=self._exits.__getitem__)
        del self._exits[self._detour]
        return self._detour

    def cancel(self) -> None:
        """Note that the link that `note` returned last no longer waits."""
        self._detour = None

    def _end_step(self, has_news: bool) -> None:
        self._detour = None
        self._misses = 0 if has_news else self._misses + 1
        if self._misses >= _MISSES:  # it is no better elsewhere
            self._steps_left = self._misses = 0
            self._limit = 2 * max(self._limit, self._excess)

    def _learn(self, text: str) -> bool:
        """Remember a text's words, and return whether any is new."""
        new = set(filter(str.isalpha, set(text[:_READ].lower().split()) - self._words))
        if len(self._words) < _REMEMBERED_WORDS:
            self._words |= new
        return bool(new)
