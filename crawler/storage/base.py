"""The one protocol through which a job is stored. Each operation is atomic."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, TypeVar

from crawler.storage.records import Fetch, LinkRow, Part, Progress, Status
from models.errors import FocusError

T = TypeVar("T")


class Terms(NamedTuple):
    """The limits under which a link is leased. For the first three, 0 is no limit."""

    budget: int = 0
    target: int = 0
    site_cap: int = 0
    host_concurrency: int = 1
    host_delay: float = 0.0
    """How long the host rests if the lease is lost with its process."""


class Rejection(Enum):
    """Why the store refused a lease."""

    GONE = auto()
    """The link is no longer waiting."""
    SPENT = auto()
    """The budget is used, or the finds and the leases together reach the target."""
    SITE_FULL = auto()
    HOST_BUSY = auto()


class LeaseResult(NamedTuple):
    """How a lease ends."""

    row: LinkRow
    """The link as it is to be stored, with its new status."""
    sent: bool = True
    """If not, the request is given back to the budget."""
    pause: float = 0.0
    """Seconds from now before its host may be leased again."""
    fetch: Fetch | None = None
    parts: Mapping[Part, bytes] = {}
    links: Sequence[LinkRow] = ()
    """As for `Store.add`."""


class Hold(NamedTuple):
    """The leases that are held on one host."""

    host: str
    leases: int
    """Those of all processes."""
    concurrency: int
    """The most that any of their terms allowed."""
    age: float
    """Seconds since the latest was taken."""


class Peer(NamedTuple):
    """Another worker of the job."""

    name: str
    deadline: float
    """It moves with each of the worker's heartbeats."""
    settings: bytes


class Store(Protocol):
    """A job's links, journal and named entries."""

    shared: bool
    """Whether other processes may be crawling the same job."""

    def load(self, name: str) -> bytes | None:
        """Return the entry of that name, if there is one."""

    def save(self, entries: Mapping[str, bytes]) -> None:
        """Write entries, by name."""

    def save_if_new(self, entries: Mapping[str, bytes]) -> bool:
        """Save all entries if the first is not there yet, and say whether that was so."""

    def lookup(self, keys: Sequence[int]) -> dict[int, LinkRow]:
        """Return the rows of those of the links that are known, by key."""

    def add(self, rows: Sequence[LinkRow]) -> None:
        """Insert links, or replace them unless they are leased, or done and not to `REVISIT`."""

    def best(self, count: int) -> list[LinkRow]:
        """Return the waiting links of highest stored priority."""

    def scan(self, cursor: int, count: int) -> tuple[int, list[LinkRow]]:
        """Return the next cursor and about `count` links. A round starts and ends at 0."""

    def rescore(self, priorities: Mapping[int, float]) -> None:
        """Change the priorities of those links that are still waiting."""

    def park(self, keys: Sequence[int], status: Status) -> None:
        """Set aside those links that are still waiting."""

    def revive(self, status: Status, trap_group: int | None = None) -> int:
        """Let parked links wait again, and count them."""

    def count(self, status: Status) -> int:
        """Return the number of links that are parked with `status`."""

    def parked(self, status: Status, count: int) -> list[LinkRow]:
        """Return up to `count` of those links."""

    def lease(self, row: LinkRow, terms: Terms) -> Rejection | None:
        """Take a waiting link and charge it to the budget, or say why not.

        If the process dies, the link waits again with one more crash, and the charge stays.
        """

    def end(self, ending: LeaseResult) -> bool:
        """End a lease. Return False, with nothing changed, if it had been taken over."""

    def host_waits(self) -> dict[str, float]:
        """Return, for each host that is pausing, the seconds until that is over."""

    def holds(self) -> list[Hold]:
        """Return the hosts on which other processes have leases."""

    def site_requests(self, sites: Sequence[str]) -> list[int]:
        """Return the requests charged to each site."""

    def register(self, sketch: bytes, keys: Sequence[int]) -> list[bytes | None]:
        """Index a page's sketch under each free key, and return what each held before."""

    def registered(self) -> Iterator[tuple[bytes, list[int]]]:
        """Yield every indexed sketch with its keys."""

    def journal(
        self, after: int = 0, parts: Iterable[Part] = ()
    ) -> Iterator[tuple[Fetch, dict[Part, bytes]]]:
        """Yield the entries numbered above `after`, each with those of `parts` that it has."""

    def revise(self, fetch: Fetch, parts: Mapping[Part, bytes | None]) -> None:
        """Replace a journal entry and some of its parts; None removes a part."""

    def progress(self) -> Progress:
        """Return the job's totals."""

    def heartbeat(self) -> bool:
        """Show that this process lives, free the leases of the dead, and say whether it leads.

        One living process leads a job: it trains for the others. Call this about once a second.
        """

    def join(self, settings: bytes) -> list[Peer]:
        """Tell other workers this one's settings, and return those not yet taken for dead."""

    def tidy(self) -> None:
        """Do upkeep that would otherwise lengthen some other call. Call this often."""

    def close(self) -> None:
        """Release the job, and the leases that are left."""


def load_json(store: Store, name: str, default: Any) -> Any:
    """Return the value of an entry that was saved by `to_json`, or else `default`."""
    return json.loads(data) if (data := store.load(name)) else default


def to_json(value: Any) -> bytes:
    """Return `value` in the form in which entries and parts are stored."""
    return json.dumps(value).encode()


def readable(decode: Callable[[bytes], T], data: bytes | None) -> T | None:
    """Return a stored part, or None if it is missing or damaged."""
    try:
        return decode(data) if data else None
    except FocusError:
        return None


def all_links(store: Store) -> Iterator[LinkRow]:
    """Yield every link of the job, whatever its status."""
    cursor = 0
    while True:
        cursor, rows = store.scan(cursor, 2_000)
        yield from rows
        if not cursor:
            return
