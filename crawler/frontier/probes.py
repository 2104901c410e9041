"""Sends the requests by which open circuit breakers ask whether a server is back."""

from collections.abc import Callable
from functools import partial

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.frontier.breaker import Breaker, Symptom
from crawler.frontier.frontier import Frontier
from crawler.frontier.guard import ErrorGuard
from crawler.frontier.lease import Lease
from crawler.frontier.refusals import place_of
from crawler.pipelines.commit import Leases
from crawler.storage.base import Denial
from crawler.storage.records import Flag, LinkRow, Outcome, Status
from crawler.storage.requests import LEASE_KEY
from models.page.urls import host_of, origin_of, text_key

_META = dict.fromkeys(["dont_retry", "dont_redirect", "dont_cache", "handle_httpstatus_all"], True)


class Prober:
    """Builds and receives probes.

    A probe is leased like a link, so delays and the budget hold. It leaves no journal entry.
    `request_for` gives the request by which a URL was fetched, whose callbacks are left out.
    """

    def __init__(
        self,
        frontier: Frontier,
        leases: Leases,
        guard: ErrorGuard,
        request_for: Callable[[str], Request] = Request,
    ) -> None:
        self._request_for = request_for
        self._frontier, self._outages, self._hosts = frontier, frontier.outages, frontier.hosts
        self._leases = leases
        self._guard = guard
        self._in_flight: set[Breaker] = set()

    def next_request(self) -> Request | None:
        """Return a probe that is due, if its host is free."""
        for breaker in self._outages.open_breakers():
            is_due = breaker.probe_at <= self._hosts.clock() and breaker not in self._in_flight
            if is_due and (lease := self._lease(breaker)):
                self._in_flight.add(breaker)
                return self._request(breaker, lease)
        return None

    def _request(self, breaker: Breaker, lease: Lease) -> Request:
        receive = partial(self._receive, breaker, lease)
        request = self._request_for(lease.row.url)
        request.meta.update(_META)
        if breaker.asks_robots:  # without its lease, a request counts against no budget
            request.meta["dont_obey_robotstxt"] = True
        else:
            request.meta[LEASE_KEY] = lease
        return request.replace(callback=receive, errback=receive, cb_kwargs={})

    def _lease(self, breaker: Breaker) -> Lease | None:
        hosts = self._hosts

        def is_unfit(url: str) -> tuple[bool, bool]:
            is_slow = hosts.seconds_until_free(host_of(url)) > hosts.politeness.stall
            return place_of(url) == breaker.place, is_slow

        url = min(breaker.controls, key=is_unfit)
        if hosts.is_away(host_of(url)):
            self._outages.give_up(breaker)
            return None
        url = f"{origin_of(url)}/robots.txt" if breaker.asks_robots else url
        row = LinkRow(text_key(f"probe {url}"), url, flags=(Flag.PROBE | Flag.REVISIT).value)
        denial = self._frontier.dispatcher.lease_extra(row)
        if denial is Denial.SITE_FULL:
            self._outages.close(breaker)
        return None if denial else self._leases.begin(row)

    def _receive(self, breaker: Breaker, lease: Lease, result: Response | Failure) -> None:
        self._in_flight.remove(breaker)
        cause = result.value if isinstance(result, Failure) else result
        assert cause is not None
        with self._guard:
            self._leases.stop_on_local_fault(lease, cause)
            failure, is_robots = self._leases.classify(lease, cause), breaker.asks_robots
            is_down = failure.symptom in (Symptom.ERROR, Symptom.ROBOTS)
            if not is_robots:  # a healthy server may refuse or redirect robots.txt
                is_down |= bool(failure.symptom) or _is_redirect(lease, cause)
            self._leases.end(lease, None, Status.DONE, failure.retry_after)
            if breaker.opened_at is None or (failure.of_robots and not is_down):
                return
            if is_down:
                self._outages.probe_failed(breaker)
            elif is_robots and breaker.needs_page:
                breaker.asks_robots = False
            else:
                self._frontier.served(lease.row)
                self._outages.close(breaker)


def _is_redirect(lease: Lease, cause: BaseException | Response) -> bool:
    is_refresh = lease.result.outcome is Outcome.REDIRECT
    return is_refresh or (isinstance(cause, Response) and 300 <= cause.status < 400)
