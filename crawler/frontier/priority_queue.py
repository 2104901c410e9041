"""The best waiting links, held in arrays so that choosing and re-scoring are fast."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.value.policy import LinkFeatures, Policy

_TOP = 200
_ROTATING = 250
_OF_RECENT_HOSTS = 250
_CHANGED = 2_000
_KEPT_FOR_EACH_HOST = 2
_TRIMMED_SHARE = 0.01
_GONE = -np.inf


class Choice(NamedTuple):
    """A link that could be fetched next."""

    key: int
    host: str
    value: float
    urgent: bool


class PriorityQueue:
    """Ranks links by value. Equal values go in the order of arrival."""

    def __init__(self, policy: Policy, capacity: int) -> None:
        self.capacity = capacity
        self._policy = policy
        self._places: dict[int, int] = {}
        self._host_ids: dict[str, int] = {}
        self._host_names: list[str] = []
        self._used = 0
        self._cursor = self._refreshes = 0
        self._recent_hosts: set[str] = set()
        self._floor = _GONE  # the best value that was last dropped
        self._keys = np.zeros(0, np.int64)
        self._hosts = np.zeros(0, np.intp)
        self._values = np.zeros(0, np.float32)
        self._urgent = np.zeros(0, np.bool_)
        self._changed = np.zeros(0, np.bool_)
        # As plain bytes, which NumPy copies many times faster than records with fields.
        self._records: LinkFeatures = np.zeros(0, f"V{policy.dtype.itemsize}")

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: int) -> bool:
        return key in self._places

    def put(
        self,
        keys: Sequence[int],
        hosts: Sequence[str],
        link_features: LinkFeatures,
        values: Sequence[float],
        urgent: Sequence[bool],
    ) -> None:
        """Add links, or replace what is known of them.

        One that `trim` would only drop again is left out, or its priority would be written twice.
        """
        is_full = len(self) > 0.9 * self.capacity and not self._policy.frontier_cap
        taken = [
            index
            for index, (key, host, value) in enumerate(zip(keys, hosts, values, strict=True))
            if not is_full
            or urgent[index]
            or value > self._floor
            or key in self._places
            or host not in self._host_ids
        ]
        if self._used + len(taken) > len(self._keys):
            self._compact(room=len(taken))
        for index in taken:
            place = self._places.setdefault(keys[index], self._used)
            self._used += place == self._used
        at = np.array([self._places[keys[index]] for index in taken], np.intp)
        self._keys[at] = [keys[index] for index in taken]
        self._hosts[at] = [self._host_id(hosts[index]) for index in taken]
        self._records[at] = link_features.view(self._records.dtype)[taken]
        self._values[at] = [values[index] for index in taken]
        self._urgent[at] = [urgent[index] for index in taken]
        self._changed[at] = True

    def discard(self, key: int) -> None:
        """Remove a link, if it is here."""
        if (place := self._places.pop(key, None)) is not None:
            self._values[place] = _GONE
            self._urgent[place] = self._changed[place] = False

    def note_fetch(self, host: str) -> None:
        """Have the next `refresh` re-score links of this host, since more is known of it."""
        self._recent_hosts.add(host)

    def count_above(self, value: float) -> int:
        """Return how many links are worth more than that."""
        return int(np.count_nonzero(self._values[: self._used] > value))

    def best(self, closed: Iterable[str] = (), only: Iterable[str] | None = None) -> Choice | None:
        """Return the first urgent link, or else the most valued, among the allowed hosts."""
        barred = set(self._known_ids(closed))
        if only is not None:
            barred.update(set(range(len(self._host_names))).difference(self._known_ids(only)))
        if len(barred) == len(self._host_names):
            return None
        values, urgent = self._values[: self._used], self._urgent[: self._used]
        place = (urgent if urgent.any() else values).argmax()
        if self._hosts.item(place) in barred:
            allowed = np.ones(len(self._host_names), np.bool_)
            allowed[list(barred)] = False
            is_open = allowed.take(self._hosts[: self._used])
            values, urgent = np.where(is_open, values, _GONE), urgent & is_open
            place = (urgent if urgent.any() else values).argmax()
        if values[place] == _GONE:
            return None
        host = self._host_names[self._hosts[place]]
        return Choice(int(self._keys[place]), host, float(values[place]), bool(urgent[place]))

    def hosts(self) -> Sequence[str]:
        """Return every host that has a link here, and perhaps a few that no longer do."""
        return self._host_names

    def refresh(self, weights_moved: bool) -> None:
        """Re-score a slice of what has changed; after learning, also the top and two samples."""
        values = self._values[: self._used]
        due = np.zeros(self._used, np.bool_)
        due[np.flatnonzero(self._changed[: self._used])[-_CHANGED:]] = True
        if self._used <= _TOP + _ROTATING:
            due[:] = True
        elif weights_moved:
            due[np.argpartition(values, -_TOP)[-_TOP:]] = True
            due[self._cursor : self._cursor + _ROTATING] = True
            own = np.flatnonzero(
                np.isin(self._hosts[: self._used], self._known_ids(self._recent_hosts))
            )
            step = len(own) // _OF_RECENT_HOSTS + 1
            due[own[self._refreshes % step :: step]] = True
            self._cursor = self._cursor + _ROTATING if self._cursor + _ROTATING < self._used else 0
        at = np.flatnonzero(due & (values > _GONE))
        if len(at):
            values[at] = self._policy.values(self._records[at].view(self._policy.dtype))
        self._changed[at] = False
        if weights_moved:
            self._refreshes += 1
            self._recent_hosts.clear()

    def trim(self) -> dict[int, float]:
        """If over capacity, drop the least valued links and return their latest values.

        Each host keeps its best links, so that one host that pauses cannot leave nothing to do.
        """
        if len(self) <= self.capacity:
            return {}
        alive = self._alive()
        by_value = alive[np.argsort(-self._values[alive], kind="stable")]
        leading = _rank_in_group(self._hosts[by_value]) < _KEPT_FOR_EACH_HOST
        leading &= np.cumsum(leading) <= self.capacity // 4
        protected = leading | self._urgent[by_value]
        order = np.concatenate([by_value[protected], by_value[~protected]])
        at = order[self.capacity - int(self.capacity * _TRIMMED_SHARE) :]
        dropped = dict(zip(self._keys[at].tolist(), self._values[at].tolist(), strict=True))
        self._floor = float(self._values[at[0]])
        for key in dropped:
            self.discard(key)
        return dropped

    def _alive(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._values[: self._used] > _GONE)

    def _host_id(self, host: str) -> int:
        if host not in self._host_ids:
            self._host_ids[host] = len(self._host_names)
            self._host_names.append(host)
        return self._host_ids[host]

    def _known_ids(self, hosts: Iterable[str]) -> list[int]:
        return [self._host_ids[host] for host in hosts if host in self._host_ids]

    def _compact(self, room: int) -> None:
        alive = self._alive()
        self._used, self._cursor = len(alive), 0
        size = int(1.25 * (self._used + room)) + 1_000
        for name in ("_keys", "_hosts", "_values", "_urgent", "_changed", "_records"):
            old = getattr(self, name)
            new = np.zeros(size, old.dtype)
            new[: self._used] = old[alive]
            setattr(self, name, new)
        self._places = dict(zip(self._keys[: self._used].tolist(), range(self._used), strict=True))
        ids, self._hosts[: self._used] = np.unique(self._hosts[: self._used], return_inverse=True)
        self._host_names = [self._host_names[id_] for id_ in ids.tolist()]
        self._host_ids = {host: id_ for id_, host in enumerate(self._host_names)}


def _rank_in_group(groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return, for each entry, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
