"""Decides which failed links get another try, once their host is well. Everything here is pure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from crawler.frontier.blocks import LOGIN_URL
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
_RELIABLE = 3  # pages that were served under one shape of URL
_OPEN = -1
_REMEMBERED = 50  # folders, shapes or twins of a host
_K = TypeVar("_K")
_V = TypeVar("_V")


def note_page(state: HostState, event: Served) -> Step:
    """Note where the host has served a page. A result that this exposes as a notice waits again."""
    row, moves = event.lease.row, []
    served, twins = state.served, state.twins
    if _has_shape(row) and (count := served.get(shape := shape_of(row.url), 0)) < _RELIABLE:
        served = _with(served, shape, count + 1)
    if result := twins.get(row.key):
        twins = {key: other for key, other in twins.items() if other is not result}
        if event.answer and not event.answer.is_like(result.answer):
            moves = [Move(result.lease.row, status) for status in (Status.BLOCKED, Status.WAITING)]
    refusals = _with(state.refusals, folder_of(row), _OPEN)
    return replace(state, refusals=refusals, served=served, twins=twins), moves


def settle(streak: Sequence[Failed], state: HostState, *, was_probed: bool) -> Step:
    """Return what becomes of a streak of failed links, now that their host has served a page.

    Those that may have met a short outage are tried again when no other link is left.
    """
    refusals, served, twins = state.refusals, state.served, state.twins
    for failed in streak:
        count = refusals.get(folder := folder_of(failed.lease.row), 0)
        if failed.symptom in _DENIALS and not failed.may_retry and count != _OPEN:
            refusals = _with(refusals, folder, count + 1)
    state = replace(state, refusals=refusals)
    is_long = len(streak) >= SUSPICIOUS_STREAK
    result = next((f for f in streak if f.is_result and f.symptom is Symptom.NOTICE), None)
    moves = []
    for failed in streak:
        row = failed.lease.row
        if is_long and not was_probed:
            is_doubted = _is_used_up(failed) and failed.symptom not in state.streak_limits
        else:
            is_doubted = not is_long and is_surprising(failed, state)
        moves.append(Move(row, Status.DEFERRED) if is_doubted else _verdict_on(failed, state))
        if is_doubted and result:
            twins = _with(twins, row.key, result)
        if _is_used_up(failed) and (shape := shape_of(row.url)) in served:
            served = _with(served, shape, 0)
    return replace(state, served=served, twins=twins), moves


def is_surprising(failed: Failed, state: HostState) -> bool:
    """Return whether a link seems dead, although those with its shape of URL have all worked."""
    if failed.lease.row.flags & Flag.SEEN_BEFORE:  # a refresh looks for just such pages
        return False
    return _is_used_up(failed) and state.served.get(shape_of(failed.lease.row.url)) == _RELIABLE


def is_denied(failed: Failed) -> bool:
    """Return whether the link was refused or sent to a login, so that a later run may get it."""
    wants_login = failed.symptom is Symptom.REDIRECT and LOGIN_URL.search(failed.cause)
    return failed.symptom is Symptom.DENIED or bool(wants_login)


def keep(failures: Iterable[Failed]) -> list[Move]:
    """Return the moves that keep these links. `retry.decide` has kept the unanswered ones."""
    return [Move(f.lease.row, Status.BLOCKED) for f in failures if f.symptom not in UNANSWERED]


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


def _is_used_up(failed: Failed) -> bool:
    """Return whether the failure is one that is not retried, and the link's first."""
    is_first = not (failed.is_result or failed.lease.row.flags & Flag.REVISIT)
    return is_first and failed.symptom in (Symptom.MISSING, Symptom.NOTICE)


def _has_shape(row: LinkRow) -> bool:
    """Return whether the URL has a folder or a number. Other names say nothing of each other."""
    return bool(folder_of(row)) or any(map(str.isdigit, row.url.split("/", 3)[-1]))


def _with(entries: Mapping[_K, _V], key: _K, value: _V) -> Mapping[_K, _V]:
    """Return the entries with this one, unless there are too many."""
    if entries.get(key) == value or (key not in entries and len(entries) >= _REMEMBERED):
        return entries
    return {**entries, key: value}
