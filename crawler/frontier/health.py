"""A host's health, and the pure function that changes it.

    HEALTHY --a streak of failures--> RESTING --no probe works for too long--> SET_ASIDE
       ^---------a probe works-----------'                                        |
       '---------------------------another chance, much later---------------------'

It is a circuit breaker: resting is open, and a probe is half-open.

A failure may be the link's own: the web is full of dead and forbidden pages. So no failed link is
used up until its host has shown that it is well, by serving another page. After a streak of
failures the host rests, and gets a *probe*: a request for a page that it has served before. If the
first probe works, the links were at fault, and the next rest needs a streak twice as long. If only
a later one works, it was an outage or a block, and all links of the streak wait again. A host that
has served no page cannot be probed: its failures add up to a penalty that sets it aside.

The network as a whole has a state too, and is treated as one more host.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from crawler.frontier.blocks import LOGIN_URL
from crawler.frontier.events import Answer, Event, Failed, Probed, Redirected, Served, Symptom, Turn
from crawler.storage.records import Flag, LinkRow, Status
from models.page.urls import host_of

_SHORTEST_STREAK, _LONGEST_STREAK = 5, 160
_SUSPICIOUS_STREAK = 3
_REMEMBERED_FAILURES = 500
_PROBE_PAGES = 3
_MANY_HOSTS = 3
_FATAL_PENALTY = 6.0
_LONGEST_BACKOFF = 4  # for each unit of a failure's penalty
_GROWTH = 2 / 3  # of the time waited so far
_FORBIDDEN = 3  # links that were refused twice, in a folder that has never served a page
_OPEN = -1
_REMEMBERED_FOLDERS = 50
_UNANSWERED = (Symptom.ERROR, Symptom.ROBOTS)
_DENIALS = (Symptom.DENIED, Symptom.REDIRECT)
_USED_UP = (Symptom.MISSING, Symptom.NOTICE)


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
    """By top folder, how many links were refused twice, or `_OPEN` once it has served a page."""
    penalty: float = 0.0
    was_set_aside: bool = False

    @property
    def is_down(self) -> bool:
        """Whether a probe has failed, so that the failures are known not to be the links' own."""
        return bool(self.rest and self.rest.failed_probes)

    @property
    def is_failing(self) -> bool:
        """Whether link after link gets an error, so that retries had better wait."""
        return _count(self.failures, Symptom.ERROR) >= _SUSPICIOUS_STREAK

    @property
    def is_redirecting(self) -> bool:
        """Whether links have been sent to one place, which may be a login page."""
        return bool(_count(self.failures, Symptom.REDIRECT))

    def forbids(self, row: LinkRow) -> bool:
        """Return whether the link's folder has only ever refused, so that a retry is wasted."""
        return self.refusals.get(_folder_of(row), 0) >= _FORBIDDEN

    def backoff(self, penalty: float, unit: float) -> float:
        """Return the pause after a failure, which doubles with each error of the streak."""
        if self.condition is Condition.SET_ASIDE:
            return 0.0
        errors = sum(1 + f.lease.row.tries for f in self.failures if f.symptom in _UNANSWERED)
        return unit * min(2.0 ** min(errors - 1, 9), _LONGEST_BACKOFF * penalty)


class Move(NamedTuple):
    """A new status for a link whose lease has ended."""

    row: LinkRow
    status: Status


Step = tuple[HostState, list[Move]]


def advance(state: HostState, event: Event, now: float, rules: Rules) -> Step:
    """Return the host's state after `event`, and what becomes of the links that have failed."""
    match event:
        case Served():
            return _served(state, event, now, rules)
        case Redirected():
            return _redirected(state, event, now, rules)
        case Failed():
            return _failed(state, [event], now, rules)
        case Probed():
            return _probed(state, event, now, rules)
        case Turn.NO_LINKS_LEFT:
            return _before_ending(state, now, rules)
        case Turn.ASKS_TOO_LONG_A_PAUSE:
            return _set_aside(state)
        case Turn.ANOTHER_CHANCE:
            penalty = _FATAL_PENALTY - 0.01  # the next failure is the last
            return replace(state, condition=Condition.HEALTHY, penalty=penalty), []


def _served(state: HostState, event: Served, now: float, rules: Rules) -> Step:
    row, last = event.lease.row, state.last
    if state.failures:
        state = replace(state, failures=_without(state.failures, row))
    if row.hops and isinstance(last, Redirected):
        state = replace(state, landings=state.landings + event.can_repeat)
        if state.landings < 2:  # it may be a login page, which proves nothing
            return state, []
    if isinstance(last, Served) and event.answer and event.answer.is_like(last.answer):
        others = tuple(page for page in state.probe_pages if not event.answer.is_like(page[1]))
        if others:  # or else all its pages are alike
            cause = f'every page is "{event.answer.title[:60]}"'
            notices = [
                Failed(each.lease, Symptom.NOTICE, cause, is_result=each.is_result)
                for each in (last, event)
            ]
            return _failed(replace(state, last=event, probe_pages=others), notices, now, rules)
    if state.failures and event.lease.number < state.failures[0].lease.number:
        return state, []  # it was sent before the failures, and says nothing about them
    state = replace(state, last=event, refusals=_noting(state.refusals, row, _OPEN))
    if event.can_repeat:
        kept = [p for p in state.probe_pages if not rules.is_network or host_of(p[0]) != row.host]
        state = replace(state, probe_pages=((row.url, event.answer), *kept[: _PROBE_PAGES - 1]))
    return _well(state, rules, before=event.lease.number)


def _redirected(state: HostState, event: Redirected, now: float, rules: Rules) -> Step:
    row, last = event.lease.row, state.last
    if row.hops:
        return state, []
    if state.probe_pages and isinstance(last, Redirected) and last.place == event.place:
        failures = [_as_failure(last), _as_failure(event)]
    elif state.is_down:
        failures = [_as_failure(event)]
    elif LOGIN_URL.search(event.place) and not LOGIN_URL.search(row.url):
        state = replace(state, landings=0)
        failures = [_as_failure(event)._replace(may_retry=False)]  # but in the next run
    else:
        return replace(state, last=event, landings=0), []
    return _failed(replace(state, last=event), failures, now, rules)


def _as_failure(event: Redirected) -> Failed:
    cause = f"redirects to {event.place}"
    return Failed(event.lease, Symptom.REDIRECT, cause, may_retry=not event.lease.row.tries)


def _failed(state: HostState, news: list[Failed], now: float, rules: Rules) -> Step:
    failures, latest = state.failures, news[-1]
    if latest.symptom is Symptom.MISSING and not state.probe_pages:
        return _well(state, rules)  # nothing could show that it is more than a dead link
    for failed in news:
        if failed.symptom is not Symptom.ROBOTS:
            failures = _without(failures, failed.lease.row)
        failures = (*failures[-_REMEMBERED_FAILURES:], failed)
    state = replace(state, failures=failures)
    if not state.probe_pages:
        return (state, []) if rules.is_network else _penalised(state, latest)
    if state.condition is Condition.HEALTHY and _is_long_streak(state, latest.symptom, rules):
        state = _resting(state, now, rules, needs_page=latest.symptom is not Symptom.ROBOTS)
    if state.is_down:
        return state, _keep(news)
    if rules.is_network:
        return state, []
    is_suspicious = len(failures) >= _SUSPICIOUS_STREAK
    recent = failures[-_SUSPICIOUS_STREAK:]
    doubted = (f for f in recent if is_suspicious or f.may_retry or _is_denied(f))
    return state, _keep(f for f in doubted if not f.is_result)


def _penalised(state: HostState, failed: Failed) -> Step:
    """Count a failure against a host that has served no page, and so cannot be probed."""
    if not failed.lease.row.tries or failed.symptom is Symptom.ROBOTS:
        state = replace(state, penalty=state.penalty + failed.penalty)
    if state.penalty >= _FATAL_PENALTY:
        return _set_aside(state)
    return state, _keep(filter(_is_denied, [failed]))


def _is_long_streak(state: HostState, symptom: Symptom, rules: Rules) -> bool:
    if _count(state.failures, symptom) < state.streak_limits.get(symptom, _SHORTEST_STREAK):
        return False
    return not rules.is_network or len({f.lease.row.host for f in state.failures}) >= _MANY_HOSTS


def _resting(state: HostState, now: float, rules: Rules, *, needs_page: bool) -> HostState:
    asks_robots = rules.obeys_robots and bool(_count(state.failures, *_UNANSWERED))
    failing = {failed.lease.row.host for failed in state.failures}
    pages = sorted(state.probe_pages, key=lambda page: host_of(page[0]) in failing)
    rest = Rest(now, now, asks_robots, needs_page)
    return replace(state, condition=Condition.RESTING, rest=rest, probe_pages=tuple(pages))


def _probed(state: HostState, probe: Probed, now: float, rules: Rules) -> Step:
    if (rest := state.rest) is None:
        return state, []
    if not (probe.has_failed or _is_the_notice(state, probe)):
        if rest.asks_robots and rest.needs_page:
            return replace(state, rest=rest._replace(asks_robots=False)), []
        return _well(replace(state, last=None), rules)
    waited, held = now - rest.since, [] if state.is_down else _keep(state.failures)
    if waited >= rules.max_rest or state.was_set_aside:
        state, moves = _set_aside(state)
        return state, held + moves
    probe_at = min(now + max(rules.backoff, _GROWTH * waited), rest.since + rules.max_rest)
    rest = rest._replace(probe_at=probe_at, failed_probes=rest.failed_probes + 1)
    pages = state.probe_pages[1:] + state.probe_pages[:1]  # that page may be gone for good
    return replace(state, rest=rest, probe_pages=pages), held


def _is_the_notice(state: HostState, probe: Probed) -> bool:
    if not (probe.answer and isinstance(state.last, Served)):
        return False
    has_notices = bool(_count(state.failures, Symptom.NOTICE))
    return has_notices and probe.answer.is_like(state.last.answer)


def _before_ending(state: HostState, now: float, rules: Rules) -> Step:
    """Find out about a streak that is too short for a rest, since no further link will tell."""
    if state.condition is not Condition.HEALTHY or not (state.failures and state.probe_pages):
        return state, []
    is_suspicious = (
        len(state.failures) - _count(state.failures, Symptom.ROBOTS) >= _SUSPICIOUS_STREAK
    )
    if is_suspicious or (rules.obeys_robots and _count(state.failures, *_UNANSWERED)):
        return _resting(state, now, rules, needs_page=is_suspicious), []
    moves = [_retry(failed) for failed in state.failures if failed.may_retry]
    return replace(state, failures=(), last=None), moves


def _well(state: HostState, rules: Rules, before: int | None = None) -> Step:
    """End the streak, or its part that was sent `before` a lease: the host works."""
    if state.condition is Condition.HEALTHY and not (state.failures or state.was_set_aside):
        return state, []
    well = replace(
        state, condition=Condition.HEALTHY, rest=None, failures=(), penalty=0.0, was_set_aside=False
    )
    if state.is_down:
        return well, [Move(f.lease.row._replace(tries=0), Status.WAITING) for f in state.failures]
    if state.rest:  # a false alarm
        well = replace(well, streak_limits=_longer_limits(state))
    if rules.is_network:  # only a link's own host can speak for it
        return well, []
    streak = [f for f in state.failures if before is None or f.lease.number < before]
    later = tuple(f for f in state.failures if before is not None and f.lease.number >= before)
    refusals = state.refusals
    for failed in streak:
        if failed.symptom in _DENIALS and not failed.may_retry:
            refusals = _noting(refusals, failed.lease.row, 1)
    is_untested = not state.rest and len(streak) >= _SUSPICIOUS_STREAK
    well = replace(well, failures=later, refusals=refusals)
    moves = [_verdict_on(failed, well) for failed in streak]
    for at, failed in enumerate(streak):
        is_first_time = not (failed.is_result or failed.lease.row.flags & Flag.REVISIT)
        is_unusual = failed.symptom in _USED_UP and failed.symptom not in state.streak_limits
        if is_untested and is_first_time and is_unusual:  # it may have been a short outage
            moves[at] = Move(failed.lease.row, Status.DEFERRED)
    return well, moves


def _verdict_on(failed: Failed, state: HostState) -> Move:
    """Return what becomes of a link that has failed on a host that is well."""
    row = failed.lease.row
    if failed.may_retry and not (failed.symptom in _DENIALS and state.forbids(row)):
        return _retry(failed)
    return Move(row, Status.BLOCKED if _is_denied(failed) else Status.DONE)


def _is_denied(failed: Failed) -> bool:
    """Return whether the link was refused or sent to a login, so that a later run may get it."""
    wants_login = failed.symptom is Symptom.REDIRECT and LOGIN_URL.search(failed.cause)
    return failed.symptom is Symptom.DENIED or bool(wants_login)


def _set_aside(state: HostState) -> Step:
    moves = [Move(failed.lease.row, Status.UNREACHABLE) for failed in state.failures]
    state = replace(state, condition=Condition.SET_ASIDE, was_set_aside=True)
    return replace(state, rest=None, failures=()), moves


def _longer_limits(state: HostState) -> Mapping[Symptom, int]:
    limits = dict(state.streak_limits)
    for symptom, count in Counter(failed.symptom for failed in state.failures).items():
        if count >= (limit := limits.get(symptom, _SHORTEST_STREAK)):
            limits[symptom] = min(2 * limit, _LONGEST_STREAK)
    return limits


def _noting(refusals: Mapping[str, int], row: LinkRow, change: int) -> Mapping[str, int]:
    """Return the counts with one more refusal in the link's folder, or with that folder `_OPEN`."""
    folder = _folder_of(row)
    count = refusals.get(folder, 0)
    if count == _OPEN or (not count and len(refusals) >= _REMEMBERED_FOLDERS):
        return refusals
    return {**refusals, folder: _OPEN if change == _OPEN else count + change}


def _folder_of(row: LinkRow) -> str:
    steps = row.url.partition("?")[0].split("/")[3:]
    return steps[0] if len(steps) > 1 else ""


def _keep(failures: Iterable[Failed]) -> list[Move]:
    """Return the moves that keep these links. `retry.decide` has kept the unanswered ones."""
    return [Move(f.lease.row, Status.BLOCKED) for f in failures if f.symptom not in _UNANSWERED]


def _retry(failed: Failed) -> Move:
    row = failed.lease.row
    tries = row.tries + (failed.symptom is not Symptom.ROBOTS)
    return Move(row._replace(tries=tries), Status.WAITING)


def _without(failures: tuple[Failed, ...], row: LinkRow) -> tuple[Failed, ...]:
    return tuple(failed for failed in failures if failed.lease.row.key != row.key)


def _count(failures: Iterable[Failed], *symptoms: Symptom) -> int:
    return sum(failed.symptom in symptoms for failed in failures)
