"""Notices when a server or the whole network stops serving, waits for it, and keeps its links."""

import logging
import math
from collections.abc import Iterable, Iterator

from cachetools import LRUCache

from crawler.frontier.breaker import Breaker, Failed, Symptom
from crawler.frontier.health import Health
from crawler.frontier.hosts import Hosts
from crawler.frontier.lease import Lease
from crawler.frontier.queue import Queue
from crawler.frontier.refusals import Refusals, keeps_path, place_of
from crawler.storage.base import Store
from crawler.storage.records import Fetch, LinkRow, Outcome, Status
from models.page.urls import host_of, origin_of, url_key

logger = logging.getLogger(__name__)

_REMEMBERED = 50_000
_CONTROLS = 4
_MANY_HOSTS = 3
_REFUSALS_OF_A_STRANGER = 20
_LONGEST_WAIT = 1024  # times FOCUS_BACKOFF
_NETWORK_WAIT = 6  # times a host's


class Outages:
    """Keeps a `Breaker` for each server and one for the network. `Prober` sends their probes."""

    def __init__(self, store: Store, queue: Queue, hosts: Hosts, health: Health) -> None:
        self.network = Breaker()
        self.admits_trial = False
        """Whether one link may go while the network's breaker is open: its controls may be dead."""
        self.recoveries = 0
        self._queue, self._hosts, self._health = queue, hosts, health
        self._refusals = Refusals(store, queue)
        self._origins = LRUCache[str, Breaker](_REMEMBERED)
        self._open: dict[str, Breaker] = {}

    def recall(self, fetches: Iterable[Fetch], *, was_killed: bool) -> None:
        """Take controls from the last run's fetches, and doubt the redirects that it ended on."""
        landings, unsettled = set(), {}
        for fetch in fetches:
            if fetch.outcome == Outcome.REDIRECT and not keeps_path(fetch.url, fetch.detail):
                landings.add(fetch.detail)
                if self.has_control(fetch.url):
                    unsettled[origin_of(fetch.url)] = fetch
            elif fetch.outcome == Outcome.PAGE and fetch.url not in landings:
                self._add_control(fetch.url)
                unsettled.pop(origin_of(fetch.url), None)
        for fetch in unsettled.values() if was_killed else ():
            self._refusals.block(
                LinkRow(url_key(fetch.url), fetch.url, fetch.depth, fetch.referrer)
            )

    def has_control(self, url: str) -> bool:
        """Return whether the URL's server has served a page."""
        return bool(self._breaker(url).controls)

    def failed(self, lease: Lease, symptom: Symptom, cause: str) -> None:
        """Count a failed request."""
        own = self._breaker(lease.row.url)
        for breaker in (own, self.network):
            self._add(breaker, Failed(lease.row, lease.number, symptom, cause))
        if not own.controls and len(own.of(Symptom.REFUSAL)) >= _REFUSALS_OF_A_STRANGER:
            self._health.give_up(lease.row.url)

    def redirected(self, lease: Lease, target: str) -> bool:
        """Count a redirect. Return whether others led to the same place just before."""
        row, place, is_repeated = lease.row, place_of(target), False
        if keeps_path(row.url, target):
            return False
        own = self._breaker(row.url)
        for breaker in (own, self.network):
            is_next_hop = row.hops and (breaker is not own or place_of(row.url) == own.place)
            if is_next_hop or not breaker.controls:
                continue
            earlier = breaker.of(Symptom.REDIRECT)
            if breaker.failed_probes:
                is_repeated = True
            elif earlier and place == breaker.place:
                self._refusals.block(earlier[0].row)
                is_repeated = True
            elif breaker.opened_at is None:
                breaker.failures = breaker.of(Symptom.ERROR, Symptom.ROBOTS, Symptom.REFUSAL)
                breaker.place, breaker.landings = place, 0
                self._end_run(breaker, earlier)
            self._add(breaker, Failed(row, lease.number, Symptom.REDIRECT, f"redirects to {place}"))
        return is_repeated

    def succeeded(self, lease: Lease, *, is_new_page: bool = False) -> None:
        """Count a response that is neither a failure nor a redirect."""
        row, is_ordinary = lease.row, True
        for breaker in (self.network, self._breaker(row.url)):
            self._refusals.succeeded(breaker, row)
            if row.hops and breaker.of(Symptom.REDIRECT):
                breaker.landings += is_new_page
                if breaker.landings < 2:  # it may be the login page
                    is_ordinary = False
                    continue
            # A request that was sent before the failures says nothing about them.
            if not breaker.failures or breaker.failures[0].number < lease.number:
                self.close(breaker, lease.number)
        # A POST, or a request with `dont_filter`, has a key of its own and is not to be repeated.
        if is_new_page and is_ordinary and (not row.request or row.key == url_key(row.url)):
            self._add_control(row.url)

    def close(self, breaker: Breaker, before: float = math.inf) -> None:
        """End a run of failures, since a request has succeeded."""
        was_down, breaker.has_given_up = breaker.failed_probes > 0, False
        if was_down:
            logger.warning("%s is back.", self._name(breaker))
        run = self._close(breaker, math.inf if was_down else before)
        if not was_down:
            self._end_run(breaker, run)
            return
        self.recoveries += 1
        self._refusals.revive(failed.row.key for failed in run)
        if breaker is self.network:
            for origin in {origin_of(failed.row.url) for failed in run} | self._open.keys():
                self._health.forget(origin)
                self._refusals.revive(f.row.key for f in self._close(self._breaker(origin)))
            self._queue.revive(Status.UNREACHABLE)

    def probe_failed(self, breaker: Breaker) -> None:
        """Keep the breaker open, or give up if that has lasted too long."""
        politeness = self._hosts.politeness
        patience = min(politeness.max_pause, _LONGEST_WAIT * politeness.backoff)
        if breaker is self.network and len(breaker.controls) > 1:
            patience *= _NETWORK_WAIT
        is_overdue = breaker.probe_failed(self._hosts.clock(), politeness.backoff, patience)
        if breaker.failed_probes == 1:
            logger.warning("%s", self._describe(breaker))
        if breaker is self.network:
            self.admits_trial = breaker.failed_probes % 2 == 0
        else:
            self._hosts.suspended[host_of(breaker.controls[0])] = True
        if is_overdue or breaker.has_given_up:
            self.give_up(breaker)

    def give_up(self, breaker: Breaker) -> None:
        """Stop waiting. A server's links are set aside; without a network, the crawl ends."""
        keys = [failed.row.key for failed in breaker.failures]
        if breaker is not self.network:
            self._health.give_up(breaker.controls[0])
            self._refusals.settle(keys, Status.UNREACHABLE)
            self._close(breaker)
            breaker.has_given_up = True
        elif len(breaker.controls) > 1:
            breaker.has_given_up = True
        else:  # one host cannot speak for the network
            self._close(breaker)
            breaker.controls = []

    def open_breakers(self) -> list[Breaker]:
        """Return the breakers to probe for. While the network is in doubt, servers wait."""
        return [*self._open.values()] if self.network.opened_at is None else [self.network]

    def check_before_ending(self) -> bool:
        """Probe the servers whose last links failed. Return whether any probing goes on."""
        if self._hosts.politeness.obeys_robots:
            for breaker in self._origins.values():
                is_new = breaker.opened_at is None and not breaker.has_given_up
                if is_new and breaker.controls and breaker.of(Symptom.ERROR):
                    self._open_breaker(breaker)
        return bool(self.open_breakers())

    def notices(self) -> Iterator[str]:
        """Yield a sentence for each outage or block that is being waited out."""
        return (self._describe(b) for b in self.open_breakers() if b.failed_probes)

    def _add_control(self, url: str) -> None:
        own, host = self._breaker(url), host_of(url)
        own.controls = [url, *own.controls[:1]]
        others = [other for other in self.network.controls if host_of(other) != host]
        self.network.controls = [url, *others[: _CONTROLS - 1]]

    def _add(self, breaker: Breaker, failed: Failed) -> None:
        breaker.add(failed)
        if breaker.is_due and (
            breaker is not self.network
            or len({failed.row.host for failed in breaker.failures}) >= _MANY_HOSTS
        ):
            self._open_breaker(breaker)

    def _open_breaker(self, breaker: Breaker) -> None:
        breaker.open(self._hosts.clock(), obeys_robots=self._hosts.politeness.obeys_robots)
        if breaker is self.network:
            failing = {failed.row.host for failed in breaker.failures}
            breaker.controls.sort(key=lambda url: host_of(url) in failing)
        else:
            self._open[origin_of(breaker.controls[0])] = breaker
            self._hosts.suspended[host_of(breaker.controls[0])] = False

    def _close(self, breaker: Breaker, before: float = math.inf) -> list[Failed]:
        if breaker is self.network:
            self.admits_trial = False
        elif breaker.opened_at is not None:
            del self._open[origin_of(breaker.controls[0])]
            self._hosts.suspended.pop(host_of(breaker.controls[0]), None)
        return breaker.close(before)

    def _end_run(self, breaker: Breaker, run: list[Failed]) -> None:
        """Use up the links of a run that was no outage. Only its own server can clear a refusal."""
        if not run:
            return
        if breaker is self.network:
            self._refusals.doubt(breaker, run if len({f.row.host for f in run}) > 1 else [])
            run = [f for f in run if f.symptom is Symptom.REDIRECT]
            run = [f for f in run if f not in self._breaker(f.row.url).failures]
        else:
            self._refusals.doubt(breaker, run)
        self._refusals.settle({f.row.key for f in run} - breaker.doubtful - self.network.doubtful)

    def _breaker(self, url: str) -> Breaker:
        if (origin := origin_of(url)) not in self._origins:
            self._origins[origin] = self._open.get(origin) or Breaker()
        return self._origins[origin]

    def _name(self, breaker: Breaker) -> str:
        return "The network" if breaker is self.network else host_of(breaker.controls[0])

    def _describe(self, breaker: Breaker) -> str:
        cause = f" ({breaker.failures[-1].cause})" if breaker.failures else ""
        seconds = max(breaker.probe_at - self._hosts.clock(), 0)
        waiting = "The crawl is paused" if breaker is self.network else "Its links are kept"
        return (
            f"{self._name(breaker)} is down or blocks the crawl{cause}. "
            f"{waiting}; next try in {seconds:.0f} s."
        )
