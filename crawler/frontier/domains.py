"""Bounds the rate of requests to a registered domain, however many hosts it has."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from models.page.urls import site_of

_REQUESTS_PER_DELAY = 4


def domain_of(host: str) -> str:
    """Return the registered domain, or the last two labels under a suffix that is not public."""
    if (site := site_of(host)) != host or host[-1].isdigit() or ":" in host:
        return site
    is_registered = site_of(f"www.{host}") == host
    return host if is_registered else ".".join(host.split(".")[-2:])


class Domains:
    """Starts the requests to one domain at least a quarter of the user's delay apart."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._ready_at: dict[str, float] = {}
        self._members: defaultdict[str, list[str]] = defaultdict(list)
        self._hosts: Sequence[str] = ()
        self._indexed = 0

    def begin(self, host: str, delay: float) -> None:
        """Count a request that goes out."""
        if delay:
            self._ready_at[domain_of(host)] = self._clock() + delay / _REQUESTS_PER_DELAY

    def ready_at(self, host: str) -> float:
        """Return the time from which the host's domain may be asked."""
        return self._ready_at.get(domain_of(host), 0.0)

    def closed(self, hosts: Sequence[str]) -> list[str]:
        """Return those of `hosts` whose domain must wait. The list may grow between calls."""
        if not self.openings():
            return []
        if hosts is not self._hosts:
            self._hosts, self._indexed = hosts, 0
            self._members.clear()
        for host in hosts[self._indexed :]:
            self._members[domain_of(host)].append(host)
        self._indexed = len(hosts)
        return [host for domain in self._ready_at for host in self._members.get(domain, ())]

    def openings(self) -> list[float]:
        """Return the times at which the domains that must wait may be asked again."""
        now = self._clock()
        self._ready_at = {domain: at for domain, at in self._ready_at.items() if at > now}
        return list(self._ready_at.values())
