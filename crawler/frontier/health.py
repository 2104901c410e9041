"""The pure function that changes a host's health.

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
from collections.abc import Mapping
from dataclasses import replace

from crawler.frontier.blocks import leads_to_login
from crawler.frontier.events import Answer, Event, Failed, Probed, Redirected, Served, Symptom, Turn
from crawler.frontier.failed_links import (
    is_denied,
    is_surprising,
    keep,
    note_page,
    retry,
    settle,
)
from crawler.frontier.host_state import (
    SUSPICIOUS_STREAK,
    UNANSWERED,
    Condition,
    HostState,
    Move,
    Rest,
    Rules,
    Step,
    count_of,
)
from crawler.storage.records import LinkRow, Status
from models.page.urls import host_of

_SHORTEST_STREAK, _LONGEST_STREAK = 5, 160
_REMEMBERED_FAILURES = 500
_PROBE_PAGES = 3
_USUAL_ENDINGS = 10
_MANY_HOSTS = 3
_FATAL_PENALTY = 6.0
_GROWTH = 2 / 3  # of the time waited so far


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
    if isinstance(last, Served) and (answer := event.answer):
        others: tuple[tuple[str, Answer | None], ...] = ()
        if answer.is_like(last.answer):
            others = tuple(page for page in state.probe_pages if not answer.is_like(page[1]))
            cause = f'every page is "{answer.title[:60]}"'
        elif _may_be_teaser(state, answer, rules) and answer.ends_like(last.answer):
            others = tuple(page for page in state.probe_pages if answer.is_cut_from(page[1]))
            cause = f'every page ends in "{answer.ending[-60:]}"'
        if others:  # or else all its pages are alike
            notices = [
                Failed(
                    each.lease, Symptom.NOTICE, cause, is_result=each.is_result, answer=each.answer
                )
                for each in (last, event)
            ]
            return _failed(replace(state, last=event, probe_pages=others), notices, now, rules)
    if state.failures and event.lease.number < state.failures[0].lease.number:
        return state, []  # it was sent before the failures, and says nothing about them
    state, moves = (state, []) if rules.is_network else note_page(state, event)
    state = replace(state, last=event)
    if event.can_repeat:
        kept = [p for p in state.probe_pages if not rules.is_network or host_of(p[0]) != row.host]
        state = replace(state, probe_pages=((row.url, event.answer), *kept[: _PROBE_PAGES - 1]))
    state, verdicts = _well(state, rules, before=event.lease.number)
    return state, moves + verdicts


def _may_be_teaser(state: HostState, answer: Answer, rules: Rules) -> bool:
    return not rules.is_network and answer.ending not in state.usual_endings


def _redirected(state: HostState, event: Redirected, now: float, rules: Rules) -> Step:
    row, last = event.lease.row, state.last
    if row.hops:
        return state, []
    if state.probe_pages and isinstance(last, Redirected) and last.place == event.place:
        failures = [_as_failure(last), _as_failure(event)]
    elif state.is_down:
        failures = [_as_failure(event)]
    elif leads_to_login(row.url, event.place):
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
    if state.rest and state.is_down:
        return state, keep(news, are_notices=state.rest.has_seen_notice)
    if rules.is_network:
        return state, []
    is_suspicious = len(failures) >= SUSPICIOUS_STREAK
    recent = failures[-SUSPICIOUS_STREAK:]
    return state, keep(
        failed
        for failed in recent
        if is_suspicious or failed.may_retry or is_denied(failed) or is_surprising(failed, state)
    )


def _penalised(state: HostState, failed: Failed) -> Step:
    """Count a failure against a host that has served no page, and so cannot be probed."""
    if not failed.lease.row.tries or failed.symptom is Symptom.ROBOTS:
        state = replace(state, penalty=state.penalty + failed.penalty)
    if state.penalty >= _FATAL_PENALTY:
        return _set_aside(state)
    return state, keep(filter(is_denied, [failed]))


def _is_long_streak(state: HostState, symptom: Symptom, rules: Rules) -> bool:
    if count_of(state.failures, symptom) < state.streak_limits.get(symptom, _SHORTEST_STREAK):
        return False
    return not rules.is_network or len({f.lease.row.host for f in state.failures}) >= _MANY_HOSTS


def _resting(state: HostState, now: float, rules: Rules, *, needs_page: bool) -> HostState:
    asks_robots = rules.obeys_robots and bool(count_of(state.failures, *UNANSWERED))
    failing = {failed.lease.row.host for failed in state.failures}
    pages = sorted(state.probe_pages, key=lambda page: host_of(page[0]) in failing)
    rest = Rest(now, now, asks_robots, needs_page)
    return replace(state, condition=Condition.RESTING, rest=rest, probe_pages=tuple(pages))


def _probed(state: HostState, probe: Probed, now: float, rules: Rules) -> Step:
    if (rest := state.rest) is None:
        return state, []
    is_notice = _is_the_notice(state, probe)
    if not (probe.has_failed or is_notice):
        if rest.asks_robots and rest.needs_page:
            return replace(state, rest=rest._replace(asks_robots=False)), []
        return _well(replace(state, last=None), rules)
    is_news = not state.is_down or (is_notice and not rest.has_seen_notice)
    waited, held = now - rest.since, keep(state.failures, are_notices=is_notice) if is_news else []
    rest = rest._replace(has_seen_notice=rest.has_seen_notice or is_notice)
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
    answer, notice = probe.answer, state.last.answer
    is_cut = answer.is_cut_from(dict(state.probe_pages).get(probe.url)) and answer.ends_like(notice)
    return bool(count_of(state.failures, Symptom.NOTICE)) and (is_cut or answer.is_like(notice))


def _before_ending(state: HostState, now: float, rules: Rules) -> Step:
    """Find out about a streak that is too short for a rest, since no further link will tell."""
    if state.condition is not Condition.HEALTHY or not (state.failures and state.probe_pages):
        return state, []
    links = len(state.failures) - count_of(state.failures, Symptom.ROBOTS)
    is_suspicious = links >= SUSPICIOUS_STREAK or any(
        is_surprising(failed, state) for failed in state.failures
    )
    if is_suspicious or (rules.obeys_robots and count_of(state.failures, *UNANSWERED)):
        return _resting(state, now, rules, needs_page=is_suspicious), []
    moves = [retry(failed) for failed in state.failures if failed.may_retry]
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
        endings = [failed.answer.ending for failed in state.failures if failed.answer]
        usual = tuple(dict.fromkeys([*endings, *state.usual_endings]))[:_USUAL_ENDINGS]
        well = replace(well, streak_limits=_longer_limits(state), usual_endings=usual)
    if rules.is_network:  # only a link's own host can speak for it
        return well, []
    streak = [f for f in state.failures if before is None or f.lease.number < before]
    later = tuple(f for f in state.failures if before is not None and f.lease.number >= before)
    return settle(streak, replace(well, failures=later), was_probed=bool(state.rest))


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


def _without(failures: tuple[Failed, ...], row: LinkRow) -> tuple[Failed, ...]:
    return tuple(failed for failed in failures if failed.lease.row.key != row.key)
