"""A job's links, from first sight to the end of their fetch."""

from collections.abc import Sequence

import numpy as np

from crawler.frontier.dispatcher import Dispatcher
from crawler.frontier.duplicates import original_of
from crawler.frontier.hosts import Hosts
from crawler.frontier.links import LinkRanker
from crawler.frontier.monotony import Monotony
from crawler.frontier.outages import Outages
from crawler.frontier.queue import Queue
from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.frontier.sessions import SessionIds
from crawler.frontier.traps import Traps
from crawler.options import Options
from crawler.storage.base import LeaseResult, Store, load_json, to_json
from crawler.storage.records import URGENT, Fetch, Flag, LinkRow, Outcome, Part, Status
from crawler.storage.requests import first_key
from models.page.shingles import fingerprint_of
from models.page.urls import url_key
from models.value.policy import Policy

_RUNNING = "running"
_RECALLED_FETCHES = 500
_SUSPICIOUS_CRASHES = 2
_FOR_THE_NEXT_RUN = (Status.REFUSED, Status.UNREACHABLE, Status.BLOCKED, Status.CRASHED)
_REDIRECTED_FLAGS = (Flag.SEED | Flag.SITEMAP | Flag.URGENT).value


class Frontier:
    """Holds the waiting links. Each link that `dispatcher.lease` gives out ends in `end`."""

    def __init__(
        self, store: Store, policy: Policy, options: Options, scope: Scope, hosts: Hosts
    ) -> None:
        self.hosts = hosts
        self.scope = scope
        self.queue = Queue(store, policy, options)
        self.dispatcher = Dispatcher(store, self.queue, hosts, scope, options, self._reason_to_park)
        self.outages = Outages(store, self.queue, hosts)
        if policy.patient and options["FOCUS_BUDGET"]:  # or else waiting would save nothing
            self.dispatcher.patience = options["FOCUS_PATIENCE"]
        self._store = store
        self._sessions = SessionIds(store)
        self._tries_suspects = False
        self._awaited: dict[int, list[LinkRow]] = {}
        self._options = options
        self._retry_interval = hosts.politeness.max_pause
        self._retry_at = hosts.clock() + self._retry_interval
        self._traps = Traps(options["FOCUS_TRAP_LIMIT"], load_json(store, "traps", []))
        self._monotony = Monotony(options["FOCUS_TRAP_LIMIT"] if policy.patient else 0)
        self.ranker = LinkRanker(store, policy, scope, self._traps)

    def open(self) -> None:
        """Load the links that earlier runs left, and revive those that they set aside."""
        store = self._store
        is_first = store.heartbeat()  # a worker that joins others begins no new run
        limits = self._options["FOCUS_SITE_MAX"], self._options["FOCUS_TRAP_LIMIT"]
        signature = f"{self.scope.signature()} {limits}".encode()
        if store.load("scope") != signature:
            store.revive(Status.OUT_OF_SCOPE)
            store.revive(Status.TRAPPED)
            store.save({"scope": signature})
        was_killed = is_first and bool(store.load(_RUNNING))
        self.outages.recall(self._latest_fetches(), was_killed=was_killed)
        store.save({_RUNNING: b"1"})
        if is_first:
            for status in _FOR_THE_NEXT_RUN:
                store.revive(status)
        self.queue.fill()

    def close(self) -> None:
        """Note that the run has ended in good order."""
        self.outages.keep_unsettled()
        self._store.save({_RUNNING: b""})

    def add(self, rows: Sequence[LinkRow]) -> int:
        """Add links that stand on no page, and count them. A known link only gains flags."""
        known = self._store.lookup([row.key for row in rows])
        changed = []
        for row in rows:
            old = known.get(row.key)
            if old and (old.status in (Status.LEASED, Status.DONE) or not row.flags & ~old.flags):
                continue
            new = old._replace(flags=row.flags | old.flags) if old else row
            new = row._replace(flags=new.flags, link_features=new.link_features)
            changed.append(new._replace(priority=URGENT) if new.urgent else new)
        self._store.add(changed)
        self._store.rescore(self.queue.offer_some(changed))
        return len(changed)

    def fetch_again(self, key: int, flags: Flag) -> None:
        """Let a link that is done wait again, with these flags, and go first."""
        if (row := self._store.lookup([key]).get(key)) and row.status == Status.DONE:
            self._put(row.again(flags))

    def await_remaking(self, row: LinkRow) -> None:
        """Note a link that is set aside until the spider yields its request once more."""
        self._awaited.setdefault(first_key(row), []).append(row)

    def remade(self, key: int) -> None:
        """Let the links wait again whose request the spider has just yielded."""
        for row in self._awaited.pop(key, ()):
            self._put(row._replace(status=Status.WAITING.value))

    def add_links(self, parent: LinkRow, result: Result) -> None:
        """Rank and store some links of a page ahead of its commit."""
        rows, _ = self.ranker.rank(parent, result)
        self._store.add(rows)
        self.queue.offer(rows)

    def mark_copy(self, result: Result, is_relevant: bool) -> None:
        """Index a judged page, and make it a duplicate if the job has it under another URL."""
        assert result.page is not None
        result.fingerprint = result.fingerprint or fingerprint_of(result.page.text)
        if result.outcome is Outcome.PAGE and (
            original := original_of(
                result.page, result.fingerprint.sketch, is_relevant, self._store
            )
        ):
            result.outcome, result.detail = Outcome.DUPLICATE, original

    def mark_stale(self, result: Result, is_relevant: bool) -> None:
        """Note whether a page that has passed `mark_copy` says anything new for its host."""
        assert result.page and result.fingerprint
        name = result.page.title if is_relevant and result.outcome is Outcome.PAGE else ""
        result.stale = self._traps.is_stale(result.page.url, result.fingerprint.phrases, name)

    def end(
        self,
        row: LinkRow,
        result: Result | None,
        status: Status = Status.DONE,
        *,
        sent: bool = True,
        pause: float = 0.0,
    ) -> bool:
        """End a lease, and commit all that came of it in one transaction.

        Args:
            row: The leased link.
            result: What the journal records, or None if the link only waits again.
            status: The link's new status.
            sent: Whether the request counts against the budget.
            pause: The least number of seconds before the host is asked again.

        Returns:
            False, with nothing stored, if another worker had taken the lease over.
        """
        is_refused = result is not None and result.outcome is Outcome.REFUSED
        pause = self.hosts.end(row.host, contacted=sent or not is_refused, at_least=pause)
        ending = self._lease_result(row, result, status)._replace(sent=sent, pause=pause)
        if self._store.shared:
            best_first = sorted(ending.links, key=lambda link: -link.priority)
            keys = np.array([link.key for link in best_first if link.status == Status.WAITING])
            changed = {Part.CHANGED_LINKS: keys.astype("<i8").tobytes()}
            ending = ending._replace(parts={**ending.parts, **changed})
        if not self._store.end(ending):
            return False
        self.queue.offer([ending.row, *ending.links])
        if result and result.page:
            self.queue.priority_queue.note_fetch(row.host)
            self._note_for_traps(row, result)
        self._monotony.note(row, result, ending.links if result and result.page else ())
        self._make_detour()
        return True

    def retry_hosts(self) -> None:
        """Give the hosts that were given up another try, at growing intervals."""
        if self.hosts.clock() >= self._retry_at:
            self._retry_interval *= 2
            self._retry_at = self.hosts.clock() + self._retry_interval
            if self.outages.give_another_chance() or self.dispatcher.parked[Status.UNREACHABLE]:
                self.queue.revive(Status.UNREACHABLE)

    def has_more_to_try(self) -> bool:
        """Return whether the crawl goes on although no link waits."""
        if self._store.revive(Status.DEFERRED):
            self._tries_suspects = True
            self.queue.fill()
            return True
        return self.outages.check_before_ending()

    def may_crash(self, row: LinkRow) -> bool:
        """Return whether the link may be what crashes the crawl."""
        return self._options["FOCUS_CRASH_LIMIT"] > 0 and row.crashes >= _SUSPICIOUS_CRASHES

    def _stored(self, key: int) -> LinkRow:
        return self._store.lookup([key])[key]

    def _put(self, row: LinkRow) -> None:
        self._store.add([row])
        self.queue.offer([row])

    def _latest_fetches(self) -> list[Fetch]:
        """Return the last fetches that could be repeated: done, in scope, and no POST."""
        journal = self._store.journal(max(self._store.progress().fetched - _RECALLED_FETCHES, 0))
        fetches = [fetch for fetch, _ in journal if self.scope.admits(fetch.url)]
        links = self._store.lookup([url_key(fetch.url) for fetch in fetches])
        done = {key for key, link in links.items() if link.status == Status.DONE}
        return [fetch for fetch in fetches if url_key(fetch.url) in done]

    def _note_for_traps(self, row: LinkRow, result: Result) -> None:
        duplicate = result.outcome is Outcome.DUPLICATE
        if changed := self._traps.note(row, stale=result.stale, duplicate=duplicate):
            self._store.save({"traps": to_json(self._traps.closed())})
        for group in changed:
            if not self._traps.is_closed(group):
                self.queue.revive(Status.TRAPPED, group)

    def _make_detour(self) -> None:
        """Let a link go first that may lead out of made-up text, if that is due."""
        monotony = self._monotony
        if monotony.detour and self._stored(monotony.detour.key).status > Status.LEASED:
            monotony.detour = None  # it was parked, or another worker has fetched it
        for key in monotony.exits():
            link = self._stored(key)
            if link.status == Status.WAITING and not self._reason_to_park(link):
                monotony.detour = link
                break
        self.dispatcher.detour = monotony.detour

    def _lease_result(self, row: LinkRow, result: Result | None, status: Status) -> LeaseResult:
        stored = row._replace(status=status.value)
        if result is None:
            return LeaseResult(stored._replace(priority=URGENT) if row.urgent else stored)
        entry = result.journal_entry(row)
        if result.outcome is Outcome.REFUSED:
            return LeaseResult(stored, fetch=entry)
        if row.flags & Flag.SEEN_BEFORE and result.has_departed:
            stored = stored._replace(flags=row.flags | Flag.DEPARTED.value)
        elif result.page:
            stored = stored._replace(flags=row.flags & ~Flag.DEPARTED.value)
        if result.outcome is Outcome.REDIRECT:
            target = self._redirect_target(row, result.detail)
            if target.key == row.key:  # a site may redirect just to add a session id
                return LeaseResult(target)
            if status is Status.DONE:
                stored = stored._replace(link_features=b"")
            return LeaseResult(stored, fetch=entry, parts=result.parts, links=[target])
        links, transition = self.ranker.rank(row, result)
        if status is Status.DONE:
            stored = stored._replace(link_features=b"", reward=result.reward)
        if result.page:
            links += self._sessions.aliases(row, result)
        parts = {**result.parts, Part.TRANSITION: transition}
        return LeaseResult(stored, fetch=entry, parts=parts, links=links)

    def _redirect_target(self, row: LinkRow, url: str) -> LinkRow:
        """Return the row by which `url` takes the place of `row`, features and all."""
        key = url_key(url)
        known = self._store.lookup([key]).get(key, row._replace(flags=0))
        flags = (
            row.flags & _REDIRECTED_FLAGS
            | known.flags & ~(Flag.GUESSED_SCHEME | Flag.REVISIT).value
        )
        has_redirected = known.status in (Status.DONE, Status.BLOCKED) and known.reward is None
        if has_redirected and known.hops < row.hops and not row.flags & Flag.REVISIT:
            flags |= Flag.REVISIT.value  # back from a page that sets a cookie
        target = row._replace(key=key, url=url, priority=URGENT, status=Status.WAITING.value)
        return target._replace(flags=flags, hops=row.hops + 1, tries=0)

    def _reason_to_park(self, row: LinkRow) -> Status | None:
        if row.flags & Flag.PROBE:  # left over from a run that was killed
            return Status.DONE
        if 0 < self._options["FOCUS_CRASH_LIMIT"] <= row.crashes:
            return Status.CRASHED
        if self.may_crash(row) and not self._tries_suspects:
            return Status.DEFERRED
        if not self.scope.admits(row.url, row.depth, is_sitemap=bool(row.flags & Flag.SITEMAP)):
            return Status.OUT_OF_SCOPE
        if self.outages.is_set_aside(row):
            return Status.UNREACHABLE
        if (not row.urgent and self._traps.holds(row)) or self._sessions.is_fetched(row):
            return Status.TRAPPED
        return None
