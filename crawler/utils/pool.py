"""A pool of child processes in which a dead one is replaced."""

import logging
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from crawler.utils.child import Child, ChildDiedError

logger = logging.getLogger(__name__)


class ChildPool:
    """Children of one module, each with a thread that waits for it. They start at once."""

    def __init__(self, module: str, setup: object, size: int) -> None:
        self.is_ready = False
        """Whether a child has started, and none has failed to since."""
        self._children = [Child(module, setup) for _ in range(size)]
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._threads = ThreadPoolExecutor(size)
        for child in self._children:
            self._threads.submit(self._add, child)

    def submit(self, request: object, reply_type: Any) -> Future[Any]:
        """Return the future reply, which is None if the request cannot be sent.

        It raises `ChildDiedError` if the request has ended two children in a row.
        """
        return self._threads.submit(self._ask, request, reply_type)

    def close(self) -> None:
        """End the children."""
        self._threads.shutdown(cancel_futures=True)
        self.is_ready = False
        for child in self._children:
            child.close()

    def _add(self, child: Child) -> None:
        self._start(child)
        self._idle.put(child)

    def _start(self, child: Child) -> bool:
        try:
            child.start()
        except (OSError, UnicodeEncodeError) as error:
            logger.warning("Only one core is used: %s.", error)
            self.is_ready = False
            return False
        self.is_ready = True
        return True

    def _ask(self, request: object, reply_type: Any) -> Any:
        child = self._idle.get()
        try:
            with suppress(ChildDiedError):  # it may have been killed for another reason
                return child.call(request, reply_type)
            return child.call(request, reply_type) if self._start(child) else None
        except UnicodeEncodeError:
            return None
        finally:
            self._idle.put(child)


def spare_cores() -> int:
    """Return the number of cores that this process may use, less one for itself."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1
