"""The parsed robots.txt files of the hosts that were asked last. The store has all as text."""

import weakref
from collections import OrderedDict
from typing import NamedTuple

from scrapy.robotstxt import ProtegoRobotParser, RobotParser

MAX_BYTES = 1_000_000  # parsed, a file takes some twenty times its size
_LEAST_BYTES = 100


class Rules(NamedTuple):
    """One origin's parsed robots.txt."""

    parser: RobotParser | None
    """None allows everything."""
    size: int
    expires_at: float
    is_news: bool
    """Whether the host was asked for them, or turned out by them to want a longer delay."""


class RobotsCache:
    """Keeps the most recently used rules, up to `MAX_BYTES` of their source."""

    def __init__(self) -> None:
        self._rules: OrderedDict[str, Rules] = OrderedDict()
        self._size = 0

    def get(self, origin: str) -> Rules | None:
        if rules := self._rules.get(origin):
            self._rules.move_to_end(origin)
        return rules

    def put(self, origin: str, rules: Rules) -> None:
        if isinstance(rules.parser, ProtegoRobotParser):
            # Protego and its rules refer to each other, and would pile up until a full collection.
            weakref.finalize(rules.parser, vars(rules.parser.rp).clear)
        if origin in self._rules:
            self._drop(origin)
        self._rules[origin] = rules
        self._size += max(rules.size, _LEAST_BYTES)
        while self._size > MAX_BYTES and len(self._rules) > 1:
            self._drop(next(iter(self._rules)))

    def _drop(self, origin: str) -> None:
        self._size -= max(self._rules.pop(origin).size, _LEAST_BYTES)
