"""The waiting links: all of them in the store, and the best of them in memory."""

from collections.abc import Iterable, Sequence

from crawler.frontier.links import features_of
from crawler.frontier.priority_queue import PriorityQueue
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import URGENT, LinkRow, Status
from models.value.policy import Policy

_REFRESHES = 1_000  # in a whole crawl: the longer it is, the less one stale choice costs
_SLOWEST_PACE = 8
_EXCHANGE_INTERVAL, _EXCHANGE_SLICE = 25, 100
_EXCHANGE_SIZE = 400
_WORTH_WRITING = 0.01


class Queue:
    """Keeps the in-memory priority queue filled from the store, and its values up to date."""

    def __init__(self, store: Store, policy: Policy, options: Options) -> None:
        self.priority_queue = PriorityQueue(
            policy, policy.frontier_cap or options["FOCUS_FRONTIER_SIZE"]
        )
        self._store = store
        self._policy = policy
        self._overflowed = False
        self._cursor = 0
        self._refreshes = self._unrefreshed = 0
        self._weights_moved = False
        paces = [
            limit // _REFRESHES
            for limit in (options["FOCUS_BUDGET"], options["FOCUS_TARGET"])
            if limit
        ]
        self._pace = min([*paces, _SLOWEST_PACE])

    def offer(self, rows: Iterable[LinkRow], *, rescore: bool = False) -> dict[int, float]:
        """Queue those of these stored links that wait, and return the priorities that moved."""
        waiting = [row for row in rows if row.status == Status.WAITING]
        if not waiting:
            return {}
        link_features = features_of(waiting, self._policy)
        keys, urgent = [row.key for row in waiting], [row.urgent for row in waiting]
        if rescore or any(urgent):
            values = self._policy.values(link_features).tolist()
        else:
            values = [row.priority for row in waiting]
        self.priority_queue.put(keys, [row.host for row in waiting], link_features, values, urgent)
        self._trim()
        priorities = (URGENT if first else v for v, first in zip(values, urgent, strict=True))
        return {
            row.key: priority
            for row, priority in zip(waiting, priorities, strict=True)
            if abs(priority - row.priority) > _WORTH_WRITING * abs(priority)
        }

    def offer_some(self, rows: Sequence[LinkRow]) -> dict[int, float]:
        """Re-score and queue as many of these links as fit. The store has the rest."""
        fitting = len(rows) if self._policy.frontier_cap else self.priority_queue.capacity
        self._overflowed |= len(rows) > fitting
        return self.offer(rows[:fitting], rescore=True)

    def fill(self, count: int | None = None) -> None:
        """Queue the store's best links."""
        count = count or self.priority_queue.capacity
        rows = self._store.best(count)
        self._overflowed |= len(rows) == count
        self.offer(rows, rescore=True)

    def exchange(self, size: int = _EXCHANGE_SIZE) -> None:
        """Re-score and queue links from the store: the best, and a rotating sample."""
        if self._overflowed or self._store.shared:
            self._cursor, sample = self._store.scan(self._cursor, size)
            rows = {row.key: row for row in self._store.best(size) + sample}
            self._store.rescore(self.offer(rows.values(), rescore=True))

    def revive(self, status: Status, trap_group: int | None = None) -> None:
        """Let the links that are parked with `status` wait again."""
        if self._store.revive(status, trap_group):
            self._overflowed = True
            self.exchange()

    def refresh(self, weights_moved: bool) -> None:
        """Re-score the queue if that is due. The learner calls this after each step."""
        self._refreshes += 1
        self._unrefreshed += 1
        self._weights_moved |= weights_moved
        if self._unrefreshed >= (self._pace if self._weights_moved else _SLOWEST_PACE):
            self.priority_queue.refresh(self._weights_moved)
            self._unrefreshed, self._weights_moved = 0, False
        if self._refreshes % _EXCHANGE_INTERVAL == 0:
            self.exchange(_EXCHANGE_SLICE)

    def _trim(self) -> None:
        if dropped := self.priority_queue.trim():
            if self._policy.frontier_cap:
                self._store.park(list(dropped), Status.OUT_OF_SCOPE)
            else:
                self._store.rescore(dropped)
                self._overflowed = True
