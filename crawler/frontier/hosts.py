"""Keeps track of when each host may next be asked."""

import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

from cachetools import LRUCache

from crawler.frontier.domains import Domains
from crawler.options import Options
from crawler.storage.base import Hold

_REMEMBERED = 50_000
_POLL = 0.05


@dataclass(frozen=True)
class Politeness:
    """The user's delays and limits for each host. settings.py explains them."""

    delay: float
    jitter: float
    host_concurrency: int
    slots: Mapping[str, Mapping[str, float]]
    """Scrapy's DOWNLOAD_SLOTS: a `delay` or `concurrency` for single hosts."""
    stall: float
    backoff: float
    max_pause: float
    obeys_robots: bool

    @classmethod
    def of(cls, options: Options) -> Self:
        """Return the delays and limits that the settings give."""
        return cls(
            delay=options["DOWNLOAD_DELAY"],
            jitter=options["DOWNLOAD_DELAY_JITTER"],
            host_concurrency=options["CONCURRENT_REQUESTS_PER_DOMAIN"],
            slots=options.settings.getdict("DOWNLOAD_SLOTS"),
            stall=options["FOCUS_STALL"],
            backoff=options["FOCUS_BACKOFF"],
            max_pause=options["FOCUS_MAX_PAUSE"],
            obeys_robots=options["ROBOTSTXT_OBEY"],
        )


@dataclass(slots=True)
class _Host:
    crawl_delays: dict[str, float] = field(default_factory=dict)
    """By origin, since each has its own robots.txt."""
    has_responded: bool = False
    in_flight: int = 0
    closed_at: float = 0.0
    ready_at: float = 0.0
    is_failing: bool = False


class Hosts:
    """Enforces each host's delay and concurrency.

    A delay runs from the end of one request to the start of the next, so no server sees less.
    """

    def __init__(self, politeness: Politeness, clock: Callable[[], float] = time.monotonic) -> None:
        self.politeness = politeness
        self.clock = clock
        self._hosts = LRUCache[str, _Host](_REMEMBERED)
        self._closed: dict[str, _Host] = {}
        self.suspended: dict[str, bool] = {}
        """The hosts that only get probes, and whether one of those has failed."""
        self.domains = Domains(clock)

    def delay(self, name: str) -> float:
        """Return the host's delay: the user's, or a longer one from its robots.txt."""
        return max([self._own_delay(name), *self._host(name).crawl_delays.values()])

    def concurrency(self, name: str) -> int:
        """Return the host's limit, which is 1 until robots.txt may have asked for a delay."""
        host = self._host(name)
        if not host.has_responded or host.is_failing or self.delay(name):
            return 1
        default = self.politeness.host_concurrency
        return int(self.politeness.slots.get(name, {}).get("concurrency", default))

    def set_crawl_delay(self, name: str, origin: str, seconds: float) -> None:
        """Note the Crawl-delay of one of the host's origins."""
        self._host(name).crawl_delays[origin] = seconds

    def begin(self, name: str) -> None:
        """Count a request that goes out."""
        host = self._host(name)
        self.domains.begin(name, self._own_delay(name))
        host.in_flight += 1
        host.closed_at = self.clock()
        self._closed[name] = host

    def responded(self, name: str) -> None:
        """Note that the host responds."""
        host = self._host(name)
        host.has_responded, host.is_failing = True, False

    def failed(self, name: str) -> None:
        """Note that a request failed through the host's fault."""
        self._host(name).is_failing = True

    def end(self, name: str, *, contacted: bool, at_least: float = 0.0) -> float:
        """Count a request as over, and return the pause that follows."""
        self._host(name).in_flight -= 1
        # Jitter only ever lengthens a delay.
        delay = self.delay(name) * (1 + random.uniform(0, self.politeness.jitter))
        pause = max(delay if contacted else 0.0, at_least)
        self.pause(name, pause)
        return pause

    def pause(self, name: str, seconds: float) -> None:
        """Close the host for at least so many seconds."""
        host = self._host(name)
        host.closed_at = self.clock()
        host.ready_at = max(host.ready_at, host.closed_at + seconds)
        self._closed[name] = host

    def held(self, hold: Hold) -> None:
        """Note other workers' leases on a host, and pause it briefly if they leave no room."""
        host = self._host(hold.host)
        host.has_responded |= hold.concurrency > 1
        if hold.leases >= self.concurrency(hold.host):
            self.pause(hold.host, _POLL)
            host.closed_at -= hold.age  # so it stalls when they do

    def seconds_until_free(self, name: str, ignoring: int = 0) -> float:
        """Return how long a request must wait, not counting `ignoring` of those in flight."""
        host = self._host(name)
        is_full = host.in_flight - ignoring >= self.concurrency(name)
        ready_at = max(host.ready_at, self.domains.ready_at(name))
        return max(ready_at - self.clock(), _POLL if is_full else 0.0)

    def is_away(self, name: str) -> bool:
        """Return whether the host's pause is longer than the crawl waits."""
        return self._host(name).ready_at - self.clock() > self.politeness.max_pause

    def closed(self) -> tuple[list[str], list[str]]:
        """Return the hosts that cannot be asked now, and those of them not worth waiting for."""
        now = self.clock()
        politeness = self.politeness
        worth_waiting = politeness.stall + politeness.delay * (1 + politeness.jitter)
        stalled = []
        for name, host in list(self._closed.items()):
            is_free = host.ready_at <= now and host.in_flight < self.concurrency(name)
            # The links of a host that is away must come up, to be set aside.
            if is_free or host.ready_at - now > politeness.max_pause:
                del self._closed[name]
            elif host.is_failing or max(host.ready_at, now) - host.closed_at > worth_waiting:
                stalled.append(name)
        if not self.suspended:
            return list(self._closed), stalled
        stalled += [name for name, is_down in self.suspended.items() if is_down]
        return list({*self._closed, *self.suspended}), list(set(stalled))

    def next_opening(self) -> float | None:
        """Return the seconds until a pause ends."""
        ends = [host.ready_at for host in self._closed.values() if not host.in_flight]
        ends += self.domains.openings()
        return max(min(ends) - self.clock(), 0.0) if ends else None

    def _own_delay(self, name: str) -> float:
        return self.politeness.slots.get(name, {}).get("delay", self.politeness.delay)

    def _host(self, name: str) -> _Host:
        if name not in self._hosts:
            self._hosts[name] = self._closed.get(name) or _Host()
        return self._hosts[name]
