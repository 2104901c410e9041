"""Takes leases, and ends each of them in `Leases.end`."""

import asyncio
from collections import Counter
from dataclasses import replace
from itertools import count
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from crawler.frontier.failures import FetchFailure, classify, is_local_fault
from crawler.frontier.frontier import Frontier
from crawler.frontier.lease import Lease, Result
from crawler.frontier.retry import RetryLimits, decide
from crawler.items import item_to_bytes
from crawler.options import Options
from crawler.signals import fetch_completed
from crawler.storage.records import CRASH, Flag, LinkRow, Outcome, Part, Status
from crawler.storage.requests import follow_redirect
from crawler.storage.responses import response_to_bytes
from models.page import Link
from models.page.urls import resolve

_MAX_SELF_REDIRECTS = 2
_MANY_LINKS, _SLICE = 1_500, 250
_NO_SUCCESS = (Outcome.ERROR, Outcome.REFUSED, Outcome.REDIRECT)
_PAGES = (Outcome.PAGE, Outcome.OLD, Outcome.NOINDEX)


class Leases:
    """The links in flight. A link is in flight until its page is judged and its links ranked."""

    def __init__(self, frontier: Frontier, options: Options, signals: SignalManager) -> None:
        self.in_flight = 0
        self.lost_seeds: dict[str, str] = {}
        """By URL, why a seed gave this run nothing."""
        self.causes: Counter[str] = Counter()
        """Why this run set links aside."""
        self._frontier, self._outages = frontier, frontier.outages
        self._numbers = count(1)
        self._suspect: Lease | None = None
        self._options = options
        self._signals = signals
        retries = options["RETRY_TIMES"] if options.settings.getbool("RETRY_ENABLED") else 0
        self._limits = RetryLimits(retries, options["FOCUS_MAX_PAUSE"])
        self._retry_codes = frozenset(map(int, options.settings.getlist("RETRY_HTTP_CODES")))

    def take(self) -> Lease | None:
        """Lease the next link, if one should be fetched now."""
        if self.is_paused or (row := self._frontier.dispatcher.lease()) is None:
            return None
        self._outages.admits_trial = False
        lease = self.begin(row)
        if self._frontier.is_suspect(row):
            self._suspect = lease
        return lease

    @property
    def is_paused(self) -> bool:
        """Whether links must wait: for the network, or for a page that may crash the crawl."""
        if self._suspect and not self._suspect.is_over:
            return True
        return self._outages.network.opened_at is not None and not self._outages.admits_trial

    def begin(self, row: LinkRow) -> Lease:
        """Return the lease of a row that the dispatcher has given out."""
        self.in_flight += 1
        return Lease(row, next(self._numbers))

    def classify(self, lease: Lease, cause: BaseException | Response) -> FetchFailure:
        """Return the failure that a request's exception or response stands for."""
        return classify(cause, lease.sent, self._retry_codes)

    def stop_on_local_fault(self, lease: Lease, cause: BaseException | Response) -> None:
        """If `cause` is a fault of this machine, let the link wait again and raise it."""
        if isinstance(cause, BaseException) and is_local_fault(cause):
            if isinstance(cause, MemoryError) or isinstance(cause.__cause__, MemoryError):
                lease.row = lease.row._replace(flags=lease.row.flags + CRASH)
            self.end(lease, None, Status.WAITING)
            raise cause

    def responded(self, lease: Lease) -> None:
        """Note that the link's server has given a usable response."""
        lease.has_response = True
        self._frontier.served(lease.row)

    def fail(self, lease: Lease, cause: BaseException | Response) -> bool:
        """End the lease of a failed request. Return whether that was its last try in this run."""
        self.stop_on_local_fault(lease, cause)
        row, frontier, failure = lease.row, self._frontier, self.classify(lease, cause)
        if failure.cause:  # it has come and gone without a crash
            row = row._replace(flags=row.flags % CRASH)
        pause = self._back_off(row, failure)
        if failure.symptom:
            self._outages.failed(lease, failure.symptom, failure.cause)
        health = frontier.health.of(row.url)
        wait = max(pause, frontier.hosts.delay(row.host))
        status, result, is_deferred = decide(failure, row, health, wait, self._limits)
        retried = row._replace(tries=row.tries + (not failure.of_robots))
        if is_deferred:
            health.deferred.append(retried)
        if result and result.outcome is Outcome.REDIRECT:
            self.redirect(lease, result.detail, status=status)
            return False
        lease.row = row if result else retried
        self.end(lease, result, status, pause)
        if result and failure.symptom:
            self.causes[failure.cause] += 1
        elif failure.of_robots and not (result or failure.cause):
            frontier.dispatcher.reserve(row)
        elif result and not failure.of_robots and failure.outcome is not Outcome.REFUSED:
            self._outages.succeeded(lease)
        return result is not None

    def redirect(
        self,
        lease: Lease,
        target: str,
        request: Request | None = None,
        status: Status = Status.DONE,
    ) -> None:
        """End a lease by passing it on to `target`, which `request` asks for if it is given."""
        row, url = lease.row, resolve("", target)
        most = _MAX_SELF_REDIRECTS if url == row.url else self._options["REDIRECT_MAX_TIMES"]
        if url is None or row.hops >= most:
            cause = "too many redirects" if url else "a redirect to a malformed URL"
            self.end(lease, Result(Outcome.ERROR, cause))
            return
        if row.flags & Flag.SEED and not self._frontier.scope.admits(url):
            self.lost_seeds[row.url] = f"it leads to {url}, out of scope"
        if status is Status.DONE and self._outages.redirected(lease, url):
            status = Status.BLOCKED
            self.causes["redirects to one place"] += 1
        lease.row = row._replace(request=follow_redirect(row, url, request))
        self.end(lease, Result(Outcome.REDIRECT, url), status)

    async def store_surplus_links(self, lease: Lease) -> None:
        """Rank a huge page's links in slices, so that the event loop runs in between.

        The last slice is left for the commit. After a kill, the others are merely known early.
        """
        if len(lease.result.links) <= _MANY_LINKS:
            return
        distinct: dict[str, Link] = {}
        for link in lease.result.links:
            distinct.setdefault(link.url, link)
        links = list(distinct.values())
        while len(links) > _SLICE:
            await asyncio.sleep(0)
            size = len(links) % _SLICE or _SLICE
            self._frontier.add_links(lease.row, replace(lease.result, links=links[:size]))
            del links[:size]
        lease.result = replace(lease.result, links=links)
        await asyncio.sleep(0)

    def commit_page(self, lease: Lease, response: Response, item: Any = None) -> bool:
        """End the lease of a page that has passed the pipelines. Return as `end` does."""
        result = lease.result
        assert result.page is not None
        result = result.with_part(Part.PAGE, result.stored_page or result.page.to_bytes())
        if item is not None:
            result = result.with_part(Part.ITEM, item_to_bytes(item))
        if self._options["FOCUS_KEEP_RESPONSES"] and result.outcome is not Outcome.NOINDEX:
            result = result.with_part(Part.RESPONSE, response_to_bytes(response))
        return self.end(lease, result)

    def end(
        self, lease: Lease, result: Result | None, status: Status = Status.DONE, pause: float = 0.0
    ) -> bool:
        """End a lease. Return False if another worker had taken it over."""
        row, lease.is_over = lease.row, True
        self.in_flight -= 1
        is_committed = self._frontier.end(row, result, status, sent=lease.sent, pause=pause)
        if result is None or not is_committed:
            return is_committed
        if row.flags & Flag.SEED and result.outcome in (Outcome.ERROR, Outcome.REFUSED):
            self.lost_seeds[row.url] = result.detail
        if result.outcome not in _NO_SUCCESS:
            is_new_page = result.outcome in _PAGES and not result.stale
            self._outages.succeeded(lease, is_new_page=is_new_page)
        self._signals.send_catch_log(fetch_completed, url=row.url, result=result)
        # Scrapy's requests are part of cycles, so the page would wait for the garbage collector.
        lease.result = replace(
            result, page=None, links=(), parts={}, fingerprint=None, stored_page=None
        )
        return True

    def _back_off(self, row: LinkRow, failure: FetchFailure) -> float:
        """Count the failure against the host, and return the seconds that it must rest."""
        if failure.penalty:
            self._frontier.hosts.failed(row.host)
            is_retry = row.tries > 0 and not failure.of_robots
            has_control = self._outages.has_control(row.url)
            backoff = self._frontier.health.failed(
                row.url, failure.penalty, is_retry=is_retry, has_control=has_control
            )
            return max(backoff, failure.retry_after)
        if not failure.of_robots and failure.outcome is not Outcome.REFUSED:
            self._frontier.served(row)
        return 0.0
