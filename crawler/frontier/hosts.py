"""When each host may next be asked, and whether it still should be."""

import random
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from crawler.frontier.options import Politeness
from crawler.frontier.store import Hold

_REMEMBERED = 50_000
_FATAL_TROUBLE = 6.0
_POLL = 0.05


@dataclass(slots=True)
class _Host:
    crawl_delay: float = 0.0
    has_answered: bool = False
    in_flight: int = 0
    closed_at: float = 0.0
    ready_at: float = 0.0
    trouble: float = 0.0
    cause: str = ""


class Hosts:
    """A delay runs from the end of one request to the start of the next, so no server sees less."""

    def __init__(self, politeness: Politeness, clock: Callable[[], float] = time.monotonic) -> None:
        self._politeness = politeness
        self._clock = clock
        self._hosts: OrderedDict[str, _Host] = OrderedDict()
        self._closed: dict[str, _Host] = {}
        self._forgive_after = politeness.max_pause
        self._forgive_at = clock() + politeness.max_pause

    def delay(self, name: str) -> float:
        own = self._politeness.slots.get(name, {}).get("delay", self._politeness.delay)
        return max(own, self._host(name).crawl_delay)

    def concurrency(self, name: str) -> int:
        """One until the host has answered, since its robots.txt may yet ask for a delay."""
        host = self._host(name)
        if not host.has_answered or host.trouble or self.delay(name):
            return 1
        default = self._politeness.host_concurrency
        return int(self._politeness.slots.get(name, {}).get("concurrency", default))

    def set_crawl_delay(self, name: str, seconds: float) -> None:
        self._host(name).crawl_delay = seconds

    def begin(self, name: str) -> None:
        host = self._host(name)
        host.in_flight += 1
        host.closed_at = self._clock()
        self._closed[name] = host

    def answered(self, name: str) -> None:
        host = self._host(name)
        host.has_answered, host.trouble = True, 0.0

    def failed(self, name: str, cause: str, weight: float) -> float:
        """Returns the seconds to back off. They double with each unit of `weight` in a row."""
        host = self._host(name)
        host.trouble, host.cause = host.trouble + weight, cause
        if not 1 <= host.trouble < _FATAL_TROUBLE:
            return 0.0
        return float(self._politeness.backoff * 2 ** (host.trouble - 1))

    def end(self, name: str, *, contacted: bool, at_least: float = 0.0) -> float:
        """Returns the pause that follows."""
        self._host(name).in_flight -= 1
        # Jitter only ever lengthens a delay.
        delay = self.delay(name) * (1 + random.uniform(0, self._politeness.jitter))
        pause = max(delay if contacted else 0.0, at_least)
        self.pause(name, pause)
        return pause

    def pause(self, name: str, seconds: float) -> None:
        host = self._host(name)
        if seconds > self._politeness.max_pause:
            host.trouble, host.cause = _FATAL_TROUBLE, f"it asked for a pause of {seconds:,.0f} s"
            return
        host.closed_at = self._clock()
        host.ready_at = max(host.ready_at, host.closed_at + seconds)
        self._closed[name] = host

    def held(self, hold: Hold) -> None:
        """Other workers have leases on the host. If that leaves no room, ask again shortly."""
        host = self._host(hold.host)
        host.has_answered |= hold.concurrency > 1
        if hold.leases >= self.concurrency(hold.host):
            self.pause(hold.host, _POLL)
            host.closed_at -= hold.age  # so it stalls when they do

    def given_up(self, name: str) -> str | None:
        """Why the host is no longer asked, if so."""
        host = self._host(name)
        return host.cause if host.trouble >= _FATAL_TROUBLE else None

    def forgive(self) -> bool:
        """Give the hosts that were given up one more try, at doubling intervals. True if any."""
        if self._clock() < self._forgive_at:
            return False
        self._forgive_after *= 2
        self._forgive_at = self._clock() + self._forgive_after
        given_up = [host for host in self._hosts.values() if host.trouble >= _FATAL_TROUBLE]
        for host in given_up:
            host.trouble = _FATAL_TROUBLE - 1
        return bool(given_up)

    def closed(self) -> tuple[list[str], list[str]]:
        """The hosts that cannot be asked now, and those of them that are not worth waiting for."""
        now = self._clock()
        worth_waiting = self._politeness.stall + self._politeness.delay * (
            1 + self._politeness.jitter
        )
        stalled = []
        for name, host in list(self._closed.items()):
            if host.ready_at <= now and host.in_flight < self.concurrency(name):
                del self._closed[name]
            elif host.trouble or max(host.ready_at, now) - host.closed_at > worth_waiting:
                stalled.append(name)
        return list(self._closed), stalled

    def next_opening(self) -> float | None:
        """Seconds until a pause ends."""
        ends = [host.ready_at for host in self._closed.values() if not host.in_flight]
        return max(min(ends) - self._clock(), 0.0) if ends else None

    def _host(self, name: str) -> _Host:
        if name in self._hosts:
            self._hosts.move_to_end(name)
        else:
            self._hosts[name] = self._closed.get(name) or _Host()
            if len(self._hosts) > _REMEMBERED:
                self._hosts.popitem(last=False)
        return self._hosts[name]
