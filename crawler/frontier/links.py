"""From a fetched page to the rows of its links, by way of the policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from crawler.frontier.scope import Scope
from crawler.frontier.traps import Traps
from crawler.storage.base import Store
from crawler.storage.records import URGENT, Flag, LinkRow, Outcome, Part, Status
from models.page import Link, Page
from models.page.urls import url_key
from models.value.policy import LinkFeatures, Policy, Visit

_TAKEN = (Status.LEASED, Status.DONE)


@dataclass
class Result:
    """What came of a request."""

    outcome: Outcome
    detail: str = ""
    page: Page | None = None
    score: float = 0.0
    relevant: bool = False
    links: Sequence[Link] = ()
    """Those to follow."""
    sitemaps: frozenset[str] = frozenset()
    """Those of the links that are sitemaps."""
    requests: Mapping[str, str] = field(default_factory=dict)
    """By URL, the `LinkRow.request` of links that a callback asked for."""
    stale: bool = False
    noindex: bool = False
    fetched_at: str = ""
    parts: dict[Part, bytes] = field(default_factory=dict)
    reward: float | None = None
    """Set only to replace the score as the reward."""

    @property
    def found(self) -> bool:
        return self.relevant and self.outcome is Outcome.PAGE

    @property
    def earned(self) -> float:
        if self.outcome is not Outcome.PAGE:
            return 0.0
        return self.score if self.reward is None else self.reward


class LinkRanker:
    def __init__(self, store: Store, policy: Policy, scope: Scope, traps: Traps) -> None:
        self._store = store
        self._policy = policy
        self._scope = scope
        self._traps = traps
        self._no_evidence = bytes(policy.dtype.itemsize)

    def rows(
        self, parent: LinkRow, link_features: LinkFeatures, result: Result
    ) -> tuple[list[LinkRow], bytes]:
        """The links to store, new or changed, and the lesson of the fetch."""
        depth = parent.depth + 1
        distinct: dict[int, Link] = {}
        for link in result.links:
            distinct.setdefault(url_key(link.url), link)
        distinct.pop(parent.key, None)
        known = self._store.lookup(list(distinct))
        inside = {
            key: link for key, link in distinct.items() if self._scope.admits(link.url, depth)
        }
        rows = [
            _new_row(key, link.url, parent, result)._replace(status=Status.OUT_OF_SCOPE.value)
            for key, link in distinct.items()
            if key not in inside and key not in known
        ]
        visit = self._visit(parent, link_features, result, inside, known)
        updated, values, transition = self._policy.rank(visit)
        records, size = updated.tobytes(), updated.dtype.itemsize
        open_keys = visit.link_keys[~visit.is_fetched].tolist()
        for index, (key, value) in enumerate(zip(open_keys, values.tolist(), strict=True)):
            record = records[index * size : (index + 1) * size]
            row = known.get(key) or _new_row(key, inside[key].url, parent, result)
            if result.requests and not row.request:
                row = row._replace(request=result.requests.get(inside[key].url, ""))
            rows.append(self._updated(row, parent, result, value, record))
        return rows, transition

    def _visit(
        self,
        parent: LinkRow,
        link_features: LinkFeatures,
        result: Result,
        links: dict[int, Link],
        known: dict[int, LinkRow],
    ) -> Visit:
        rows = [known.get(key) for key in links]
        fetched = [row is not None and row.status in _TAKEN for row in rows]
        records = [
            row.link_features if row and not taken else b""
            for row, taken in zip(rows, fetched, strict=True)
        ]
        is_fetched = np.array(fetched, np.bool_)
        return Visit(
            url=parent.url,
            key=parent.key,
            depth=parent.depth,
            link_features=link_features,
            page=result.page,
            score=result.score,
            reward=result.earned,
            links=list(links.values()),
            link_keys=np.array(list(links), np.int64),
            outlink_features=np.frombuffer(
                bytearray().join([record or self._no_evidence for record in records]),
                self._policy.dtype,
            ),
            is_new=np.array([not record for record in records], np.bool_) & ~is_fetched,
            is_fetched=is_fetched,
            link_rewards=np.array([row and row.reward for row in rows], np.float32),
        )

    def _updated(
        self, row: LinkRow, parent: LinkRow, result: Result, value: float, link_features: bytes
    ) -> LinkRow:
        group, status = row.trap_group, row.status
        if not group or not result.stale:
            group = self._traps.group(row.url, on_stale_page=result.stale)
        if status == Status.OUT_OF_SCOPE or (status == Status.TRAPPED and group != row.trap_group):
            status = Status.WAITING.value
        depth, referrer = row.depth, row.referrer
        if parent.depth + 1 < depth:
            depth, referrer = parent.depth + 1, parent.url
        priority = URGENT if row.urgent else value
        return LinkRow(
            row.key, row.url, depth, referrer, priority, link_features, status, group, *row[8:]
        )


def _new_row(key: int, url: str, parent: LinkRow, result: Result) -> LinkRow:
    flags = Flag.SITEMAP.value if url in result.sitemaps else 0
    request = result.requests.get(url, "")
    return LinkRow(key, url, parent.depth + 1, parent.url, flags=flags, request=request)
