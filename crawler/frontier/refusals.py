"""Decides whether the links of a run of failures that has ended are fetched again or used up."""

from collections.abc import Container, Iterable

from crawler.frontier.breaker import Breaker, Failed, Symptom
from crawler.frontier.domains import domain_of
from crawler.frontier.queue import Queue
from crawler.storage.base import Store
from crawler.storage.records import Flag, LinkRow, Status
from models.page.urls import host_of

_SET_ASIDE = (Status.BLOCKED, Status.UNREACHABLE, Status.REFUSED)


def place_of(url: str) -> str:
    """Return a redirect's target without the query, where a login page notes the way back."""
    return url.partition("?")[0]


def keeps_path(url: str, target: str) -> bool:
    """Return whether a redirect leads to the same page, under another scheme, host or prefix."""
    old, new = (place_of(each).split("/", 3)[3].rstrip("/") for each in (url, target))
    if old:
        return old in new
    return not new and domain_of(host_of(url)) == domain_of(host_of(target))


class Refusals:
    """Moves links out of `Status.BLOCKED`, where a refused link stays until it is known why."""

    def __init__(self, store: Store, queue: Queue) -> None:
        self._store = store
        self._queue = queue

    def block(self, row: LinkRow) -> None:
        """Set aside a link that was taken for done when it redirected."""
        stored = self._store.lookup([row.key]).get(row.key)
        if stored and stored.status == Status.DONE and stored.reward is None:
            flags = row.flags | Flag.REVISIT.value
            self._store.add([row._replace(status=Status.BLOCKED.value, flags=flags)])

    def revive(self, keys: Iterable[int]) -> None:
        """Let those of the links that were set aside wait again."""
        self._queue.offer(self._move(keys, _SET_ASIDE, Status.WAITING), rescore=True)

    def settle(self, keys: Iterable[int], status: Status = Status.DONE) -> None:
        """Give those of the links that are blocked another status."""
        self._move(keys, [Status.BLOCKED], status)

    def doubt(self, breaker: Breaker, run: list[Failed]) -> None:
        """Hold back the refusals of a run that no control confirmed, and try one of them again.

        A short block looks just like a few forbidden pages. One request tells them apart.
        """
        keys = [f.row.key for f in run if f.symptom in (Symptom.REFUSAL, Symptom.REDIRECT)]
        if breaker.sample in keys:
            doubtful, breaker.doubtful = breaker.doubtful, set()
            breaker.sample, breaker.refuses_pages = None, True
            self.settle(doubtful)
        elif len(keys) > 1 and not breaker.refuses_pages:
            rows = self._store.lookup(keys).values()
            blocked = [row for row in rows if row.status == Status.BLOCKED]
            breaker.doubtful.update(row.key for row in blocked)
            if blocked and breaker.sample is None:
                breaker.sample = max(blocked, key=lambda row: row.priority).key
                self.revive([breaker.sample])

    def succeeded(self, breaker: Breaker, row: LinkRow) -> None:
        """Revive the doubtful links if this one was their sample."""
        if row.key == breaker.sample:
            self.revive(breaker.doubtful)
            breaker.sample, breaker.doubtful = None, set()

    def _move(self, keys: Iterable[int], old: Container[Status], new: Status) -> list[LinkRow]:
        if not (distinct := sorted(set(keys))):
            return []
        rows = [row for row in self._store.lookup(distinct).values() if row.status in old]
        rows = [row._replace(status=new.value, tries=0) for row in rows]
        if new is Status.DONE:
            rows = [row._replace(link_features=b"", reward=0.0) for row in rows]
        self._store.add(rows)
        return rows
