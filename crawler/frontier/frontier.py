"""A job's links from first sight to the end of their fetch."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crawler.frontier.dispatcher import Dispatcher
from crawler.frontier.duplicates import original_of
from crawler.frontier.links import LinkRanker, Result
from crawler.frontier.options import FrontierOptions
from crawler.frontier.queue import Queue
from crawler.frontier.scope import Scope
from crawler.frontier.traps import Traps
from crawler.politeness.health import Health
from crawler.politeness.hosts import Hosts
from crawler.storage.base import LeaseResult, Store
from crawler.storage.records import URGENT, Fetch, Flag, LinkRow, Outcome, Part, Status
from models.page.shingles import Shingles
from models.page.urls import url_key
from models.value.policy import Policy


class Frontier:
    """Every link that `dispatcher.lease` gives ends in `complete`, `redirect` or `put_back`."""

    def __init__(
        self, store: Store, policy: Policy, options: FrontierOptions, scope: Scope, hosts: Hosts
    ) -> None:
        if not policy.patient or not (options.budget or options.target):
            options = replace(options, patience=0.0)  # waiting would save nothing
        self.hosts = hosts
        self.health = Health(hosts.politeness.backoff)
        self.scope = scope
        self.queue = Queue(store, policy, options)
        self.dispatcher = Dispatcher(store, self.queue, hosts, scope, options, self._reason_to_park)
        self._store = store
        self._options = options
        self._retry_interval = hosts.politeness.max_pause
        self._retry_at = hosts.clock() + self._retry_interval
        self._traps = Traps(options.trap_limit, json.loads(store.load("traps") or "[]"))
        self._intake = LinkRanker(store, policy, scope, self._traps)

    def open(self) -> None:
        """Take up what earlier runs left. What they set aside gets another look."""
        store = self._store
        is_first = store.heartbeat()  # a worker that joins others begins no new run
        limits = self._options.site_max, self._options.trap_limit
        signature = f"{self.scope.signature()} {limits}".encode()
        if store.load("scope") != signature:
            store.revive(Status.OUT_OF_SCOPE)
            store.revive(Status.TRAPPED)
            store.save({"scope": signature})
        if is_first:
            store.revive(Status.REFUSED)
            store.revive(Status.UNREACHABLE)
        self.queue.fill()

    def add(self, rows: Sequence[LinkRow]) -> int:
        """Add links that stand on no page, and count them. A known one only takes on new flags."""
        known = self._store.lookup([row.key for row in rows])
        changed = []
        for row in rows:
            old = known.get(row.key)
            if old and (old.status in (Status.LEASED, Status.DONE) or not row.flags & ~old.flags):
                continue
            new = (
                row._replace(flags=row.flags | old.flags, link_features=old.link_features)
                if old
                else row
            )
            changed.append(new._replace(priority=URGENT) if new.urgent else new)
        self._store.add(changed)
        self._store.rescore(self.queue.offer(changed, rescore=True))
        return len(changed)

    def screen(self, row: LinkRow, result: Result) -> None:
        """Mark a judged page as a duplicate or as stale, if it is."""
        assert result.page is not None
        shingles = Shingles(result.page.text)
        if result.outcome is Outcome.PAGE and (
            original := original_of(result.page, shingles, result.relevant, self._store)
        ):
            result.outcome, result.detail = Outcome.DUPLICATE, original
        name = result.page.title if result.found else ""
        result.stale = self._traps.is_stale(row.url, shingles, name)

    def complete(
        self, row: LinkRow, result: Result, *, status: Status = Status.DONE, pause: float = 0.0
    ) -> bool:
        """Commit a fetch with its verdict, links and lesson. False if the lease had been lost."""
        links, transition = self._intake.rows(row, self.queue.features_of([row]), result)
        parts = {**result.parts, Part.TRANSITION: transition}
        row = row._replace(status=status.value)
        if status is Status.DONE:
            row = row._replace(link_features=b"", reward=result.earned)
        if not self._end(LeaseResult(row, True, pause, entry_of(row, result), parts, links)):
            return False
        if result.page:
            self._note_for_traps(row, result)
        return True

    def redirect(
        self, row: LinkRow, url: str, result: Result, *, sent: bool, status: Status
    ) -> None:
        """Let the target of a redirect take the link's place."""
        key = url_key(url)
        known = self._store.lookup([key]).get(key, row._replace(flags=0))
        flags = row.flags & ~Flag.SEEN_BEFORE.value | known.flags
        target = row._replace(key=key, url=url, priority=URGENT, hops=row.hops + 1, tries=0)
        target = target._replace(flags=flags & ~Flag.GUESSED_SCHEME.value)
        if key == row.key:  # a site may redirect just to add a session id
            self._end(LeaseResult(target, sent))
            return
        left = row._replace(status=status.value, link_features=b"")
        self._end(LeaseResult(left, sent, fetch=entry_of(row, result), links=[target]))

    def put_back(self, row: LinkRow, *, sent: bool, pause: float = 0.0) -> None:
        """Let a link wait again, after its host's delay."""
        self._end(LeaseResult(row._replace(priority=URGENT) if row.urgent else row, sent, pause))

    def refuse(
        self, row: LinkRow, result: Result, *, sent: bool = False, pause: float = 0.0
    ) -> None:
        """Set a link aside for a later look, and learn nothing from it."""
        status = Status.UNREACHABLE if self.health.is_given_up(row.url) else Status.REFUSED
        parked = row._replace(status=status.value)
        self._end(LeaseResult(parked, sent, pause, entry_of(row, result)), contacted=sent)

    def served(self, row: LinkRow) -> None:
        """The link's server has answered, so retries that waited for that may go."""
        self.hosts.answered(row.host)
        if deferred := self.health.served(row.url):
            self._store.add(deferred)
            self.queue.offer(deferred, rescore=True)

    def retry_hosts(self) -> None:
        """Call this now and then: an outage of minutes should not cost a long crawl a host."""
        if self.hosts.clock() >= self._retry_at:
            self._retry_interval *= 2
            self._retry_at = self.hosts.clock() + self._retry_interval
            if self.health.forgive() or self.dispatcher.parked[Status.UNREACHABLE]:
                self.queue.revive(Status.UNREACHABLE)

    def _note_for_traps(self, row: LinkRow, result: Result) -> None:
        duplicate = result.outcome is Outcome.DUPLICATE
        if changed := self._traps.note(row, stale=result.stale, duplicate=duplicate):
            self._store.save({"traps": json.dumps(self._traps.closed()).encode()})
        for group in changed:
            if not self._traps.is_closed(group):
                self.queue.revive(Status.TRAPPED, group)

    def _end(self, ending: LeaseResult, *, contacted: bool = True) -> bool:
        pause = self.hosts.end(ending.row.host, contacted=contacted, at_least=ending.pause)
        parts = dict(ending.parts)
        if self._store.shared:
            best_first = sorted(ending.links, key=lambda link: -link.priority)
            keys = [link.key for link in best_first if link.status == Status.WAITING]
            parts[Part.CHANGED_LINKS] = np.array(keys, "<i8").tobytes()
        if committed := self._store.end(ending._replace(pause=pause, parts=parts)):
            self.queue.offer([ending.row, *ending.links])
        return committed

    def _reason_to_park(self, row: LinkRow) -> Status | None:
        if not self.scope.admits(row.url, row.depth):
            return Status.OUT_OF_SCOPE
        if self.health.is_given_up(row.url) or self.hosts.is_away(row.host):
            return Status.UNREACHABLE
        if not row.urgent and self._traps.holds(row):
            return Status.TRAPPED
        return None


def entry_of(row: LinkRow, result: Result) -> Fetch:
    return Fetch(
        url=row.url,
        outcome=result.outcome.value,
        detail=result.detail,
        title=result.page.title[:300] if result.page else "",
        score=result.score,
        found=result.found,
        depth=row.depth,
        referrer=row.referrer,
        priority=row.priority,
        fetched_at=result.fetched_at,
    )
