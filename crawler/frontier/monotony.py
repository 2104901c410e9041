"""Leads the crawl out of a trap that makes up relevant text without end.

Such pages are no copies, and the policy sees only reward in them. But they are made from a fixed
stock of words, while real pages keep bringing new ones. So once many finds have had no new words,
the crawl makes a *detour*: links from other pages go first, for as long as they lead to finds that
do have new words. No link is dropped, so a site with a small vocabulary loses nothing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.frontier.result import Result
from crawler.frontier.traps import section_of
from crawler.storage.records import LinkRow, Status

_READ = 5_000  # characters of each find
_NEWS = 3  # words; a page may well print its own made-up name
_REMEMBERED_WORDS = 200_000
_REMEMBERED_PAGES, _REMEMBERED_LINKS = 50, 200
_STEPS = 3  # of a detour, for each monotonous find
_MISSES = 2


class _Source(NamedTuple):
    section: int
    new_words: int
    links: dict[int, LinkRow]


class Monotony:
    """Counts the finds without new words. `limit` is FOCUS_TRAP_LIMIT."""

    def __init__(self, limit: int) -> None:
        self.detour: LinkRow | None = None
        """The link that goes first. The frontier sets it to one of `exits`."""
        self._limit = limit
        self._words: set[str] = set()
        self._sources: list[_Source] = []
        self._excess = 0  # of monotonous finds over others
        self._excess_by_section: Counter[int] = Counter()
        self._steps_left = self._misses = 0

    def note(self, row: LinkRow, result: Result | None, links: Sequence[LinkRow]) -> None:
        """Count the end of a lease, with the links of its page."""
        page = result.page if result and result.found and self._limit else None
        new_words = self._learn(page.text) if page else 0
        is_monotonous = page is not None and new_words < _NEWS
        if links and not is_monotonous:
            waiting = (link for link in links if link.status == Status.WAITING)
            kept = {link.key: link for link in islice(waiting, _REMEMBERED_LINKS)}
            self._remember(_Source(section_of(row.url), new_words, kept))
        if self.detour and row.key == self.detour.key:
            self._end_step(has_news=new_words >= _NEWS, has_result=result is not None)
        elif page:
            self._excess = max(self._excess + (1 if is_monotonous else -1), 0)
            if is_monotonous and self._excess >= self._limit:
                self._steps_left += _STEPS
        if page and (is_monotonous or self._excess_by_section):
            self._excess_by_section[section_of(row.url)] += 1 if is_monotonous else -1

    def exits(self) -> Iterator[int]:
        """If a step of a detour is due, yield the keys of links for it, the most promising first.

        Each is yielded only once, and may have been fetched meanwhile.
        """
        if self.detour or not self._steps_left:
            return

        def promise(candidate: tuple[_Source, LinkRow]) -> tuple[bool, int, float]:
            source, link = candidate
            is_elsewhere = self._excess_by_section[section_of(link.url)] <= 0
            return is_elsewhere, source.new_words, link.priority

        candidates = [(source, link) for source in self._sources for link in source.links.values()]
        for source, link in sorted(candidates, key=promise, reverse=True):
            del source.links[link.key]
            yield link.key
        self._steps_left = 0

    def _remember(self, source: _Source) -> None:
        """Keep a page's links. The largest section makes room, so no trap pushes the exits out."""
        self._sources.append(source)
        if len(self._sources) > _REMEMBERED_PAGES:
            sections = [source.section for source in self._sources]
            del self._sources[sections.index(Counter(sections).most_common(1)[0][0])]

    def _end_step(self, *, has_news: bool, has_result: bool) -> None:
        self.detour = None
        self._steps_left -= 1
        self._misses = 0 if has_news else self._misses + has_result
        if self._misses >= _MISSES:  # it is no better elsewhere
            self._steps_left = self._misses = 0
            self._limit = 2 * max(self._limit, self._excess)

    def _learn(self, text: str) -> int:
        """Remember a text's words, and return how many are new."""
        new = set(filter(str.isalpha, set(text[:_READ].lower().split()) - self._words))
        if len(self._words) < _REMEMBERED_WORDS:
            self._words |= new
        return len(new)
