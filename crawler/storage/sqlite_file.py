"""Opens a job's database: one writer, a known format, and errors in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from crawler.storage.migrations import FORMAT_VERSION, check_version
from models.errors import FocusError

FILE_NAME = "job.sqlite"
_APPLICATION_ID = 0x466F6375  # "Focu"
_CHECKED_PAGES = 50_000  # 200 MB; damage in a larger job shows when it is read
_LOGGED_CHANGES = 800  # rows, most of which have a disk page to themselves


class Database:
    """The connection to a job's file, or to a temporary one if `folder` is None."""

    def __init__(self, folder: Path | None, *, writable: bool) -> None:
        self._name = f"The job in {folder}" if folder else "The temporary job"
        self._lock: sqlite3.Connection | None = None
        self._is_kept = folder is not None
        self._changes_emptied = 0
        if folder and not writable and not (folder / FILE_NAME).is_file():
            raise FocusError(f"There is no job in {folder}.")
        with self._plain_errors():
            if folder and writable:
                self._take_lock(folder)
            # SQLite keeps a database without a name in a file that it deletes, even after a kill.
            self._connection = _connect(folder / FILE_NAME if folder else "")
            if folder and not writable and _is_read_only(self._connection, folder):
                self._connection.close()
                uri = f"{(folder / FILE_NAME).absolute().as_uri()}?immutable=1"
                self._connection = _connect(uri, is_uri=True)
            try:
                self._prepare(writable)
            except BaseException:
                self.close()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Run a block in one transaction."""
        with self._plain_errors(), self._connection:
            self._connection.execute("BEGIN")
            yield self._connection

    def rows(self, query: str, *parameters: object) -> list[Any]:
        """Return the rows of one statement."""
        with self._plain_errors():
            return self._connection.execute(query, parameters).fetchall()

    def empty_log(self) -> None:
        """Empty a long write-ahead log. That waits for the disk, so that no commit has to."""
        if self._connection.total_changes - self._changes_emptied >= _LOGGED_CHANGES:
            self._changes_emptied = self._connection.total_changes
            self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self._connection.close()
        if self._lock:
            self._lock.close()

    def _take_lock(self, folder: Path) -> None:
        """Lock the folder with SQLite's file lock, which works anywhere and ends with us."""
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = sqlite3.connect(folder / "lock", isolation_level=None, timeout=0)
        self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")

    def _prepare(self, writable: bool) -> None:
        execute = self._connection.execute
        (version,) = execute("PRAGMA user_version").fetchone()
        (application,) = execute("PRAGMA application_id").fetchone()
        is_empty = execute("SELECT 1 FROM sqlite_master").fetchone() is None
        if application != _APPLICATION_ID and not (is_empty and writable):
            raise FocusError(f"{self._name} is damaged: {FILE_NAME} is not a job's database.")
        check_version(version, self._name)
        if not writable:
            return
        (pages,) = execute("PRAGMA page_count").fetchone()
        if pages < _CHECKED_PAGES and execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise FocusError(f"{self._name} is damaged: {FILE_NAME} fails SQLite's check.")
        # A commit then survives the death of the process; a power cut may undo the last few.
        self._connection.executescript(
            f"PRAGMA journal_mode = {'WAL' if self._is_kept else 'MEMORY'};"
            "PRAGMA synchronous = NORMAL;"
            "PRAGMA secure_delete = OFF;"  # Debian's default would write every checkpoint twice
            "PRAGMA cache_size = -131072; PRAGMA wal_autocheckpoint = 5000"
        )
        if is_empty:
            schema = files("crawler.storage").joinpath("sqlite.sql").read_text()
            self._connection.executescript(
                f"BEGIN; {schema} PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FocusError(f"{self._name} cannot be written: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_BUSY:
                    problem = "is in use by another process"
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    problem = "cannot be written: the disk is full or failing"
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    problem = "is damaged"
                case _:
                    problem = "cannot be used"
            raise FocusError(f"{self._name} {problem} ({error}).") from error


def _connect(name: Path | str, *, is_uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(name, isolation_level=None, timeout=30, uri=is_uri)


def _is_read_only(connection: sqlite3.Connection, folder: Path) -> bool:
    """Return whether reading fails only because SQLite cannot create a write-ahead log.

    Without a log no crawl is running, and the file holds the whole job.
    """
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        is_denied = error.sqlite_errorcode & 0xFF in (
            sqlite3.SQLITE_READONLY,
            sqlite3.SQLITE_CANTOPEN,
        )
        return is_denied and not (folder / f"{FILE_NAME}-wal").exists()
    return False
