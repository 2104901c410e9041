"""The store that workers share. store.lua does the work, and `Store` documents the methods."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count
from typing import Any, TypeVar

from crawler.extras.redis.connection import Argument, Connection
from crawler.extras.redis.records import (
    PRIORITY,
    TRAP_GROUP,
    fetch_from_bytes,
    fetch_to_json,
    link_from_bytes,
    link_to_bytes,
)
from crawler.storage.base import Hold, LeaseResult, Peer, Rejection, Terms
from crawler.storage.migrations import FORMAT_VERSION, check_version
from crawler.storage.records import Fetch, LinkRow, Part, Progress, Status
from models.errors import FocusError

_T = TypeVar("_T")

_BATCH = 1_000  # Redis serves nobody else while a script runs
_JOURNAL_BATCH = 50


class RedisStore:
    """A job in Redis. A process only reads it until its first heartbeat or lease."""

    shared = True

    def __init__(
        self, url: str, name: str, *, create: bool, worker_timeout: float, writable: bool = False
    ) -> None:
        self._connection = connection = Connection(url, name)
        self._worker = self._job_id = secrets.token_hex(8)
        self._timeout = worker_timeout
        self._serials = count(1)
        self._may_work = create or writable
        try:
            version, self._job_id = self._call("open", int(create))
            if version is None:
                raise FocusError(f"There is no job {name} in {connection.name}.")
            check_version(int(version), f"The job {name}")
        except FocusError:
            connection.close()
            raise
        connection.waits = True

    def load(self, name: str) -> bytes | None:
        value: bytes | None = self._call("load", name)
        return value

    def save(self, entries: Mapping[str, bytes]) -> None:
        self._call("save", *_flat(entries.items()))

    def save_if_new(self, entries: Mapping[str, bytes]) -> bool:
        return bool(self._call_once("save_if_new", *_flat(entries.items())))

    def lookup(self, keys: Sequence[int]) -> dict[int, LinkRow]:
        return {
            key: link_from_bytes(key, record)
            for key, record in zip(keys, self._values("lookup", keys), strict=True)
            if record
        }

    def add(self, rows: Sequence[LinkRow]) -> None:
        for batch in _batches(rows):
            self._call("add", *_links(batch))

    def best(self, count: int) -> list[LinkRow]:
        records: dict[bytes, bytes] = {}  # a link may move between two batches
        for ranks in _batches(range(count)):
            keys, found = self._call("best", ranks[0], ranks[-1])
            records.update(zip(keys, found, strict=True))
            if len(keys) < len(ranks):
                break
        return [link_from_bytes(int(key), record) for key, record in records.items()]

    def scan(self, cursor: int, count: int) -> tuple[int, list[LinkRow]]:
        following, found = self._call("scan", cursor, count)
        return int(following), [link_from_bytes(int(key), record) for key, record in _pairs(found)]

    def rescore(self, priorities: Mapping[int, float]) -> None:
        for batch in _batches(list(priorities.items())):
            self._call("rescore", *_flat((key, PRIORITY.pack(value)) for key, value in batch))

    def park(self, keys: Sequence[int], status: Status) -> None:
        for batch in _batches(keys):
            self._call("park", status.value, *batch)

    def revive(self, status: Status, trap_group: int | None = None) -> int:
        group = b"" if trap_group is None else TRAP_GROUP.pack(trap_group)
        cursor, total = None, 0
        while cursor != b"0":
            cursor, revived = self._call_once("revive", status.value, group, cursor or 0, _BATCH)
            total += revived
        return total

    def count(self, status: Status) -> int:
        return int(self._call("count", status.value))

    def parked(self, status: Status, count: int) -> list[LinkRow]:
        keys = self._call("parked", status.value, count)[:count]
        return list(self.lookup([int(key) for key in keys]).values())

    def lease(self, row: LinkRow, terms: Terms) -> Rejection | None:
        rejection = self._call_once("lease", row.key, row.host, row.site, *terms)
        return Rejection[rejection.decode()] if rejection else None

    def end(self, ending: LeaseResult) -> bool:
        row = ending.row
        lease = *_links([row]), row.site, int(ending.sent), ending.pause
        entry = _entry(ending.fetch, ending.parts) if ending.fetch else [""]
        return bool(self._call_once("finish", *lease, *entry, *_links(ending.links)))

    def host_waits(self) -> dict[str, float]:
        return dict(json.loads(self._call("host_waits")))

    def holds(self) -> list[Hold]:
        return [Hold(host, *rest) for host, rest in json.loads(self._call("holds")).items()]

    def site_requests(self, sites: Sequence[str]) -> list[int]:
        return [int(requests or 0) for requests in self._values("site_requests", sites)]

    def register(self, sketch: bytes, keys: Sequence[int]) -> list[bytes | None]:
        return list(self._call_once("register", sketch, *keys))

    def registered(self) -> Iterator[tuple[bytes, list[int]]]:
        keys: defaultdict[bytes, list[int]] = defaultdict(list)
        cursor = None
        while cursor != b"0":
            cursor, found = self._call("marks", cursor or 0, _BATCH)
            for key, sketch_id in _pairs(found):
                keys[sketch_id].append(int(key))
        yield from zip(self._values("sketches", list(keys)), keys.values(), strict=True)

    def journal(
        self, after: int = 0, parts: Iterable[Part] = ()
    ) -> Iterator[tuple[Fetch, dict[Part, bytes]]]:
        names = list(parts)
        while True:
            columns = self._call("journal", after, _JOURNAL_BATCH, *names)
            for record, *values in zip(*columns, strict=True):
                after += 1
                kept = zip(names, values, strict=True)
                yield fetch_from_bytes(after, record), {n: v for n, v in kept if v is not None}
            if len(columns[0]) < _JOURNAL_BATCH:
                return

    def revise(self, fetch: Fetch, parts: Mapping[Part, bytes | None]) -> None:
        kept = {name: value for name, value in parts.items() if value is not None}
        removed = parts.keys() - kept.keys()
        self._call("revise", fetch.number, fetch.spent, *_entry(fetch, kept), *removed)

    def progress(self) -> Progress:
        *totals, has_waiting = self._call("progress")
        return Progress._make((*totals, bool(has_waiting)))

    def heartbeat(self) -> bool:
        return self._may_work and bool(self._call("heartbeat"))

    def join(self, settings: bytes) -> list[Peer]:
        peers = self._call("join", settings)
        return [Peer(name.decode(), float(deadline), theirs) for name, deadline, theirs in peers]

    def tidy(self) -> None:
        """Do nothing: the server does its own upkeep."""

    def close(self) -> None:
        self._connection.waits = False
        if self._may_work:
            with suppress(FocusError):  # the others will notice the silence
                self._call("leave")
        self._connection.close()

    def _call(self, operation: str, *arguments: Argument, serial: int = 0) -> Any:
        head = self._job_id, operation, self._worker, self._timeout, serial, FORMAT_VERSION
        return self._connection.run(*head, *arguments)

    def _call_once(self, operation: str, *arguments: Argument) -> Any:
        """Run an operation that would count twice, or reply differently, if it were sent again."""
        return self._call(operation, *arguments, serial=next(self._serials))

    def _values(self, operation: str, fields: Sequence[Argument]) -> Iterator[Any]:
        for batch in _batches(fields):
            yield from self._call(operation, *batch)


def _links(rows: Iterable[LinkRow]) -> Iterator[Argument]:
    return _flat((row.key, link_to_bytes(row)) for row in rows)


def _entry(fetch: Fetch, parts: Mapping[Part, bytes]) -> list[Argument]:
    return [int(fetch.found), fetch_to_json(fetch), len(parts), *_flat(parts.items())]


def _flat(pairs: Iterable[tuple[Argument, Argument]]) -> Iterator[Argument]:
    return chain.from_iterable(pairs)


def _pairs(flat: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    return zip(flat[::2], flat[1::2], strict=True)


def _batches(items: Sequence[_T]) -> Iterator[Sequence[_T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
