"""Talks to Redis, waits while the server is away, and words its errors plainly."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from typing import Any

from redis import Redis, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from models.errors import FocusError

logger = logging.getLogger(__name__)

Argument = bytes | str | int | float

_SOCKET_TIMEOUT = 10.0
_RETRY_INTERVAL = 0.2
_AWAY = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError)


class Connection:
    """Runs store.lua on one job's keys."""

    def __init__(self, url: str, job: str) -> None:
        try:
            self._client = Redis.from_url(
                url,
                # As for redis-cli. Scrapyd logs a job's settings, but not its environment.
                password=os.environ.get("REDISCLI_AUTH"),
                socket_timeout=_SOCKET_TIMEOUT,
                socket_connect_timeout=_SOCKET_TIMEOUT,
                retry=Retry(NoBackoff(), 0),
            )
            pool = self._client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # refuses unknown options
        except (ValueError, TypeError, exceptions.RedisError):
            # The cause may quote the URL, password and all.
            raise FocusError(
                "FOCUS_REDIS_URL must look like redis://:PASSWORD@HOST:6379/0, with any / ? # or @ "
                "in the password percent-encoded."
            ) from None
        where = pool.connection_kwargs
        address = where.get("path") or f"{where.get('host', 'localhost')}:{where.get('port', 6379)}"
        self.name = f"Redis at {address}"
        self.waits = False
        """Whether a server that is away is waited for."""
        self._job = job
        self._evicts: bool | None = None
        source = files("crawler.extras.redis").joinpath("store.lua").read_bytes()
        self._script = self._client.register_script(source)

    def run(self, *arguments: Argument) -> Any:
        """Return the script's reply. Raise `FocusError` if there is none."""
        try:
            return self._send(arguments)
        except _AwayError as error:
            if not self.waits:
                raise
            problem = str(error)
        with _noting_signals() as interrupted:
            logger.warning("%s Waiting for it.", problem)  # only now is a Ctrl-C heard
            while not interrupted:
                time.sleep(_RETRY_INTERVAL)
                try:
                    reply = self._send(arguments)
                except _AwayError:
                    continue
                logger.warning("%s is back.", self.name)
                return reply
        self.waits = False
        raise FocusError(f"Stopped while waiting for {self.name}; the same command goes on.")

    def close(self) -> None:
        self._client.close()

    def _send(self, arguments: tuple[Argument, ...]) -> Any:
        try:
            # The braces keep a job's keys in one hash slot.
            reply = self._script([f"focus:{{{self._job}}}"], arguments)
        except exceptions.AuthenticationError:
            raise FocusError(
                f"{self.name} wants another password, in FOCUS_REDIS_URL or REDISCLI_AUTH."
            ) from None
        except exceptions.RedisError as error:
            cause = str(error).partition(" script: ")[0].rstrip(".")
            if isinstance(error, _AWAY) or cause.startswith("BUSY"):
                self._client.connection_pool.disconnect()  # after a failover, the name has moved
                raise _AwayError(f"{self.name} cannot be reached ({cause}).") from error
            if "NOJOB" in cause:
                why = "it was deleted, or the server restarted without its append-only file"
                why = "its maxmemory-policy evicts keys" if self._evicts else why
                raise FocusError(f"The job {self._job} is gone from {self.name}: {why}.") from error
            raise FocusError(f"{self.name} cannot be used ({cause}).") from error
        if self._evicts is None:
            self._check_eviction()
        return reply

    def _check_eviction(self) -> None:
        """Warn if the server deletes keys to make room. A job's keys never expire."""
        memory: Any = {}
        with suppress(exceptions.RedisError):  # an ACL may forbid INFO
            memory = self._client.info("memory")
        policy = memory.get("maxmemory_policy", "")
        self._evicts = policy.startswith("allkeys") and memory.get("maxmemory") != 0
        if self._evicts:
            logger.warning(
                "%s has maxmemory-policy %s, and will delete the job when its memory is full: "
                "set it to noeviction.",
                self.name,
                policy,
            )


class _AwayError(FocusError):
    pass


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Collect signals in a list. Scrapy's handlers need the event loop, which is blocked."""
    received: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            handler = signal.getsignal(number)
            if callable(handler) and threading.current_thread() is threading.main_thread():
                signal.signal(number, lambda caught, frame: received.append(caught))
                stack.callback(signal.signal, number, handler)
        yield received
    if received:
        signal.raise_signal(received[0])
