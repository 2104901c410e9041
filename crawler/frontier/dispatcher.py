"""Chooses the next link, given the budget and the hosts that are free."""

import math
from collections import Counter
from collections.abc import Callable

from crawler.frontier.hosts import Hosts
from crawler.frontier.priority_queue import Choice
from crawler.frontier.queue import Queue
from crawler.frontier.scope import Scope
from crawler.options import Options
from crawler.storage.base import Rejection, Store, Terms
from crawler.storage.records import LinkRow, Status
from models.page.urls import site_of

_ATTEMPTS = 100
_WITHIN_REACH = 0.9
"""The share of the remaining budget that is expected to go on links which wait now."""
_LONG_WAIT = 1.0  # seconds
_REFILL = 2_000
_SLOW_RESERVATIONS = 20


class Dispatcher:
    """Leases the best link that may be fetched, and parks those that may not."""

    def __init__(
        self,
        store: Store,
        queue: Queue,
        hosts: Hosts,
        scope: Scope,
        options: Options,
        reason_to_park: Callable[[LinkRow], Status | None],
    ) -> None:
        self.parked: Counter[Status] = Counter()
        self.interrupted = False
        """Whether the last `lease` ran out of attempts, and not of links."""
        self.patience = 0.0
        """FOCUS_PATIENCE, if the crawl is to wait for busy hosts."""
        self.detour: LinkRow | None = None
        """A link that goes first. Until its fetch has ended, no other host overtakes it."""
        self._store = store
        self._queue = queue
        self._hosts = hosts
        self._options = options
        self._reason_to_park = reason_to_park
        self._prepared: dict[str, Choice] = {}
        sites = scope.seed_sites if options["FOCUS_SITE_MIN"] else []
        requests = dict(zip(sites, store.site_requests(sites), strict=True))
        self._short_sites = {site for site in sites if requests[site] < options["FOCUS_SITE_MIN"]}

    def lease(self) -> LinkRow | None:
        """Return the next link, charged to the budget, or None if none should go now."""
        self.interrupted = False
        for _ in range(_ATTEMPTS):
            choice = self._choose()
            if choice is None:
                return None
            row = self._store.lookup([choice.key])[choice.key]
            match self._reason_to_park(row) or self._store.lease(row, self._terms(choice.host)):
                case None:
                    self._begin(row)
                    return row._replace(priority=choice.value)
                case Rejection.SPENT:
                    return None
                case Rejection.HOST_BUSY:
                    self._give_way()
                case Rejection.GONE:
                    self._queue.priority_queue.discard(row.key)
                case Rejection.SITE_FULL:
                    self._park(row, Status.OUT_OF_SCOPE)
                case Status() as status:
                    self._park(row, status)
        self.interrupted = True
        return None

    def lease_extra(self, row: LinkRow) -> Rejection | None:
        """Lease a request that is none of the waiting links, or say why not."""
        if self._hosts.seconds_until_free(row.host):
            return Rejection.HOST_BUSY
        self._store.add([row])
        if rejection := self._store.lease(row, self._terms(row.host)):
            self._store.park([row.key], Status.DONE)
        else:
            self._begin(row)
        return rejection

    def reserve(self, row: LinkRow) -> None:
        """Keep budget for a link that waits out the delay after its host's robots.txt."""
        self._prepared[row.host] = Choice(row.key, row.host, row.priority, row.urgent)

    def seconds_to_wait(self) -> float | None:
        """Return when to ask again after `lease` gave nothing, or None to wait for a response."""
        return 0.0 if self.interrupted else self._hosts.next_opening()

    def _choose(self) -> Choice | None:
        priority_queue = self._queue.priority_queue
        if not priority_queue:
            self._queue.fill(_REFILL)
        closed, stalled = self._hosts.closed()
        if crowded := self._hosts.domains.closed(priority_queue.hosts()):
            closed = list({*closed, *crowded})
        if self._prepared:
            for host in self._prepared.keys() - closed:
                if (prepared := self._prepared.pop(host)).urgent:
                    return prepared  # before other seeds, whose robots.txt may be for nothing
            if self._is_all_reserved(stalled):
                return None
        return self._best(closed, stalled)

    def _best(self, closed: list[str], stalled: list[str]) -> Choice | None:
        priority_queue = self._queue.priority_queue
        if self._short_sites:
            owed = [host for host in priority_queue.hosts() if site_of(host) in self._short_sites]
            # Wait for them, or the others could take the budget that they are owed.
            if priority_queue.best(stalled, only=owed):
                return priority_queue.best(closed, only=owed)
        if (detour := self.detour) and detour.host not in closed:
            if self._store.lookup([detour.key])[detour.key].status == Status.WAITING:
                return Choice(detour.key, detour.host, detour.priority, True)
        elif detour and self.patience and detour.host not in stalled:
            return None
        choice = priority_queue.best(closed)
        if choice is None or choice.urgent or len(closed) == len(stalled):
            return choice
        best = priority_queue.best(stalled) or choice
        if self._options["CONCURRENT_REQUESTS"] == 1:  # then no clock may decide the order
            return choice if choice == best else None
        if choice.value >= self.patience * best.value or not self.patience:
            return choice
        # Whether the budget will reach a link is a guess, and a short wait is worth a safer one.
        left = self._options["FOCUS_BUDGET"] - self._store.progress().spent
        reach = _WITHIN_REACH * left * min(self._hosts.delay(best.host) / _LONG_WAIT, 1)
        return choice if priority_queue.count_above(choice.value) < reach else None

    def _is_all_reserved(self, stalled: list[str]) -> bool:
        budget, target = self._options["FOCUS_BUDGET"], self._options["FOCUS_TARGET"]
        progress = self._store.progress()
        left = min(
            budget - progress.spent if budget else math.inf,
            target - progress.found - progress.leased if target else math.inf,
        )
        soon = len(self._prepared.keys() - stalled)
        return soon >= left or len(self._prepared) >= left + _SLOW_RESERVATIONS

    def _terms(self, host: str) -> Terms:
        options, hosts = self._options, self._hosts
        limits = options["FOCUS_BUDGET"], options["FOCUS_TARGET"], options["FOCUS_SITE_MAX"]
        return Terms(*limits, hosts.concurrency(host), hosts.delay(host))

    def _begin(self, row: LinkRow) -> None:
        self._queue.priority_queue.discard(row.key)
        self._hosts.begin(row.host)
        site = row.site
        if (
            site in self._short_sites
            and self._store.site_requests([site])[0] >= self._options["FOCUS_SITE_MIN"]
        ):
            self._short_sites.remove(site)

    def _give_way(self) -> None:
        """Pause all hosts that are busy at once: other workers tend to have the best."""
        waits, holds = self._store.host_waits(), self._store.holds()
        for host, seconds in waits.items():
            self._hosts.pause(host, seconds)
        for hold in holds:
            self._hosts.held(hold)

    def _park(self, row: LinkRow, status: Status) -> None:
        self._store.park([row.key], status)
        self._queue.priority_queue.discard(row.key)
        self.parked[status] += 1
