"""Turns a fetched page's links into ranked rows, by way of the policy."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.frontier.traps import Traps
from crawler.storage.base import Store
from crawler.storage.records import URGENT, Flag, LinkRow, Status
from models.errors import FocusError
from models.page import Link
from models.page.urls import url_key
from models.value.policy import LinkFeatures, Policy, Visit

_TAKEN = (Status.LEASED, Status.DONE)


def features_of(rows: Sequence[LinkRow], policy: Policy) -> LinkFeatures:
    """Return the rows' stored link features, or blank ones for those that stand on no page."""
    unseen = [row.url for row in rows if not row.link_features]
    blanks = iter(policy.encode(policy.blank(unseen)) if unseen else ())
    return _decode([row.link_features or next(blanks) for row in rows], policy)


def _decode(records: Sequence[bytes], policy: Policy) -> LinkFeatures:
    """Decode link records. A damaged one gives zeros: its link is still worth fetching."""
    with suppress(FocusError, ValueError, TypeError):
        if len(features := policy.decode(records)) == len(records):
            return features
    if len(records) == 1:
        return policy.decode([b""])
    return np.concatenate([_decode([record], policy) for record in records])


class LinkRanker:
    """Shows each fetch to the policy, and returns the rows to store for its links."""

    def __init__(self, store: Store, policy: Policy, scope: Scope, traps: Traps) -> None:
        self._store = store
        self._policy = policy
        self._scope = scope
        self._traps = traps

    def visit(self, parent: LinkRow, result: Result) -> Visit:
        """Return the fetch as the policy sees it."""
        return self._visit(parent, result, *self._look_up(parent, result)[:2])

    def rank(self, parent: LinkRow, result: Result) -> tuple[list[LinkRow], bytes]:
        """Return the new and changed link rows, and the fetch's transition."""
        links, known, rows = self._look_up(parent, result)
        visit = self._visit(parent, result, links, known)
        features, values, transition = self._policy.rank(visit)
        keys = visit.link_keys[~visit.is_fetched].tolist()
        records = self._policy.encode(features)
        for key, value, record in zip(keys, values.tolist(), records, strict=True):
            row = known.get(key) or _new_row(key, links[key].url, parent, result)
            if result.requests and not row.request:
                row = row._replace(request=result.requests.get(links[key].url, ""))
            rows.append(self._updated(row, parent, result.stale, value, record))
        return rows, transition

    def _look_up(
        self, parent: LinkRow, result: Result
    ) -> tuple[dict[int, Link], dict[int, LinkRow], list[LinkRow]]:
        """Return the links in scope, the stored rows, and rows for new links out of scope."""
        distinct: dict[int, Link] = {}
        for link in result.links:
            distinct.setdefault(url_key(link.url), link)
        distinct.pop(parent.key, None)
        known = self._store.lookup(list(distinct))
        admits, depth = self._scope.admits, parent.depth + 1
        inside = {
            key: link
            for key, link in distinct.items()
            if admits(link.url, depth, is_sitemap=link.url in result.sitemaps)
        }
        outside = [
            _new_row(key, link.url, parent, result)._replace(status=Status.OUT_OF_SCOPE.value)
            for key, link in distinct.items()
            if key not in inside and key not in known
        ]
        return inside, known, outside

    def _visit(
        self, parent: LinkRow, result: Result, links: dict[int, Link], known: dict[int, LinkRow]
    ) -> Visit:
        rows = [known.get(key) for key in links]
        is_fetched = np.array([row is not None and row.status in _TAKEN for row in rows], np.bool_)
        records = [row.link_features if row and row.status not in _TAKEN else b"" for row in rows]
        return Visit(
            url=parent.url,
            key=parent.key,
            depth=parent.depth,
            link_features=features_of([parent], self._policy),
            page=result.page,
            score=result.score,
            reward=result.reward,
            links=list(links.values()),
            link_keys=np.array(list(links), np.int64),
            outlink_features=_decode(records, self._policy),
            is_new=np.array([not record for record in records], np.bool_) & ~is_fetched,
            is_fetched=is_fetched,
            link_rewards=np.array([row and row.reward for row in rows], np.float32),
        )

    def _updated(
        self, row: LinkRow, parent: LinkRow, is_stale: bool, value: float, record: bytes
    ) -> LinkRow:
        group, status = row.trap_group, row.status
        if not group or not is_stale:
            group = self._traps.group(row.url, on_stale_page=is_stale)
        if status == Status.OUT_OF_SCOPE or (status == Status.TRAPPED and group != row.trap_group):
            status = Status.WAITING.value
        depth, referrer = row.depth, row.referrer
        if parent.depth + 1 < depth:
            depth, referrer = parent.depth + 1, parent.url
        priority = URGENT if row.urgent else value
        return row._replace(
            depth=depth,
            referrer=referrer,
            priority=priority,
            link_features=record,
            status=status,
            trap_group=group,
        )


def _new_row(key: int, url: str, parent: LinkRow, result: Result) -> LinkRow:
    flags = Flag.SITEMAP.value if url in result.sitemaps else 0
    request = result.requests.get(url, "")
    return LinkRow(key, url, parent.depth + 1, parent.url, flags=flags, request=request)
