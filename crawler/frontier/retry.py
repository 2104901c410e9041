"""Decides how the lease of a failed request ends. Everything here is pure."""

from crawler.frontier.events import Symptom
from crawler.frontier.failures import Failure
from crawler.frontier.host_state import Condition, HostState
from crawler.storage.records import Flag, LinkRow, Outcome, Status

_HOSTS_FAULT = 0.5  # a smaller penalty is the page's own


def may_retry(failure: Failure, row: LinkRow, retry_times: int) -> bool:
    """Return whether the link has a try left in this run. `retry_times` is RETRY_TIMES."""
    return failure.of_robots or row.tries < min(failure.retries, retry_times)


def decide(failure: Failure, row: LinkRow, host: HostState, retry_times: int) -> Status:
    """Return the link's status: WAITING for a retry, DONE, or else one that sets it aside.

    `host` has counted this failure. It revisits the links that are set aside once it is well.
    """
    is_given_up = host.condition is Condition.SET_ASIDE
    if failure.outcome is Outcome.REFUSED:
        if is_given_up:
            return Status.UNREACHABLE
        return Status.WAITING if failure.of_robots else Status.REFUSED
    if failure.symptom is Symptom.ERROR:
        retries_wait = is_given_up or (host.is_failing and not failure.retry_after)
        if may_retry(failure, row, retry_times):
            return Status.UNREACHABLE if retries_wait else Status.WAITING
        if failure.penalty >= _HOSTS_FAULT:
            return Status.UNREACHABLE
    elif failure.symptom is not Symptom.DENIED and may_retry(failure, row, retry_times):
        return Status.WAITING
    if row.flags & Flag.SEED or failure.outcome is Outcome.UNREADABLE:
        return Status.REFUSED  # it gets another try in each run
    return Status.BLOCKED if failure.symptom in (Symptom.ERROR, Symptom.DENIED) else Status.DONE
