"""Keeps the `HostState` of each origin and of the network, and carries out what `advance` says."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cachetools import LRUCache

from crawler.frontier.blocks import leads_to_login, was_error_page
from crawler.frontier.domains import domain_of
from crawler.frontier.events import Answer, Event, Redirected, Served, Turn
from crawler.frontier.failed_links import defer
from crawler.frontier.health import advance
from crawler.frontier.host_state import Condition, HostState, Move, Rules
from crawler.frontier.hosts import Hosts
from crawler.frontier.queue import Queue
from crawler.frontier.withdrawal import withdraw_notice
from crawler.storage.base import Store, readable
from crawler.storage.records import Fetch, Flag, Lease, LinkRow, Outcome, Part, Status
from models.page import Page
from models.page.urls import host_of, origin_of, url_key

logger = logging.getLogger(__name__)

NETWORK = "the network"
"""The name of the network's state. A host's name is its origin, since each port may fail alone."""

_REMEMBERED = 20_000
_REMEMBERED_REDIRECTS = 1_000
_REREAD = 60  # pages of the last run
_LONGEST_WAIT = 1024  # times FOCUS_BACKOFF
_NETWORK_WAIT = 6  # times a host's
_NOTHING_NEW = (Outcome.ERROR, Outcome.DUPLICATE, Outcome.NOT_HTML, Outcome.PAGE)
_SET_ASIDE = (Status.BLOCKED, Status.UNREACHABLE, Status.REFUSED)


class Outages:
    """Tells each response to its host's state and the network's, and stores the links' fate."""

    def __init__(self, store: Store, queue: Queue, hosts: Hosts) -> None:
        self.recoveries = 0
        self.withdrawals = 0
        """How many results have turned out to be notices."""
        self.given_up: dict[str, str] = {}
        """By name, why a host that had served pages, or the network, is set aside."""
        self._store, self._queue, self._hosts = store, queue, hosts
        self._states = LRUCache[str, HostState](_REMEMBERED)
        self._resting: dict[str, HostState] = {}
        self._trials: set[str] = set()  # resting, but one link may go: the probes may be dead
        self._moves: list[Move] = []
        self._led_from = LRUCache[int, LinkRow](_REMEMBERED_REDIRECTS)
        politeness = hosts.politeness
        max_rest = min(politeness.max_pause, _LONGEST_WAIT * politeness.backoff)
        self._rules = Rules(politeness.backoff, max_rest, politeness.obeys_robots)
        self._network_rules = self._rules._replace(
            max_rest=_NETWORK_WAIT * max_rest, is_network=True
        )

    def state(self, name: str) -> HostState:
        """Return the state of an origin, or of `NETWORK`."""
        return self._resting.get(name) or self._states.get(name) or HostState()

    def note(self, url: str, event: Event) -> HostState:
        """Advance the URL's host and the network, and return the host's state.

        Call `move_links` once the request's own lease has ended.
        """
        network, origin = self.advance(NETWORK, event), origin_of(url)
        is_landing = isinstance(event, Served) and event.lease.row.hops and network.is_redirecting
        if isinstance(event, Served) and is_landing and not self.state(origin).probe_pages:
            event = event._replace(can_repeat=False)  # a captive portal is no host to wait for
        return self.advance(origin, event)

    def advance(self, name: str, event: Event) -> HostState:
        """Advance one state, and return it."""
        old, rules = self.state(name), self._network_rules if name == NETWORK else self._rules
        new, moves = advance(old, event, self._hosts.clock(), rules)
        self._moves += moves
        self._put(name, new)
        if new.is_down and not old.is_down:
            logger.warning("%s", _notice(name, new, self._hosts.clock()))
        elif new.condition is Condition.SET_ASIDE and new.probe_pages:
            cause = old.failures[-1].cause if old.failures else "it asks for a long pause"
            self.given_up.setdefault(name, cause)
        elif old.is_down and not new.is_down:
            self._recover(name, old)
        elif old.condition is Condition.SET_ASIDE and not new.was_set_aside:
            self._queue.revive(Status.UNREACHABLE)  # a response that was late
        return new

    def note_prefix_redirect(self, row: LinkRow, target: str) -> None:
        """Note a redirect that keeps the link's path. Behind a prefix, it may still be a block."""
        if not _path_of(target).startswith(_path_of(row.url)):
            self._led_from[url_key(target)] = row

    def keep_unsettled(self) -> None:
        """Keep the links whose redirects may have been a block's, as a run ends with links left."""
        for target in self._store.lookup(list(self._led_from)).values():
            state = self.state(origin_of(target.url))
            if target.status != Status.DONE and (state.is_down or state.was_set_aside):
                self._moves.append(Move(self._led_from[target.key], Status.BLOCKED))
        if self._store.progress().has_waiting:
            lasts = (state.last for name, state in self._states.items() if name != NETWORK)
            for row in [last.lease.row for last in lasts if isinstance(last, Redirected)]:
                if not row.flags & Flag.REVISIT:
                    self._moves += defer(row)
        self.move_links()

    def move_links(self) -> None:
        """Store what the events so far have made of links."""
        moves, self._moves = self._moves, []
        if not moves:
            return
        # A link shares the fate of the page that it has led to, but for that page's own retries.
        moves += [
            Move(self._led_from[move.row.key], move.status)
            for move in moves
            if move.row.key in self._led_from
            and not (move.status is Status.WAITING and move.row.tries)
        ]
        stored = self._store.lookup(list({move.row.key for move in moves}))
        changed: dict[int, LinkRow] = {}
        for move in moves:
            key = move.row.key
            if key in stored and (row := _moved(stored[key], move)):
                stored[key] = changed[key] = row
                self.withdrawals += move.withdraws and withdraw_notice(self._store, row.url)
        self._store.add(list(changed.values()))
        self._queue.offer(changed.values(), rescore=True)

    def recall(self, fetches: Iterable[Fetch], *, was_killed: bool) -> None:
        """Take probe pages from the last run's fetches.

        After a kill, the links that have given nothing new since their host last did get another
        try, since that may have been the start of an outage.
        """
        answers = self._latest_answers()
        landings: set[str] = set()
        latest: dict[str, Fetch] = {}
        unsettled: dict[str, list[str]] = {}
        for fetch in fetches:
            url, origin = fetch.url, origin_of(fetch.url)
            has_moved = fetch.outcome == Outcome.REDIRECT and not keeps_path(url, fetch.detail)
            if has_moved:
                landings.add(fetch.detail)
            is_page = fetch.outcome == Outcome.PAGE and not was_error_page(fetch)
            if is_page and (fetch.title or fetch.found):
                if url not in landings:
                    self._recall_page(fetch, answers.get(fetch.number) or Answer(fetch.title))
                    latest[origin], unsettled[origin] = fetch, []
            elif origin in latest and (has_moved or fetch.outcome in _NOTHING_NEW):
                is_repeated = fetch.detail == latest[origin].url and not latest[origin].found
                unsettled[origin] += [url, fetch.detail] if is_repeated and not has_moved else [url]
        if was_killed:
            rows = self._store.lookup([url_key(url) for urls in unsettled.values() for url in urls])
            self._moves += [Move(row, Status.BLOCKED) for row in rows.values()]
            self.move_links()

    def _latest_answers(self) -> dict[int, Answer]:
        """Return what the last few pages have said, by their numbers in the journal."""
        entries = self._store.journal(max(self._store.progress().fetched - _REREAD, 0), [Part.PAGE])
        pages = {f.number: readable(Page.from_bytes, parts.get(Part.PAGE)) for f, parts in entries}
        return {number: Answer.of(page, None) for number, page in pages.items() if page}

    def _recall_page(self, fetch: Fetch, answer: Answer) -> None:
        lease = Lease(LinkRow(url_key(fetch.url), fetch.url), 0)
        self.note(fetch.url, Served(lease, answer, can_repeat=True))
        for name in (origin_of(fetch.url), NETWORK):  # without texts, pages cannot be compared
            self._put(name, replace(self.state(name), last=None))

    @property
    def is_paused(self) -> bool:
        """Whether all links must wait for the network."""
        is_resting = NETWORK in self._resting and NETWORK not in self._trials
        return is_resting or NETWORK in self.given_up

    def is_set_aside(self, row: LinkRow) -> bool:
        """Return whether the link's host is not to be asked for now."""
        origin = origin_of(row.url)
        if self._hosts.is_away(row.host):
            self.advance(origin, Turn.ASKS_TOO_LONG_A_PAUSE)
        return self.state(origin).condition is Condition.SET_ASIDE

    def resting(self) -> dict[str, HostState]:
        """Return the states to send probes for. While the network is in doubt, hosts wait."""
        if NETWORK in self._resting:
            return {NETWORK: self._resting[NETWORK]}
        return dict(self._resting)

    def allow_trial(self, name: str) -> None:
        """Let one link go while a host or the network rests."""
        self._trials.add(name)
        self._put(name, self.state(name))

    def leased(self, row: LinkRow) -> None:
        """Note that a link goes out, which uses up a trial."""
        for name in self._trials & {NETWORK, origin_of(row.url)}:
            self._trials.remove(name)
            self._put(name, self.state(name))

    def give_another_chance(self) -> bool:
        """Let the hosts that are set aside be asked again. Return whether there are any."""
        names = [n for n, state in self._states.items() if state.condition is Condition.SET_ASIDE]
        for name in names:
            self.advance(name, Turn.ANOTHER_CHANCE)
        return bool(names)

    def check_before_ending(self) -> bool:
        """Follow up the failures that no later link has explained. Return whether work is left."""
        for name in [n for n, state in self._states.items() if state.failures and n != NETWORK]:
            self.advance(name, Turn.NO_LINKS_LEFT)
        self.move_links()
        return bool(self._resting) or self._store.progress().has_waiting

    def notices(self) -> Iterator[str]:
        """Yield a sentence for each outage or block that is being waited out."""
        now = self._hosts.clock()
        return (_notice(name, s, now) for name, s in self.resting().items() if s.is_down)

    def _put(self, name: str, state: HostState) -> None:
        self._states[name] = state
        if not state.was_set_aside:
            self.given_up.pop(name, None)
        if state.condition is Condition.RESTING:
            self._resting[name] = state
        elif self._resting.pop(name, None):
            self._trials.discard(name)
        else:
            return
        if name == NETWORK:
            return
        if name in self._resting and name not in self._trials:
            self._hosts.suspended[host_of(f"{name}/")] = state.is_down
        else:
            self._hosts.suspended.pop(host_of(f"{name}/"), None)

    def _recover(self, name: str, old: HostState) -> None:
        logger.warning("%s is back.", _shown(name))
        self.recoveries += 1
        if name != NETWORK:
            return
        # The hosts' failures were not their own.
        for origin in {origin_of(f.lease.row.url) for f in old.failures} | self._resting.keys():
            state = self.state(origin)
            rows = (failed.lease.row._replace(tries=0) for failed in state.failures)
            self._moves += [Move(row, Status.WAITING) for row in rows]
            self._put(
                origin,
                HostState(
                    probe_pages=state.probe_pages, refusals=state.refusals, credit=state.credit
                ),
            )
        self._queue.revive(Status.UNREACHABLE)


def redirect_event(lease: Lease, target: str) -> Redirected | None:
    """Return the event for a redirect, unless it leads to the same page."""
    return None if keeps_path(lease.row.url, target) else Redirected(lease, _place_of(target))


def keeps_path(url: str, target: str) -> bool:
    """Return whether a redirect leads to the same page, under another scheme, host or prefix."""
    old, new = _path_of(url), _path_of(target)
    if old:
        return old in new and not leads_to_login(url, _place_of(target))
    return not new and domain_of(host_of(url)) == domain_of(host_of(target))


def _path_of(url: str) -> str:
    return _place_of(url).split("/", 3)[3].rstrip("/")


def _place_of(url: str) -> str:
    return url.partition("?")[0]


def _moved(stored: LinkRow, move: Move) -> LinkRow | None:
    """Return a stored link as a move leaves it, or None if it has gone another way meanwhile."""
    if move.status is Status.BLOCKED and stored.status == Status.DONE:
        flags = move.row.flags | Flag.REVISIT.value
        return move.row._replace(status=move.status.value, flags=flags, reward=stored.reward)
    if move.status is Status.WAITING and stored.status in _SET_ASIDE:
        return stored._replace(status=move.status.value, tries=move.row.tries, reward=None)
    if move.status in (Status.UNREACHABLE, Status.DEFERRED) and stored.status == Status.BLOCKED:
        return stored._replace(status=move.status.value)
    if move.status is Status.DONE and stored.status == Status.BLOCKED:
        reward = stored.reward or 0.0
        return stored._replace(status=move.status.value, link_features=b"", reward=reward)
    return None


def _shown(name: str) -> str:
    return "The network" if name == NETWORK else host_of(f"{name}/")


def _notice(name: str, state: HostState, now: float) -> str:
    assert state.rest is not None
    cause = f" ({state.failures[-1].cause})" if state.failures else ""
    waiting = "The crawl is paused" if name == NETWORK else "Its links are kept"
    return (
        f"{_shown(name)} is down or blocks the crawl{cause}. "
        f"{waiting}; next try in {max(state.rest.probe_at - now, 0):.0f} s."
    )
