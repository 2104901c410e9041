"""Tracks which servers keep failing. That goes by origin: a closed port says nothing of others."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from crawler.storage.records import LinkRow
from models.page.urls import origin_of

_REMEMBERED = 50_000
_FATAL_PENALTY = 6.0
_FAILING_LINKS = 3
_LONGEST_BACKOFF = 4  # for each unit of a failure's penalty


@dataclass(slots=True)
class OriginHealth:
    """One server's failures since its last good response."""

    has_served: bool = False
    tries: int = 0
    links: int = 0
    penalty: float = 0.0
    deferred: list[LinkRow] = field(default_factory=list)
    """The links whose retries wait for a good response."""

    @property
    def is_failing(self) -> bool:
        """Whether link after link fails, so that retries had better wait."""
        return self.links >= _FAILING_LINKS

    @property
    def is_given_up(self) -> bool:
        """Whether the server's links are set aside."""
        return self.penalty >= _FATAL_PENALTY


class Health:
    """The records of the servers that were asked last."""

    def __init__(self, backoff: float) -> None:
        self._backoff = backoff
        self._origins = LRUCache[str, OriginHealth](_REMEMBERED)

    def of(self, url: str) -> OriginHealth:
        """Return the record of the URL's server."""
        return self._origins.setdefault(origin_of(url), OriginHealth())

    def served(self, url: str) -> list[LinkRow]:
        """Clear the server's record, and return the links that were deferred."""
        deferred = self.of(url).deferred
        self._origins[origin_of(url)] = OriginHealth(has_served=True)
        return deferred

    def failed(self, url: str, penalty: float, *, is_retry: bool, has_control: bool) -> float:
        """Count a failure, and return the seconds to back off.

        A few bad pages do not make a bad server: a retry adds no penalty, and a server that has
        responded before gets half. One that `has_control` is left to its circuit breaker.
        """
        origin = self.of(url)
        origin.tries += 1
        if not is_retry:
            origin.links += 1
        if not (is_retry or has_control):
            origin.penalty += penalty / 2 if origin.has_served else penalty
        if origin.is_given_up:
            return 0.0
        return self._backoff * min(2.0 ** min(origin.tries - 1, 9), _LONGEST_BACKOFF * penalty)

    def give_up(self, url: str) -> None:
        """Have the links of the URL's server set aside."""
        self.of(url).penalty = _FATAL_PENALTY

    def forget(self, url: str) -> None:
        """Drop the record of the URL's server, whose failures were not its own."""
        self._origins.pop(origin_of(url), None)

    def forgive(self) -> bool:
        """Give each server that was given up one more try. Return whether there was any."""
        given_up = [origin for origin in self._origins.values() if origin.is_given_up]
        for origin in given_up:
            origin.penalty = _FATAL_PENALTY - 0.01
            origin.deferred.clear()
        return bool(given_up)
