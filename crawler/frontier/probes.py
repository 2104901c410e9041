"""Leases the requests by which resting hosts are asked whether they are back."""

from crawler.frontier.dispatcher import Dispatcher
from crawler.frontier.events import Answer, Probed, Turn
from crawler.frontier.host_state import HostState
from crawler.frontier.hosts import Hosts
from crawler.frontier.outages import NETWORK, Outages
from crawler.storage.base import Rejection
from crawler.storage.records import Flag, LinkRow
from models.page.urls import host_of, origin_of, text_key

_FLAGS = (Flag.PROBE | Flag.REVISIT).value


class Probes:
    """A probe is leased like a link, so delays and the budget hold. It leaves no journal entry."""

    def __init__(self, outages: Outages, dispatcher: Dispatcher, hosts: Hosts) -> None:
        self._outages, self._dispatcher, self._hosts = outages, dispatcher, hosts
        self._in_flight: dict[int, str] = {}  # by key, the name of the state that asks

    def lease(self) -> LinkRow | None:
        """Return a probe that is due, if its host is free."""
        for name, state in self._outages.resting().items():
            is_due = state.rest and state.rest.probe_at <= self._hosts.clock()
            if is_due and name not in self._in_flight.values() and (row := self._row(name, state)):
                self._in_flight[row.key] = name
                return row
        return None

    def end(self, row: LinkRow, has_failed: bool | None, answer: Answer | None = None) -> None:
        """Tell the state that asked. `has_failed` is None if the probe could not be sent yet."""
        name = self._in_flight.pop(row.key)
        if has_failed is not None:
            self._tell(name, Probed(has_failed, answer, row.url))

    def _row(self, name: str, state: HostState) -> LinkRow | None:
        hosts = self._hosts
        url = min(
            (url for url, _ in state.probe_pages),
            key=lambda url: hosts.seconds_until_free(host_of(url)) > hosts.politeness.stall,
        )
        if hosts.is_away(host_of(url)):
            self._tell(name, Probed(True) if name == NETWORK else Turn.ASKS_TOO_LONG_A_PAUSE)
            return None
        if state.rest and state.rest.asks_robots:
            url = f"{origin_of(url)}/robots.txt"
        row = LinkRow(text_key(f"probe {url}"), url, flags=_FLAGS)
        rejection = self._dispatcher.lease_extra(row)
        if rejection is Rejection.SITE_FULL:  # none of its links will be fetched either
            self._tell(name, Probed(has_failed=False))
        return None if rejection else row

    def _tell(self, name: str, event: Probed | Turn) -> None:
        rest = self._outages.advance(name, event).rest
        self._outages.move_links()
        is_turn = rest and rest.failed_probes and rest.failed_probes % 2 == 0
        if rest and is_turn and (name == NETWORK or not rest.asks_robots):
            self._outages.allow_trial(name)


def is_robots_probe(row: LinkRow) -> bool:
    """Return whether the row is a probe for robots.txt, which counts against no budget."""
    return bool(row.flags & Flag.PROBE) and row.url.endswith("/robots.txt")
