"""The crawls that the server runs in the background, each by `focused.crawl`."""

import asyncio
from contextlib import suppress
from typing import Any

from focused import Items
from models.errors import FocusError

_MOST_AT_ONCE = 4


class Crawl:
    """One run of a job. Its results go to the job, so the items are read only to be dropped."""

    def __init__(self, items: Items) -> None:
        self._items, self._error = items, ""
        self._task = asyncio.create_task(self._run())

    @property
    def is_running(self) -> bool:
        return not self._task.done()

    @property
    def status(self) -> dict[str, Any]:
        """What the run has last said of itself. It is "running" until its process has ended."""
        status = {"state": "shutdown"} | self._items.status
        if self.is_running:
            return status | {"state": "running"}
        if self._error:
            state = "outage" if status["state"] == "outage" else "failed"
            return status | {"state": state, "error": self._error}
        return status

    async def wait(self, seconds: float | None) -> None:
        """Wait for the run's end, but no longer than this."""
        await asyncio.wait([self._task], timeout=seconds)

    async def stop(self) -> None:
        """Stop the run, and wait until it has saved its job."""
        if not self._task.cancelling():
            self._task.cancel()
        await self.wait(None)

    async def _run(self) -> None:
        try:
            with suppress(asyncio.CancelledError):
                async for _ in self._items:
                    pass
        except (FocusError, OSError) as error:
            self._error = str(error)


class Crawls(dict[str, Crawl]):
    """The latest run of each job, by its name."""

    def require_idle(self, job: str) -> None:
        """Raise `FocusError` if the job is being crawled."""
        if job in self and self[job].is_running:
            raise FocusError(f"{job} is being crawled: wait for it with `status`, or `stop` it.")

    def require_room(self) -> None:
        """Raise `FocusError` unless another crawl may start."""
        if sum(crawl.is_running for crawl in self.values()) >= _MOST_AT_ONCE:
            raise FocusError(f"{_MOST_AT_ONCE} crawls are running: wait for one, or `stop` it.")
