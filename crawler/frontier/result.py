"""What came of a request, on its way from the parser to the commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from crawler.storage.records import GONE_CAUSES, Fetch, LinkRow, Outcome, Part
from models.page import Link, Page
from models.page.shingles import Fingerprint
from models.topic import TopicVerdict
from models.verdict import Verdict


@dataclass
class Result:
    """One request's result. It is made once, filled in by the steps that follow, and committed."""

    outcome: Outcome
    detail: str = ""
    """As `Fetch.detail`."""
    page: Page | None = None
    links: Sequence[Link] = ()
    """The links to follow."""
    sitemaps: frozenset[str] = frozenset()
    """The URLs among `links` that are sitemaps."""
    requests: Mapping[str, str] = field(default_factory=dict)
    """By URL, the `LinkRow.request` of the links that a callback asked for."""
    noindex: bool = False
    seen_before: bool = False
    """Whether the page was exported before, and is visited for its links alone."""
    was_other_result: bool = False
    """Whether an earlier job exported another version of the page."""
    fetched_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat("T", "seconds"))
    parts: dict[Part, bytes] = field(default_factory=dict)

    # A parser process computes these ahead, since it has the time.
    fingerprint: Fingerprint | None = None
    topic: TopicVerdict | None = None

    # Set by screening, and by `settle`.
    stale: bool = False
    """Whether the page says next to nothing that its host has not said before."""
    score: float = 0.0
    found: bool = False
    """Whether the page counts as a result."""
    reward: float = 0.0
    """What the policy learns that the fetch was worth."""

    def settle(self, verdict: Verdict, reward: float | None = None) -> None:
        """Record a screened page's final verdict. `reward` is the user's own, if there is one."""
        self.score = verdict.score
        if self.outcome is not Outcome.DUPLICATE:
            self.detail = verdict.reason
        if self.outcome is Outcome.PAGE:
            self.found = verdict.relevant
            usual = verdict.score if verdict.reward is None else verdict.reward
            self.reward = usual if reward is None else reward

    @property
    def has_departed(self) -> bool:
        """Whether the URL has no page to export: it redirects, is missing or says noindex."""
        return self.outcome in (Outcome.REDIRECT, Outcome.NOINDEX) or self.detail in GONE_CAUSES

    def is_exported(self, keep_all: bool) -> bool:
        """Return whether the settled page goes to the feeds. `keep_all` is FOCUS_KEEP_ALL."""
        return self.found or (keep_all and self.outcome is not Outcome.NOINDEX)

    def journal_entry(self, row: LinkRow) -> Fetch:
        """Return the journal's record of this result for the link `row`."""
        return Fetch(
            row.url,
            self.outcome.value,
            self.detail,
            title=self.page.title[:300] if self.page else "",
            score=self.score,
            found=self.found,
            depth=row.depth,
            referrer=row.referrer,
            priority=row.priority,
            fetched_at=self.fetched_at,
        )
