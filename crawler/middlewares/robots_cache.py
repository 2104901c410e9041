"""The parsed robots.txt files of the hosts that were asked last. The store has all as text."""

import weakref
from typing import NamedTuple

from cachetools import LRUCache
from scrapy.robotstxt import ProtegoRobotParser, RobotParser

from crawler.parsing.opt_outs import RobotsOptOuts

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
    sitemaps: tuple[str, ...] = ()
    """Those that the file names, until they are queued."""
    opt_outs: RobotsOptOuts = RobotsOptOuts("")


class RobotsCache(LRUCache[str, Rules]):
    """Keeps the most recently used rules by origin, up to `MAX_BYTES` of their source."""

    def __init__(self) -> None:
        super().__init__(MAX_BYTES, lambda rules: min(max(rules.size, _LEAST_BYTES), MAX_BYTES))

    def put(self, origin: str, rules: Rules) -> None:
        """Add or replace an origin's rules."""
        if isinstance(rules.parser, ProtegoRobotParser):
            # Protego and its rules refer to each other, and would pile up until a full collection.
            weakref.finalize(rules.parser, vars(rules.parser.rp).clear)
        self[origin] = rules
