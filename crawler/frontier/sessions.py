"""Learns where a host puts session ids, from the copies that they give.

A *token* is a path segment or a parameter's value that looks random, and its *slot* is where it
stands. A slot holds session ids once several pages came twice under URLs that differ only there,
and more often than such URLs gave different pages.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container

from cachetools import LRUCache

from crawler.frontier.result import Result
from crawler.storage.base import Store, load_json, to_json
from crawler.storage.records import Flag, LinkRow, Outcome, Status
from models.page.urls import host_of, normalise, origin_of, url_key

_PIECE = re.compile(r"([/;?&])([^/;?&=]*=)?([^/;?&]*)")
_RANDOM = re.compile(r"(?=[a-z]{0,15}\d)[a-z\d]{6}|[a-z]{16}|(?-i:(?:[a-z]+[A-Z]){3})", re.I)
_DIGITS = re.compile(r"\d+")
_ENTRY = "session ids"
_ENOUGH_PAGES = 2
_REMEMBERED = 20_000


class SessionIds:
    """Knows each host's slots, and which pages were fetched under whatever session id."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._slots: dict[str, list[str]] = load_json(store, _ENTRY, {})
        # By host, slot and what is left of it without the slot, a URL that was fetched.
        self._fetched = LRUCache[tuple[str, str, str], str](_REMEMBERED)
        self._last_copy = LRUCache[str, str](_REMEMBERED)
        self._copied: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._differed: Counter[tuple[str, str]] = Counter()

    def is_fetched(self, row: LinkRow) -> bool:
        """Return whether the link's page has been fetched under another session id."""
        if (plain := self._strip(row.url)) == row.url or row.flags & Flag.SEED:
            return False
        known = self._store.lookup([key := url_key(plain)]).get(key)
        return known is not None and known.reward is not None

    def aliases(self, row: LinkRow, result: Result) -> list[LinkRow]:
        """Learn from a page. Return rows that mark pages as done under URLs without their ids."""
        original = result.detail if result.outcome is Outcome.DUPLICATE else None
        if earlier := self._learn(row, original):
            self._store.save({_ENTRY: to_json(load_json(self._store, _ENTRY, {}) | self._slots)})
        plain = {url_key(url): url for url in map(self._strip, [row.url, *earlier])}
        plain.pop(row.key, None)
        if not plain or row.request:
            return []
        known = self._store.lookup(list(plain))
        rows = [known.get(key) or LinkRow(key, url, row.depth) for key, url in plain.items()]
        return [
            alias._replace(status=Status.DONE.value, flags=Flag.REVISIT.value, reward=0.0)
            for alias in rows
            if alias.reward is None
        ]

    def _strip(self, url: str) -> str:
        slots = self._slots.get(host_of(url)) if self._slots else None
        return _without(url, slots) if slots else url

    def _learn(self, row: LinkRow, original: str | None) -> list[str]:
        """Count a page, which may be a copy of `original`.

        Returns:
            If that reveals a slot, the URLs that were fetched with a token in it.
        """
        url, host, tokens = row.url, row.host, _tokens(row.url)
        for slot in tokens:
            key = host, slot, _without(url, [slot])
            if original is None and self._fetched.get(key, url) != url:
                self._differed[host, slot] += 1
            self._fetched[key] = url
        if original is None:
            return []
        # The original's URL may be of another form, as a seed's is. Its last copy's is not.
        copy = self._last_copy.get(original, original)
        self._last_copy[original] = url
        slots = {slot for slot, _ in tokens.items() ^ _tokens(copy).items()}
        if (page := _without(url, slots)) != _without(copy, slots):
            return []
        if row.referrer and _tokens(row.referrer) and _without(row.referrer, slots) == page:
            page = url  # a page that links to itself under a new token is evidence of its own
        learned = set()
        for slot in slots.difference(self._slots.get(host, ())):
            self._copied[host, slot].add(page)
            if len(self._copied[host, slot]) >= _ENOUGH_PAGES + self._differed[host, slot]:
                self._slots.setdefault(host, []).append(slot)
                learned.add((host, slot))
        return [url for key, url in self._fetched.items() if key[:2] in learned] if learned else []


def _pieces(url: str) -> list[tuple[str, str, str]]:
    """Split the path and query. Return each piece's slot if it is a token, separator and text."""
    pieces, folder = [], ""
    for separator, name, value in _PIECE.findall(url, len(origin_of(url))):
        slot = (name or f"{folder}{separator}{len(value) // 8}") if _RANDOM.search(value) else ""
        pieces.append((slot, separator, name + value))
        folder += separator + (name or ("*" if slot else _DIGITS.sub("0", value)))
    return pieces


def _tokens(url: str) -> dict[str, str]:
    return {slot: text for slot, _, text in _pieces(url) if slot}


def _without(url: str, slots: Container[str]) -> str:
    rest = "".join(
        "?" * (separator == "?") if slot and slot in slots else separator + text
        for slot, separator, text in _pieces(url)
    )
    return normalise(f"{origin_of(url)}/{rest.removeprefix('/')}").removesuffix("?")
