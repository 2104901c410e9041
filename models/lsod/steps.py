"""Long work as a generator that pauses often, so that a crawl can do a little after each page."""

from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

Steps = Generator[None, None, T]
"""Yields after every few milliseconds' worth of work, by counts, and returns its result."""


def batches(items: Sequence[T], size: int = 100) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def finish(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result
