"""What is known of a host's health. `health.advance` changes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from crawler.frontier.events import Answer, Failed, Redirected, Served, Symptom
from crawler.storage.records import LinkRow, Status

SUSPICIOUS_STREAK = 3
UNANSWERED = (Symptom.ERROR, Symptom.ROBOTS)
_LONGEST_BACKOFF = 4  # for each unit of a failure's penalty
_FORBIDDEN = 3  # links that were refused twice, in a folder that has never served a page


class Condition(Enum):
    """What a host is asked for."""

    HEALTHY = auto()
    """Its links."""
    RESTING = auto()
    """Only probes."""
    SET_ASIDE = auto()
    """Nothing. Its links are kept."""


class Rules(NamedTuple):
    """The settings that `advance` goes by."""

    backoff: float
    max_rest: float
    """The most seconds that a rest lasts."""
    obeys_robots: bool
    is_network: bool = False


class Rest(NamedTuple):
    """How the probing of a resting host stands."""

    since: float
    probe_at: float
    asks_robots: bool
    """Whether the next probe is for robots.txt, which saves budget while that fails too."""
    needs_page: bool
    """Whether only a page can end the rest."""
    failed_probes: int = 0
    has_seen_notice: bool = False
    """Whether a probe has got the notice too, which proves that it is no page."""


@dataclass(frozen=True, slots=True)
class HostState:
    """All that is known of the health of one origin, or of the network."""

    condition: Condition = Condition.HEALTHY
    failures: tuple[Failed, ...] = ()
    """The streak: the links that have failed since the host last served a page."""
    rest: Rest | None = None
    probe_pages: tuple[tuple[str, Answer | None], ...] = ()
    """The URLs that it served last, with what they said."""
    last: Served | Redirected | None = None
    """Its latest answer, which the next is compared with."""
    landings: int = 0
    """The new pages that redirects like `last` have led to."""
    streak_limits: Mapping[Symptom, int] = field(default_factory=dict)
    refusals: Mapping[str, int] = field(default_factory=dict)
    """By top folder, how many links were refused twice, or -1 once it has served a page."""
    credit: Mapping[int, int] = field(default_factory=dict)
    """By shape of URL, what served pages have earned towards second tries of dead links."""
    usual_endings: tuple[str, ...] = ()
    """Last words that many of its pages share, and that a probe has shown to be no notice."""
    has_recovered: bool = False
    """Whether a link has worked on its second try."""
    twins: Mapping[int, Failed] = field(default_factory=dict)
    """By the key of a link that has given the same page as a result, that result."""
    penalty: float = 0.0
    was_set_aside: bool = False

    @property
    def is_down(self) -> bool:
        """Whether a probe has failed, so that the failures are known not to be the links' own."""
        return bool(self.rest and self.rest.failed_probes)

    @property
    def is_failing(self) -> bool:
        """Whether link after link gets an error, so that retries had better wait."""
        return count_of(self.failures, Symptom.ERROR) >= SUSPICIOUS_STREAK

    @property
    def is_redirecting(self) -> bool:
        """Whether links have been sent to one place, which may be a login page."""
        return bool(count_of(self.failures, Symptom.REDIRECT))

    def forbids(self, row: LinkRow) -> bool:
        """Return whether the link's folder has only ever refused, so that a retry is wasted."""
        return self.refusals.get(folder_of(row), 0) >= _FORBIDDEN

    def backoff(self, penalty: float, unit: float) -> float:
        """Return the pause after a failure, which doubles with each error of the streak."""
        if self.condition is Condition.SET_ASIDE:
            return 0.0
        errors = sum(1 + f.lease.row.tries for f in self.failures if f.symptom in UNANSWERED)
        return unit * min(2.0 ** min(errors - 1, 9), _LONGEST_BACKOFF * penalty)


class Move(NamedTuple):
    """A new status for a link whose lease has ended."""

    row: LinkRow
    status: Status
    withdraws: bool = False
    """Whether the link's result has turned out to be a notice."""


Step = tuple[HostState, list[Move]]


def folder_of(row: LinkRow) -> str:
    """Return the first step of the link's path, if another follows."""
    steps = row.url.partition("?")[0].split("/")[3:]
    return steps[0] if len(steps) > 1 else ""


def count_of(failures: Iterable[Failed], *symptoms: Symptom) -> int:
    """Return how many of the failures have one of these symptoms."""
    return sum(failed.symptom in symptoms for failed in failures)
