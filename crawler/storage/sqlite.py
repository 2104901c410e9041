"""The default store: one SQLite file, written by one process. `Store` documents the methods."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crawler.storage.base import Hold, LeaseResult, Peer, Rejection, Terms
from crawler.storage.migrations import raise_version
from crawler.storage.records import CRASH, Fetch, Flag, LinkRow, Part, Progress, Status
from crawler.storage.sqlite_file import Database
from models.errors import FocusError

_BATCH = 50
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_LOOK_UP = "SELECT links.* FROM json_each(?) AS asked CROSS JOIN links ON links.key = asked.value"
_COLUMNS = [name.replace("link_features", "evidence") for name in LinkRow._fields]  # as stored
_PUT_LINK = (
    f"INSERT INTO links VALUES ({', '.join('?' * len(LinkRow._fields))}) ON CONFLICT (key) "
    f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])}"
)
_ADD_LINK = (
    f"{_PUT_LINK} WHERE status != {Status.LEASED} "
    f"AND (status != {Status.DONE} OR excluded.flags & {Flag.REVISIT})"
)
_PUT_FETCH = f"REPLACE INTO fetches VALUES ({', '.join('?' * len(Fetch._fields))})"
_IS_WAITING = f"status = {Status.WAITING}"


class SqliteStore:
    """A job in a folder, or without one a job that lasts as long as the process."""

    shared = False

    def __init__(
        self,
        folder: Path | None = None,
        *,
        writable: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._database = Database(folder, writable=writable)
        self._transaction, self._rows = self._database.transaction, self._database.rows
        self._clock = clock
        self._recovered = False

    def load(self, name: str) -> bytes | None:
        rows = self._rows("SELECT value FROM entries WHERE name = ?", name)
        return bytes(rows[0][0]) if rows else None

    def save(self, entries: Mapping[str, bytes]) -> None:
        with self._transaction() as db:
            raise_version(db)
            db.executemany("REPLACE INTO entries VALUES (?, ?)", entries.items())

    def save_if_new(self, entries: Mapping[str, bytes]) -> bool:
        if is_new := self.load(next(iter(entries))) is None:
            self.save(entries)
        return is_new

    def lookup(self, keys: Sequence[int]) -> dict[int, LinkRow]:
        rows = self._rows(_LOOK_UP, json.dumps(keys))
        return {row[0]: LinkRow._make(row) for row in rows}

    def add(self, rows: Sequence[LinkRow]) -> None:
        with self._transaction() as db:
            db.executemany(_ADD_LINK, rows)

    def best(self, count: int) -> list[LinkRow]:
        query = f"SELECT * FROM links WHERE {_IS_WAITING} ORDER BY priority DESC LIMIT ?"
        return list(map(LinkRow._make, self._rows(query, count)))

    def scan(self, cursor: int, count: int) -> tuple[int, list[LinkRow]]:
        query = "SELECT rowid, * FROM links WHERE rowid > ? ORDER BY rowid LIMIT ?"
        rows = self._rows(query, cursor, count)
        return rows[-1][0] if len(rows) == count else 0, [LinkRow._make(row[1:]) for row in rows]

    def rescore(self, priorities: Mapping[int, float]) -> None:
        query = f"UPDATE links SET priority = ?2 WHERE key = ?1 AND +{_IS_WAITING}"
        with self._transaction() as db:
            db.executemany(query, priorities.items())

    def park(self, keys: Sequence[int], status: Status) -> None:
        query = f"UPDATE links SET status = {status} WHERE key = ? AND +{_IS_WAITING}"
        with self._transaction() as db:
            db.executemany(query, zip(keys))

    def revive(self, status: Status, trap_group: int | None = None) -> int:
        query = (
            f"UPDATE links SET {_IS_WAITING}, tries = 0 "
            "WHERE status = ?1 AND (?2 IS NULL OR trap_group = ?2)"
        )
        with self._transaction() as db:
            return db.execute(query, (status, trap_group)).rowcount

    def count(self, status: Status) -> int:
        return int(self._rows("SELECT count(*) FROM links WHERE status = ?", status)[0][0])

    def parked(self, status: Status, count: int) -> list[LinkRow]:
        rows = self._rows("SELECT * FROM links WHERE status = ? LIMIT ?", status, count)
        return list(map(LinkRow._make, rows))

    def lease(self, row: LinkRow, terms: Terms) -> Rejection | None:
        with self._transaction() as db:
            if rejection := self._deny(db, row, terms):
                return rejection
            db.execute(f"UPDATE links SET status = {Status.LEASED} WHERE key = ?", (row.key,))
            db.execute("UPDATE totals SET spent = spent + 1, leased = leased + 1")
            db.execute(
                "INSERT INTO hosts (host, leased, delay) VALUES (?1, 1, ?2) "
                "ON CONFLICT DO UPDATE SET leased = leased + 1, delay = ?2",
                (row.host, terms.host_delay),
            )
            db.execute(
                "INSERT INTO sites VALUES (?, 1) ON CONFLICT DO UPDATE SET requests = requests + 1",
                (row.site,),
            )
        return None

    def _deny(self, db: sqlite3.Connection, row: LinkRow, terms: Terms) -> Rejection | None:
        if _status(db, row.key) != Status.WAITING:
            return Rejection.GONE
        spent, promised = db.execute("SELECT spent, found + leased FROM totals").fetchone()
        if 0 < terms.budget <= spent or 0 < terms.target <= promised:
            return Rejection.SPENT
        if terms.site_cap and terms.site_cap <= _site_requests(db, row.site):
            return Rejection.SITE_FULL
        busy = db.execute(
            "SELECT 1 FROM hosts WHERE host = ? AND (leased >= ? OR ready_at > ?)",
            (row.host, terms.host_concurrency, self._clock()),
        )
        return Rejection.HOST_BUSY if busy.fetchone() else None

    def end(self, ending: LeaseResult) -> bool:
        row = ending.row
        with self._transaction() as db:
            if _status(db, row.key) != Status.LEASED:
                return False
            db.execute(_PUT_LINK, row)
            db.executemany(_ADD_LINK, ending.links)
            db.execute(
                "UPDATE hosts SET leased = leased - 1, ready_at = max(ready_at, ?) WHERE host = ?",
                (self._clock() + ending.pause if ending.pause else 0, row.host),
            )
            db.execute(
                "UPDATE totals SET leased = leased - 1, spent = spent - ?", (not ending.sent,)
            )
            if not ending.sent:
                db.execute("UPDATE sites SET requests = requests - 1 WHERE site = ?", (row.site,))
            if ending.fetch:
                _append(db, ending.fetch, ending.parts)
        return True

    def host_waits(self) -> dict[str, float]:
        query = "SELECT host, ready_at - ?1 FROM hosts WHERE ready_at > ?1"
        return dict(self._rows(query, self._clock()))

    def holds(self) -> list[Hold]:
        return []

    def site_requests(self, sites: Sequence[str]) -> list[int]:
        with self._transaction() as db:
            return [_site_requests(db, site) for site in sites]

    def register(self, sketch: bytes, keys: Sequence[int]) -> list[bytes | None]:
        query = (
            f"SELECT mark, sketch FROM marks JOIN sketches ON id = sketch_id WHERE mark {_IN_LIST}"
        )
        with self._transaction() as db:
            held = dict(db.execute(query, (json.dumps(keys),)))
            if free := set(keys) - held.keys():
                id_ = db.execute("INSERT INTO sketches (sketch) VALUES (?)", (sketch,)).lastrowid
                db.executemany("INSERT INTO marks VALUES (?, ?)", [(key, id_) for key in free])
        return [held.get(key) for key in keys]

    def registered(self) -> Iterator[tuple[bytes, list[int]]]:
        query = (
            "SELECT sketch, json_group_array(mark) FROM marks JOIN sketches ON id = sketch_id "
            "GROUP BY sketch_id"
        )
        with self._transaction() as db:
            for sketch, keys in db.execute(query):
                yield sketch, json.loads(keys)

    def journal(
        self, after: int = 0, parts: Iterable[Part] = ()
    ) -> Iterator[tuple[Fetch, dict[Part, bytes]]]:
        names = json.dumps(list(parts))
        while True:
            with self._transaction() as db:
                rows = db.execute("SELECT * FROM fetches WHERE number > ? LIMIT ?", (after, _BATCH))
                fetches = [Fetch._make((*row[:5], bool(row[5]), *row[6:])) for row in rows]
                kept: dict[int, dict[Part, bytes]] = {fetch.number: {} for fetch in fetches}
                for number, name, value in db.execute(
                    f"SELECT * FROM parts WHERE number {_IN_LIST} AND name {_IN_LIST}",
                    (json.dumps(list(kept)), names),
                ):
                    kept[number][Part(name)] = value
            yield from zip(fetches, kept.values(), strict=True)
            if len(fetches) < _BATCH:
                return
            after = fetches[-1].number

    def revise(self, fetch: Fetch, parts: Mapping[Part, bytes | None]) -> None:
        with self._transaction() as db:
            db.execute(
                "UPDATE totals SET found = found + ? - "
                "(SELECT found FROM fetches WHERE number = ?)",
                (fetch.found, fetch.number),
            )
            raise_version(db)
            db.execute(_PUT_FETCH, fetch)
            _put_parts(db, fetch.number, parts)
            db.execute("DELETE FROM parts WHERE number = ? AND value IS NULL", (fetch.number,))

    def progress(self) -> Progress:
        query = f"SELECT *, EXISTS (SELECT 1 FROM links WHERE {_IS_WAITING}) FROM totals"
        *totals, has_waiting = self._rows(query)[0]
        return Progress._make((*totals, bool(has_waiting)))

    def heartbeat(self) -> bool:
        # This process has the lock, so any lease from before its first heartbeat is an orphan.
        if not self._recovered:
            self._free_leases(CRASH)
            self._recovered = True
        return True

    def join(self, settings: bytes) -> list[Peer]:
        return []

    def tidy(self) -> None:
        self._database.empty_log()

    def close(self) -> None:
        if self._recovered:
            self._recovered = False
            with suppress(FocusError):  # on a full disk, the next run frees them
                self._free_leases(0)
        self._database.close()

    def _free_leases(self, crash: int) -> None:
        with self._transaction() as db:
            raise_version(db)
            db.execute(
                f"UPDATE links SET {_IS_WAITING}, flags = flags + ? WHERE status = {Status.LEASED}",
                (crash,),
            )
            db.execute("UPDATE totals SET leased = 0 WHERE leased")
            db.execute(
                "UPDATE hosts SET leased = 0, ready_at = max(ready_at, ? + delay) WHERE leased",
                (self._clock(),),
            )


def _status(db: sqlite3.Connection, key: int) -> int | None:
    row = db.execute("SELECT status FROM links WHERE key = ?", (key,)).fetchone()
    return int(row[0]) if row else None


def _site_requests(db: sqlite3.Connection, site: str) -> int:
    row = db.execute("SELECT requests FROM sites WHERE site = ?", (site,)).fetchone()
    return int(row[0]) if row else 0


def _append(db: sqlite3.Connection, fetch: Fetch, parts: Mapping[Part, bytes]) -> None:
    db.execute("UPDATE totals SET fetched = fetched + 1")
    if fetch.found:
        db.execute("UPDATE totals SET found = found + 1, spent_at_last_find = spent")
    number, spent = db.execute("SELECT fetched, spent FROM totals").fetchone()
    db.execute(_PUT_FETCH, fetch._replace(number=number, spent=spent))
    _put_parts(db, number, parts)


def _put_parts(db: sqlite3.Connection, number: int, parts: Mapping[Part, bytes | None]) -> None:
    db.executemany(
        "REPLACE INTO parts VALUES (?, ?, ?)", [(number, *part) for part in parts.items()]
    )
