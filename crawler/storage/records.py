"""The records that a job's store holds. Their numbers and names are part of the job format."""

from enum import IntEnum, IntFlag, StrEnum
from typing import NamedTuple, Self

from models.page.urls import host_of, site_of

URGENT = 1e9
"""The stored priority of links that go before all others."""
GONE_CAUSES = ("HTTP 404", "HTTP 410")


class Status(IntEnum):
    """Where a link stands."""

    WAITING = 0
    LEASED = 1
    DONE = 2
    # The rest are parked: kept, but not fetched until they are revived.
    OUT_OF_SCOPE = 3
    """Until the settings change."""
    REFUSED = 4
    """By robots.txt or the guard; or a failed seed, reader or pipeline. Until the next run."""
    TRAPPED = 5
    """Until its group gives a fresh page."""
    UNREACHABLE = 6
    """It kept getting errors, or its host is set aside. Until that is back, or the next run."""
    BLOCKED = 7
    """Its host refused it, or may have been down: it is not used up until that is known."""
    DEFERRED = 8
    """It goes last: it was in flight at two crashes, or failed in what may have been an outage."""
    CRASHED = 9
    """Until FOCUS_CRASH_LIMIT is higher."""


class Flag(IntFlag):
    """What is special about a link."""

    SEED = 1
    SITEMAP = 2
    """Named as a sitemap, so it is fetched whatever its extension and content type."""
    GUESSED_SCHEME = 4
    SEEN_BEFORE = 8
    """It was fetched before, by this job or an earlier one, and is visited for its links alone."""
    URGENT = 16
    REVISIT = 32
    """It waits again although it was done: a redirect has led back to it, for one."""
    PROBE = 64
    """No link of the crawl, but a request that asks whether a server is back."""
    DEPARTED = 128
    """Its page has moved or gone since an earlier job, and so is the original of no copy."""


CRASH = 256
"""The second byte of a link's flags counts the crashes at which it was in flight."""


_URGENT_FLAGS = (Flag.SEED | Flag.URGENT).value


class LinkRow(NamedTuple):
    """One link of the frontier."""

    key: int
    url: str
    depth: int = 0
    referrer: str = ""
    priority: float = 0.0
    link_features: bytes = b""
    """From `Policy.encode`, or empty if the policy has not seen the link."""
    status: int = Status.WAITING
    trap_group: int = 0
    flags: int = 0
    tries: int = 0
    hops: int = 0
    request: str = ""
    """For a request that a callback made: all but its URL, as JSON."""
    reward: float | None = None

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def site(self) -> str:
        return site_of(self.host)

    @property
    def crashes(self) -> int:
        return self.flags // CRASH

    @property
    def urgent(self) -> bool:
        """Whether it goes first: a seed, a link flagged so, or the next hop of a redirect."""
        return bool(self.hops or self.flags & _URGENT_FLAGS)

    def again(self, flags: int = 0) -> Self:
        """Return the row by which the link waits once more, ahead of the others."""
        flags = int(self.flags | flags | Flag.URGENT | Flag.REVISIT)
        return self._replace(status=Status.WAITING.value, flags=flags, priority=URGENT, tries=0)


class Lease(NamedTuple):
    """The receipt for a link that is being fetched. The store has charged the budget for it."""

    row: LinkRow
    number: int
    """Its place among the leases of this process."""


class Outcome(StrEnum):
    """How a fetch ended."""

    PAGE = "page"
    DUPLICATE = "duplicate"
    NOINDEX = "noindex"
    OLD = "old"
    """Published too early, or known to the job that this one follows."""
    UNCHANGED = "unchanged"
    """Not modified since the job that this one follows, and so not sent again."""
    SITEMAP = "listing"
    """A sitemap or a feed."""
    CALLBACK = "callback"
    """A response that is no page, handed to the spider that asked for it."""
    REDIRECT = "redirect"
    NOT_HTML = "not_html"
    OVER_LIMIT = "over_limit"
    UNREADABLE = "unreadable"
    """A document of a known type from which no text could be had."""
    ERROR = "error"
    REFUSED = "refused"


class Fetch(NamedTuple):
    """One entry of the job's journal: how the work on a link ended."""

    url: str
    outcome: str
    detail: str = ""
    """The cause of an error or refusal, a redirect's target, or a duplicate's original."""
    title: str = ""
    score: float = 0.0
    found: bool = False
    """Whether it counts as a result: relevant, distinct, and neither old nor barred."""
    depth: int = 0
    referrer: str = ""
    priority: float = 0.0
    fetched_at: str = ""
    number: int = 0
    """Its place in the journal, from 1. The store sets it."""
    spent: int = 0
    """The requests that the job had sent by then. The store sets it."""


class Part(StrEnum):
    """What may be kept beside a `Fetch`, as bytes."""

    PAGE = "page"
    ITEM = "item"
    RESPONSE = "response"
    TRANSITION = "lesson"
    RAP_LINES = "rap_lines"
    CHANGED_LINKS = "changed_links"
    MEMO = "memo"
    """From `TopicFilter.judge_with`. It spares a rejudge what marks do not change."""
    VERSION = "version"
    PERMANENT = "permanent"
    """Present with a permanent redirect."""
    WITHDRAWN = "withdrawn"
    """Present with a page that was a result until a rejudge rejected it."""
    SKIPPED_FILES = "skipped_files"
    """The URLs of the files that a page links to, and that are not fetched."""


class Progress(NamedTuple):
    """A job's totals."""

    spent: int
    fetched: int
    """Journal entries."""
    found: int
    spent_at_last_find: int
    leased: int
    has_waiting: bool
