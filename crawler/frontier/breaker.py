"""A circuit breaker for one server, or for the whole network.

A run of failures may be the links' own fault: the web is full of dead hosts and forbidden pages. So
the breaker opens, and asks again for a *control*, a page that was served before. If that works, it
was a false alarm, and the next needs a run twice as long. If not, the breaker stays open and probes
at growing intervals.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from crawler.storage.records import LinkRow

_SHORTEST_RUN, _LONGEST_RUN = 5, 160
_REMEMBERED = 5_000
_GROWTH = 2 / 3  # of the time waited so far


class Symptom(Enum):
    """A kind of failure that may be an outage or a block."""

    ERROR = auto()
    """No response, or a server's or proxy's error."""
    ROBOTS = auto()
    """The same for robots.txt, which costs no budget."""
    REFUSAL = auto()
    REDIRECT = auto()


class Failed(NamedTuple):
    """One request of a run of failures."""

    row: LinkRow
    number: int
    """As `Lease.number`."""
    symptom: Symptom
    cause: str


@dataclass(slots=True, eq=False)
class Breaker:
    """The failures since the last success, and the state of the probing that they led to."""

    controls: list[str] = field(default_factory=list)
    failures: list[Failed] = field(default_factory=list)
    place: str = ""
    """Where the redirects among the failures lead."""
    landings: int = 0
    """The pages with new text that they have led to."""
    opened_at: float | None = None
    probe_at: float = 0.0
    failed_probes: int = 0
    asks_robots: bool = False
    """Whether robots.txt stands in for the control, which saves budget while it fails too."""
    has_given_up: bool = False
    page_limit: int = _SHORTEST_RUN
    robots_limit: int = _SHORTEST_RUN
    sample: int | None = None
    """The key of a link that is tried again, to tell whether those in `doubtful` should be."""
    doubtful: set[int] = field(default_factory=set)
    refuses_pages: bool = False
    """Whether a sample has failed again, so that refusals are ordinary here."""

    @property
    def needs_page(self) -> bool:
        """Whether so many pages have failed that only a page can clear the suspicion."""
        pages = {failed.row.key for failed in self.failures if failed.symptom is not Symptom.ROBOTS}
        return len(pages) >= self.page_limit

    @property
    def is_due(self) -> bool:
        """Whether the run is long enough to open the breaker."""
        if self.opened_at is not None or not self.controls:
            return False
        return self.needs_page or len(self.of(Symptom.ROBOTS)) >= self.robots_limit

    def of(self, *symptoms: Symptom) -> list[Failed]:
        """Return the failures with these symptoms."""
        return [failed for failed in self.failures if failed.symptom in symptoms]

    def add(self, failed: Failed) -> None:
        """Lengthen the run."""
        self.failures.append(failed)
        del self.failures[:-_REMEMBERED]

    def open(self, now: float, *, obeys_robots: bool) -> None:
        """Begin to probe."""
        self.opened_at = self.probe_at = now
        self.asks_robots = obeys_robots and bool(self.of(Symptom.ERROR, Symptom.ROBOTS))

    def probe_failed(self, now: float, backoff: float, patience: float) -> bool:
        """Put the next probe off. Return whether the breaker has been open `patience` seconds."""
        assert self.opened_at is not None
        waited = now - self.opened_at
        self.failed_probes += 1
        self.probe_at = min(now + max(backoff, _GROWTH * waited), self.opened_at + patience)
        self.controls.append(self.controls.pop(0))
        return waited >= patience

    def close(self, before: float) -> list[Failed]:
        """Stop probing. Remove and return the failures of requests numbered below `before`."""
        if self.opened_at is not None and not self.failed_probes:
            if self.needs_page:
                self.page_limit = min(2 * self.page_limit, _LONGEST_RUN)
            else:
                self.robots_limit = min(2 * self.robots_limit, _LONGEST_RUN)
        ended = [failed for failed in self.failures if failed.number < before]
        self.failures = [failed for failed in self.failures if failed.number >= before]
        self.opened_at, self.failed_probes = None, 0
        return ended
