"""Runs the pure, CPU-bound work of a crawl: parsing and judging."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_LOOP_TURNS = 8  # about as many as Scrapy takes from one response to the next request


class Executor:
    """Runs functions on the event loop. Callers await them, and need not know where they run."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Return `function(*arguments)`. The function must change nothing that it is given."""
        return function(*arguments)

    async def wait_for_turn(self) -> None:
        """Wait until the previous response is processed, and the next request is sent.

        Responses that arrive together would otherwise pass each stage together, in one long pause
        of the event loop, with no request under way until the last of them is done.
        """
        async with self._turn:
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)

    async def run_slow(self, function: Callable[..., T], *arguments: object) -> T:
        """Do as `run`, but in a thread. Later responses wait for their turn meanwhile."""
        async with self._turn:
            return await asyncio.to_thread(function, *arguments)
