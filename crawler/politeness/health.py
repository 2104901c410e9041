"""Which servers keep failing. That goes by origin: a closed port says nothing of the next one."""

from collections import OrderedDict
from dataclasses import dataclass, field

from crawler.storage.records import LinkRow
from models.page.urls import origin_of

_REMEMBERED = 50_000
_FATAL_TROUBLE = 6.0
_AILING_LINKS = 3
_LONGEST_REST = 4  # for each unit of a failure's weight


@dataclass(slots=True)
class _Origin:
    has_served: bool = False
    # The rest is of the failures since the last answer.
    tries: int = 0
    links: int = 0
    trouble: float = 0.0
    deferred: list[LinkRow] = field(default_factory=list)


class Health:
    def __init__(self, backoff: float) -> None:
        self._backoff = backoff
        self._origins: OrderedDict[str, _Origin] = OrderedDict()

    def served(self, url: str) -> list[LinkRow]:
        """Returns the links whose retries were waiting for this sign of life."""
        deferred = self._origin(url).deferred
        self._origins[origin_of(url)] = _Origin(has_served=True)
        return deferred

    def failed(self, url: str, weight: float, *, is_retry: bool) -> float:
        """Returns the seconds to back off.

        A few bad pages are no bad server: a retry adds no trouble, and a server that has served
        takes twice as much.
        """
        origin = self._origin(url)
        origin.tries += 1
        if not is_retry:
            origin.links += 1
            origin.trouble += weight / 2 if origin.has_served else weight
        if self.is_given_up(url):
            return 0.0
        return self._backoff * min(2.0 ** min(origin.tries - 1, 9), _LONGEST_REST * weight)

    def defer(self, row: LinkRow) -> bool:
        """While link after link fails, retries wait until the server answers again."""
        origin = self._origin(row.url)
        if is_ailing := origin.links >= _AILING_LINKS:
            origin.deferred.append(row)
        return is_ailing

    def is_given_up(self, url: str) -> bool:
        return self._origin(url).trouble >= _FATAL_TROUBLE

    def forgive(self) -> bool:
        """Give each server that was given up one more try. True if there was any."""
        given_up = [origin for origin in self._origins.values() if origin.trouble >= _FATAL_TROUBLE]
        for origin in given_up:
            origin.trouble = _FATAL_TROUBLE - 0.01
            origin.deferred.clear()
        return bool(given_up)

    def _origin(self, url: str) -> _Origin:
        name = origin_of(url)
        origin = self._origins.setdefault(name, _Origin())
        self._origins.move_to_end(name)
        if len(self._origins) > _REMEMBERED:
            self._origins.popitem(last=False)
        return origin
