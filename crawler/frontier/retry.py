"""Decides what becomes of a link whose request has failed. Everything here is pure."""

from typing import NamedTuple

from crawler.frontier.failures import FetchFailure
from crawler.frontier.health import OriginHealth
from crawler.frontier.lease import Result
from crawler.storage.records import Flag, LinkRow, Outcome, Status

_HOSTS_FAULT = 0.5  # a smaller penalty is the page's own


class RetryLimits(NamedTuple):
    """RETRY_TIMES and FOCUS_MAX_PAUSE."""

    retries: int
    max_pause: float


class Decision(NamedTuple):
    """How the lease of a failed request ends."""

    status: Status
    result: Result | None = None
    """What the journal records. Without one, the link is tried again."""
    is_deferred: bool = False
    """Whether the link is revived as soon as its server responds to another request."""


def decide(
    failure: FetchFailure, row: LinkRow, health: OriginHealth, pause: float, limits: RetryLimits
) -> Decision:
    """Return whether to retry the link, set it aside or give it up.

    Args:
        failure: What went wrong.
        row: The link.
        health: Its server's record, with this failure counted.
        pause: The seconds until the host may be asked again.
        limits: The user's limits.
    """
    set_aside = Status.UNREACHABLE if health.is_given_up else Status.REFUSED
    if failure.outcome is Outcome.REFUSED and not failure.of_robots:
        return Decision(set_aside, Result(Outcome.REFUSED, failure.cause))
    if row.flags & Flag.GUESSED_SCHEME and failure.cause and not failure.has_response:
        plain = row.url.replace("https://", "http://", 1)
        return Decision(Status.REFUSED, Result(Outcome.REDIRECT, plain))  # https may work later
    if failure.of_robots:
        if pause <= limits.max_pause and not (failure.cause and health.is_given_up):
            return Decision(Status.WAITING)
        cause = failure.cause or "robots.txt asks for a delay beyond FOCUS_MAX_PAUSE"
        return Decision(set_aside, Result(Outcome.REFUSED, cause))
    result = Result(failure.outcome, failure.cause)
    if failure.retryable and row.tries < limits.retries:
        if health.is_failing and not failure.retry_after:
            return Decision(Status.UNREACHABLE, result, is_deferred=True)
        if not health.is_given_up:
            return Decision(Status.WAITING)
    if failure.retryable and failure.penalty >= _HOSTS_FAULT:
        return Decision(Status.UNREACHABLE, result)
    if row.flags & Flag.SEED:  # it gets another try in each run
        return Decision(Status.REFUSED, result)
    return Decision(Status.BLOCKED if failure.symptom else Status.DONE, result)
