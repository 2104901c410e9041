"""Decides which failed links get another try, once their host is well. Everything here is pure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from crawler.frontier.blocks import LOGIN_URL, SHORT_TEXT
from crawler.frontier.events import Failed, Served, Symptom
from crawler.frontier.host_state import (
    SUSPICIOUS_STREAK,
    UNANSWERED,
    HostState,
    Move,
    Step,
    folder_of,
)
from crawler.frontier.traps import shape_of
from crawler.storage.records import Flag, LinkRow, Status

_DENIALS = (Symptom.DENIED, Symptom.REDIRECT)
_SECOND_TRY = 3  # pages that must be served under one shape of URL, for each second try
_FIRST_CREDIT, _MOST_CREDIT = 2 * _SECOND_TRY, 10 * _SECOND_TRY
_OPEN = -1
_REMEMBERED = 50  # folders, shapes or twins of a host
_K = TypeVar("_K")
_V = TypeVar("_V")


def note_page(state: HostState, event: Served) -> Step:
    """Note where the host has served a page, and let those wait again that seem to be notices."""
    row, moves, twins = event.lease.row, [], state.twins
    if event.is_bare and _stands_out(row, state):
        moves = defer(row)
        state = _with_credit(state, row, -_SECOND_TRY)
    else:
        first = _FIRST_CREDIT if _has_shape(row) else -_FIRST_CREDIT
        state = _with_credit(state, row, 1 if shape_of(row.url) in state.credit else first)
    if result := twins.get(row.key):
        twins = {key: other for key, other in twins.items() if other is not result}
        if event.answer and not event.answer.is_like(result.answer):
            moves += [*keep([result], are_notices=True), Move(result.lease.row, Status.WAITING)]
    refusals = _with(state.refusals, folder_of(row), _OPEN)
    has_recovered = state.has_recovered or bool(row.flags & Flag.REVISIT and event.can_repeat)
    return replace(state, refusals=refusals, twins=twins, has_recovered=has_recovered), moves


def settle(streak: Sequence[Failed], state: HostState, *, was_probed: bool) -> Step:
    """Return what becomes of a streak of failed links, now that their host has served a page.

    Those that may have met a short outage are tried again when no other link is left.
    """
    refusals, twins = state.refusals, state.twins
    for failed in streak:
        count = refusals.get(folder := folder_of(failed.lease.row), 0)
        if failed.symptom in _DENIALS and not failed.may_retry and count != _OPEN:
            refusals = _with(refusals, folder, count + 1)
    state = replace(state, refusals=refusals)
    is_long = len(streak) >= SUSPICIOUS_STREAK
    result = next((f for f in streak if f.is_result and f.symptom is Symptom.NOTICE), None)
    moves, before = [], state
    for failed in streak:
        row = failed.lease.row
        if is_long and not was_probed:
            is_doubted = _is_used_up(failed, state) and failed.symptom not in state.streak_limits
        elif is_doubted := not is_long and is_surprising(failed, before):
            state = _with_credit(state, row, -_SECOND_TRY)
        moves.append(Move(row, Status.DEFERRED) if is_doubted else _verdict_on(failed, state))
        if is_doubted and result:
            twins = _with(twins, row.key, result)
    return replace(state, twins=twins), moves


def is_surprising(failed: Failed, state: HostState) -> bool:
    """Return whether a link seems dead, although most with its shape of URL have worked."""
    return _is_used_up(failed, state) and _has_credit(failed.lease.row, state)


def is_denied(failed: Failed) -> bool:
    """Return whether the link was refused or sent to a login, so that a later run may get it."""
    wants_login = failed.symptom is Symptom.REDIRECT and LOGIN_URL.search(failed.cause)
    return failed.symptom is Symptom.DENIED or bool(wants_login)


def keep(failures: Iterable[Failed], *, are_notices: bool = False) -> list[Move]:
    """Return the moves that keep these links. `retry.decide` has kept the unanswered ones.

    A result stands, unless the failures are known to be notices.
    """
    return [
        Move(failed.lease.row, Status.BLOCKED, withdraws=failed.is_result)
        for failed in failures
        if failed.symptom not in UNANSWERED and (are_notices or not failed.is_result)
    ]


def defer(row: LinkRow) -> list[Move]:
    """Return the moves by which a link that is done gets another try, after all others."""
    return [Move(row, Status.BLOCKED), Move(row, Status.DEFERRED)]


def retry(failed: Failed) -> Move:
    """Return the move that lets the link wait for its next try."""
    row = failed.lease.row
    tries = row.tries + (failed.symptom is not Symptom.ROBOTS)
    return Move(row._replace(tries=tries), Status.WAITING)


def _verdict_on(failed: Failed, state: HostState) -> Move:
    row = failed.lease.row
    if failed.may_retry and not (failed.symptom in _DENIALS and state.forbids(row)):
        return retry(failed)
    return Move(row, Status.BLOCKED if is_denied(failed) else Status.DONE)


def _is_used_up(failed: Failed, state: HostState) -> bool:
    """Return whether the failure is one that is not retried, but a later try may do better."""
    row, is_final = failed.lease.row, failed.symptom in (Symptom.MISSING, Symptom.NOTICE)
    is_hopeless = row.flags & Flag.REVISIT and not (state.has_recovered and _has_credit(row, state))
    return is_final and not (failed.is_result or is_hopeless)


def _stands_out(row: LinkRow, state: HostState) -> bool:
    """Return whether a bare page is unlike the host's others, which are long."""
    are_long = all(answer and answer.length >= SHORT_TEXT for _, answer in state.probe_pages)
    return are_long and not row.flags & Flag.REVISIT and _has_credit(row, state)


def _has_credit(row: LinkRow, state: HostState) -> bool:
    is_refresh = row.flags & Flag.SEEN_BEFORE  # which looks for just such pages
    return not is_refresh and state.credit.get(shape_of(row.url), 0) >= _SECOND_TRY


def _with_credit(state: HostState, row: LinkRow, change: int) -> HostState:
    shape = shape_of(row.url)
    credit = min(state.credit.get(shape, 0) + change, _MOST_CREDIT)
    return replace(state, credit=_with(state.credit, shape, credit))


def _has_shape(row: LinkRow) -> bool:
    """Return whether the URL has a folder or a number. Other names say less of each other."""
    return bool(folder_of(row)) or any(map(str.isdigit, row.url.split("/", 3)[-1]))


def _with(entries: Mapping[_K, _V], key: _K, value: _V) -> Mapping[_K, _V]:
    """Return the entries with this one, unless there are too many."""
    if entries.get(key) == value or (key not in entries and len(entries) >= _REMEMBERED):
        return entries
    return {**entries, key: value}
