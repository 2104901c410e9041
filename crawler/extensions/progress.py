"""Counts how a crawl is going."""

import json
import time
from collections import Counter, deque
from dataclasses import dataclass, field

from crawler.frontier.logout import LOGS_OUT
from crawler.frontier.result import Result
from crawler.storage.records import Outcome, Part, Progress
from models.page.urls import host_of

_SIGN_OUTS = 1_000
_RECENT = 100
_SHOWN = 5
_COUNTED_HOSTS = 5_000
_NO_FETCH = (Outcome.REFUSED, Outcome.REDIRECT)


@dataclass(frozen=True)
class Figures:
    """A crawl's progress. The first four fields are the whole job's, the rest this process's."""

    spent: int
    budget: int
    found: int
    target: int
    recent_harvest: float
    pages_per_second: float
    seconds_left: float | None
    best_hosts: dict[str, int]
    latest_finds: list[tuple[float, str, str]]
    """Score, title and URL."""
    notices: list[str] = field(default_factory=list)
    """What the user should know now, such as an outage."""

    def line(self) -> str:
        """Return the figures as one line of the log."""
        spent = f"{self.spent:,} of {self.budget:,}" if self.budget else f"{self.spent:,}"
        left = "" if self.seconds_left is None else f", at most {duration(self.seconds_left)} left"
        return (
            f"{spent} requests, {self.found:,} relevant, recent harvest {self.recent_harvest:.0%}, "
            f"{self.pages_per_second:.1f} pages/s{left}"
        )


class RunStatistics:
    """Counts the fetches of this process."""

    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.unreadable: Counter[str] = Counter()
        """By cause."""
        self.needs_javascript = 0
        self.sign_outs: set[str] = set()
        """Some of the links that were taken to log out."""
        self.started_at = time.monotonic()
        self._recent: deque[tuple[float, bool]] = deque(maxlen=_RECENT)
        self._hosts: Counter[str] = Counter()
        self._finds: deque[tuple[float, str, str]] = deque(maxlen=_SHOWN)

    def count(self, url: str, result: Result) -> None:
        """Count one fetch."""
        outcome, page = result.outcome, result.page
        score, found = result.score, result.found
        self.outcomes[outcome] += 1
        if outcome is Outcome.UNREADABLE:
            self.unreadable[result.detail] += 1
        if outcome not in _NO_FETCH:
            self._recent.append((time.monotonic(), found))
        if (skipped := result.parts.get(Part.SKIPPED_FILES)) and len(self.sign_outs) < _SIGN_OUTS:
            self.sign_outs.update(k for k, why in json.loads(skipped).items() if why == LOGS_OUT)
        if page and page.needs_javascript:
            self.needs_javascript += 1
        if page and found:
            self._finds.appendleft((round(score, 3), page.title, url))
            self._hosts[host_of(url)] += 1
            if len(self._hosts) > _COUNTED_HOSTS:
                self._hosts = Counter(dict(self._hosts.most_common(_COUNTED_HOSTS // 2)))

    def figures(self, progress: Progress, budget: int, target: int) -> Figures:
        """Return the figures of this moment."""
        recent = self._recent
        since = recent[0][0] if len(recent) == _RECENT else self.started_at
        speed = len(recent) / max(time.monotonic() - since, 1e-3)
        return Figures(
            progress.spent,
            budget,
            progress.found,
            target,
            sum(found for _, found in recent) / max(len(recent), 1),
            speed,
            max(budget - progress.spent, 0) / speed if budget and speed else None,
            dict(self._hosts.most_common(_SHOWN)),
            list(self._finds),
        )


def counted(number: int, noun: str) -> str:
    """Return the number with the noun, in the plural if it must be."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Return a time span in round words."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"
