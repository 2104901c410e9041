"""Removes from the main text what recurs across a host's pages."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field, replace
from itertools import takewhile

from models.page.page import Page
from models.page.urls import host_of

_EDGE_LINES = 25
_LEAST_PAGES = 4
_LEAST_SHARE = 0.5
_MAX_LINES = 1_000


@dataclass
class _Host:
    pages: int = 0
    counts: Counter[int] = field(default_factory=Counter)


class HostTemplates:
    """Learns the lines with which most of a host's pages begin or end their main text.

    Lines in the middle are left alone, as "Ingredients" or "Parameters" recur and are content.
    It keeps at most 1,000 line hashes for each of the `max_hosts` hosts that it saw last.
    """

    def __init__(self, max_hosts: int = 200) -> None:
        self._max_hosts = max_hosts
        self._hosts: OrderedDict[str, _Host] = OrderedDict()

    def strip(self, page: Page) -> Page:
        """Learn from a fetched page, and return it with its host's template as boilerplate."""
        # Listings repeat each other, and the openings of the pages that they list.
        if page.page_type in ("listing", "error") or page.media_type != "text/html":
            return page
        main = [number for number, line in enumerate(page.lines) if not line.boilerplate]
        ends = main[:_EDGE_LINES], main[: -_EDGE_LINES - 1 : -1]
        keys = {number: hash(page.lines[number].text) for end in ends for number in end}
        host = self._host(host_of(page.url))
        least = max(_LEAST_PAGES, _LEAST_SHARE * host.pages)

        def recurs(number: int) -> bool:
            return host.counts[keys[number]] >= least and "/pre[" not in page.lines[number].xpath

        recurring = {number for end in ends for number in takewhile(recurs, end)}
        self._learn(host, set(keys.values()))
        size = sum(len(page.lines[number].text) for number in recurring)
        if not recurring or size > len(page.text) / 2:  # then it is a copy or a variant
            return page
        lines = list(page.lines)
        for number in recurring:
            lines[number] = lines[number]._replace(boilerplate=lines[number].text != page.headline)
        return replace(page, lines=tuple(lines))

    def _host(self, name: str) -> _Host:
        host = self._hosts.setdefault(name, _Host())
        self._hosts.move_to_end(name)
        if len(self._hosts) > self._max_hosts:
            self._hosts.popitem(last=False)
        return host

    def _learn(self, host: _Host, keys: set[int]) -> None:
        if all(key in host.counts for key in keys):  # a copy is no further evidence
            return
        host.pages += 1
        host.counts.update(keys)
        if len(host.counts) > _MAX_LINES:
            host.counts = Counter(dict(host.counts.most_common(_MAX_LINES // 4)))
