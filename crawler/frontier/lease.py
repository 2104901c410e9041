"""A link that is being fetched, and what has come of it so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

from crawler.storage.records import Fetch, LinkRow, Outcome, Part
from models.page import Link, Page
from models.page.shingles import Fingerprint
from models.topic import TopicVerdict
from models.verdict import Verdict


@dataclass(frozen=True)
class Result:
    """What came of a request. Each stage of the crawl returns a changed copy."""

    outcome: Outcome
    detail: str = ""
    """As `Fetch.detail`."""
    page: Page | None = None
    verdict: Verdict = field(default_factory=lambda: Verdict(relevant=False, score=0.0))
    links: Sequence[Link] = ()
    """The links to follow."""
    sitemaps: frozenset[str] = frozenset()
    """The URLs among `links` that are sitemaps."""
    requests: Mapping[str, str] = field(default_factory=dict)
    """By URL, the `LinkRow.request` of the links that a callback asked for."""
    stale: bool = False
    """Whether the page says next to nothing that its host has not said before."""
    noindex: bool = False
    fetched_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat("T", "seconds"))
    parts: Mapping[Part, bytes] = field(default_factory=dict)
    custom_reward: float | None = None
    """What FOCUS_REWARD returned, which then replaces the score as the reward."""
    fingerprint: Fingerprint | None = None
    stored_page: bytes | None = None
    """`page.to_bytes()`. This, `fingerprint` and `topic` may come from another process."""
    topic: TopicVerdict | None = None

    @property
    def found(self) -> bool:
        """Whether the page counts as a result."""
        return self.verdict.relevant and self.outcome is Outcome.PAGE

    @property
    def reward(self) -> float:
        """What the policy learns that the fetch was worth."""
        if self.outcome is not Outcome.PAGE:
            return 0.0
        if self.custom_reward is not None:
            return self.custom_reward
        return self.verdict.score if self.verdict.reward is None else self.verdict.reward

    def is_exported(self, keep_all: bool) -> bool:
        """Return whether the page goes to the feeds. `keep_all` is FOCUS_KEEP_ALL."""
        return self.found or (keep_all and self.outcome is not Outcome.NOINDEX)

    def with_part(self, name: Part, data: bytes) -> Self:
        """Return a copy that also stores `data` with its journal entry."""
        return replace(self, parts={**self.parts, name: data})

    def journal_entry(self, row: LinkRow) -> Fetch:
        """Return the journal's record of this result for the link `row`."""
        title = self.page.title[:300] if self.page else ""
        result = self.outcome.value, self.detail, title, self.verdict.score, self.found
        return Fetch(row.url, *result, row.depth, row.referrer, row.priority, self.fetched_at)


@dataclass(eq=False)
class Lease:
    """A link between `Dispatcher.lease` and `Frontier.end`."""

    row: LinkRow
    number: int = 0
    """Its place among the leases of this process."""
    result: Result = field(default_factory=lambda: Result(Outcome.ERROR))
    sent: bool = False
    """Whether the request has reached the downloader, and so counts against the budget."""
    has_response: bool = False
    is_over: bool = False
