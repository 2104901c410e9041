"""A cache for functions that are called once for every word or element of a page."""

from collections.abc import Callable, Sized
from typing import TypeVar

Key = TypeVar("Key", bound=Sized)
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """Looks up `function(key)`, and starts afresh when it is full. Long keys are not kept.

    A hit is a plain dictionary lookup, which costs half as much as a call through `lru_cache`.
    """

    def __init__(self, function: Callable[[Key], Value], size: int, longest_key: int = 60) -> None:
        self._function, self._size, self._longest_key = function, size, longest_key

    def __missing__(self, key: Key) -> Value:
        value = self._function(key)
        if len(key) <= self._longest_key:
            if len(self) >= self._size:
                self.clear()
            self[key] = value
        return value
