"""Takes leases, and ends each of them in `Leases.commit`."""

import asyncio
from collections import Counter
from dataclasses import replace
from itertools import count

from scrapy import Request
from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from crawler.frontier.blocks import denies, event_of, is_bare_page, is_no_page
from crawler.frontier.events import Answer, Failed, Symptom
from crawler.frontier.failures import Failure, classify, is_local_fault
from crawler.frontier.frontier import Frontier
from crawler.frontier.host_state import HostState
from crawler.frontier.outages import redirect_event
from crawler.frontier.probes import Probes, is_robots_probe
from crawler.frontier.result import Result
from crawler.frontier.retry import decide, may_retry
from crawler.options import Options
from crawler.signals import fetch_completed
from crawler.storage.records import CRASH, Flag, Lease, LinkRow, Outcome, Part, Status
from crawler.storage.requests import follow_redirect
from models.page import Link, Page
from models.page.shingles import Shingles
from models.page.urls import origin_of, resolve

_MAX_SELF_REDIRECTS = 2
_MANY_LINKS, _SLICE = 1_500, 250
_SLOW_DOWN = (Symptom.ERROR, Symptom.ROBOTS)


class Leases:
    """The links in flight. A link is in flight until its page is judged and its links ranked.

    Every lease ends in `commit`. Once its request was sent, it gets there by `succeed`, `redirect`,
    `fail` or `end_probe`, which tell the host's state what has happened.
    """

    def __init__(self, frontier: Frontier, options: Options, signals: SignalManager) -> None:
        self.lost_seeds: dict[str, str] = {}
        """By URL, why a seed gave this run nothing."""
        self.causes: Counter[str] = Counter()
        """Why this run set links aside."""
        self._frontier, self._outages, self._hosts = frontier, frontier.outages, frontier.hosts
        self._probes = Probes(frontier.outages, frontier.dispatcher, frontier.hosts)
        self._options, self._signals = options, signals
        self._numbers = count(1)
        self._is_sent: dict[int, bool] = {}  # for each open lease, by its number
        self._suspect: Lease | None = None
        settings = options.settings
        self._retry_times = options["RETRY_TIMES"] if settings.getbool("RETRY_ENABLED") else 0
        self._retry_codes = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))

    def take(self) -> Lease | None:
        """Lease a probe that is due or else the next link, if one should be fetched now."""
        row = self._probes.lease()
        if row is None:
            if self.is_paused or (row := self._frontier.dispatcher.lease()) is None:
                return None
            self._outages.leased(row)
        lease = Lease(row, next(self._numbers))
        self._is_sent[lease.number] = False
        if self._frontier.may_crash(row):
            self._suspect = lease
        return lease

    @property
    def in_flight(self) -> int:
        """The number of open leases."""
        return len(self._is_sent)

    @property
    def is_paused(self) -> bool:
        """Whether links must wait: for the network, or for a page that may crash the crawl."""
        return self._outages.is_paused or bool(self._suspect and self.is_open(self._suspect))

    def is_open(self, lease: Lease) -> bool:
        """Return whether the lease has yet to end."""
        return lease.number in self._is_sent

    def charge(self, lease: Lease) -> None:
        """Note that the request has gone out, and so counts against the budget."""
        if self.is_open(lease):
            self._is_sent[lease.number] = True

    def is_denial(self, row: LinkRow, page: Page) -> bool:
        """Return whether a page is to be retried as a 403 is: it may be a passing block.

        On its last try it is judged like any page, so that its links are followed.
        """
        is_first_try = self._retry_times and not row.tries and denies(row, page)
        return bool(is_first_try and self._outages.state(origin_of(row.url)).probe_pages)

    def succeed(self, lease: Lease, result: Result, status: Status = Status.DONE) -> bool:
        """End the lease of a request that was answered. Return as `commit` does."""
        self._hosts.responded(lease.row.host)
        is_bare = is_bare_page(result, self._options["FOCUS_KEEP_ALL"])
        self._outages.note(lease.row.url, event_of(lease, result, is_bare=is_bare))
        if is_bare and lease.row.flags & Flag.SEED:
            status = Status.REFUSED  # it may be a notice, and a whole site hangs on it
        return self.commit(lease, result, status)

    def redirect(self, lease: Lease, target: str, request: Request | None = None) -> None:
        """End a lease by passing it on to `target`, which `request` asks for if it is given."""
        row, url = lease.row, resolve("", target)
        self._hosts.responded(row.host)
        most = _MAX_SELF_REDIRECTS if url == row.url else self._options["REDIRECT_MAX_TIMES"]
        if url is None or row.hops >= most:
            cause = "too many redirects" if url else "a redirect to a malformed URL"
            self.commit(lease, Result(Outcome.ERROR, cause))
            return
        if row.flags & Flag.SEED and not self._frontier.scope.admits(url):
            self.lost_seeds[row.url] = f"it leads to {url}, out of scope"
        if event := redirect_event(lease, url):
            self._outages.note(row.url, event)
        else:
            self._outages.note_prefix_redirect(row, url)
        row = row._replace(request=follow_redirect(row, url, request))
        is_permanent = request and request.meta.get("redirect_reasons", [0])[-1] in (301, 308)
        parts = {Part.PERMANENT: b"1"} if is_permanent else {}
        self.commit(lease._replace(row=row), Result(Outcome.REDIRECT, url, parts=parts))

    def fail(self, lease: Lease, cause: BaseException | Response) -> bool:
        """End the lease of a failed request. Return whether that was its last try in this run."""
        self.stop_on_local_fault(lease, cause)
        failure, row = self._classify(lease, cause), lease.row
        if failure.cause:  # it has come and gone without a crash
            row = row._replace(flags=row.flags % CRASH)
            lease = lease._replace(row=row)
        host, pause = self._count_against_host(lease, failure)
        status = decide(failure, row, host, self._retry_times)
        result = Result(failure.outcome, failure.cause)
        if row.flags & Flag.GUESSED_SCHEME and failure.symptom and not failure.has_response:
            plain = row.url.replace("https://", "http://", 1)
            self.commit(lease, Result(Outcome.REDIRECT, plain), Status.REFUSED)  # until next run
            return False
        if failure.of_robots and max(pause, self._hosts.delay(row.host)) > self._max_pause:
            status = Status.REFUSED
            result.detail = failure.cause or "robots.txt asks for a delay beyond FOCUS_MAX_PAUSE"
        if status is Status.WAITING:
            retried = row._replace(tries=row.tries + (not failure.of_robots))
            self.commit(lease._replace(row=retried), None, status, pause)
            if not failure.cause:
                self._frontier.dispatcher.reserve(row)
            return False
        self.commit(lease, result, status, pause)
        if status in (Status.BLOCKED, Status.UNREACHABLE):
            self.causes[failure.cause] += 1
        is_final = failure.symptom is Symptom.DENIED and host.forbids(row)
        will_revisit = failure.symptom and host.probe_pages and host.failures and not is_final
        return not (will_revisit and may_retry(failure, row, self._retry_times))

    def end_probe(
        self, lease: Lease, cause: BaseException | Response, result: Result | None
    ) -> None:
        """End the lease of a probe, whatever has come of it."""
        self.stop_on_local_fault(lease, cause)
        failure, page = self._classify(lease, cause), result.page if result else None
        has_failed = failure.symptom in _SLOW_DOWN
        if not is_robots_probe(lease.row):  # a healthy host may lack, refuse or move that file
            has_moved = isinstance(cause, Response) and 300 <= cause.status < 400
            has_failed = bool(failure.symptom or has_moved or (result and is_no_page(result)))
        if not has_failed:
            self._hosts.responded(lease.row.host)
        self.commit(lease, None, Status.DONE, failure.retry_after)
        is_postponed = failure.of_robots and not has_failed
        answer = Answer.of(page, Shingles(page.text).sketch()) if page else None
        self._probes.end(lease.row, None if is_postponed else has_failed, answer)

    def stop_on_local_fault(self, lease: Lease, cause: BaseException | Response) -> None:
        """If `cause` is a fault of this machine, let the link wait again and raise it."""
        if isinstance(cause, BaseException) and is_local_fault(cause):
            if isinstance(cause, MemoryError) or isinstance(cause.__cause__, MemoryError):
                lease = lease._replace(row=lease.row._replace(flags=lease.row.flags + CRASH))
            self.commit(lease, None, Status.WAITING)
            raise cause

    async def store_surplus_links(self, lease: Lease, result: Result) -> None:
        """Rank a huge page's links in slices, so that the event loop runs in between.

        The last slice is left for the commit. After a kill, the others are merely known early.
        """
        if len(result.links) <= _MANY_LINKS:
            return
        distinct: dict[str, Link] = {}
        for link in result.links:
            distinct.setdefault(link.url, link)
        links = list(distinct.values())
        while len(links) > _SLICE:
            await asyncio.sleep(0)
            size = len(links) % _SLICE or _SLICE
            self._frontier.add_links(lease.row, replace(result, links=links[:size]))
            del links[:size]
        result.links = links
        await asyncio.sleep(0)

    def commit(
        self, lease: Lease, result: Result | None, status: Status = Status.DONE, pause: float = 0.0
    ) -> bool:
        """End a lease, with the arguments of `Frontier.end`.

        Returns:
            False if another worker had taken the lease over.
        """
        row, is_sent = lease.row, self._is_sent.pop(lease.number)
        is_committed = self._frontier.end(row, result, status, sent=is_sent, pause=pause)
        self._outages.move_links()
        if result and is_committed:
            if row.flags & Flag.SEED and result.outcome in (Outcome.ERROR, Outcome.REFUSED):
                self.lost_seeds[row.url] = result.detail
            elif result.page:  # on a second try
                self.lost_seeds.pop(row.url, None)
            self._signals.send_catch_log(fetch_completed, url=row.url, result=result)
        return is_committed

    @property
    def _max_pause(self) -> float:
        return self._hosts.politeness.max_pause

    def _classify(self, lease: Lease, cause: BaseException | Response) -> Failure:
        return classify(cause, self._is_sent[lease.number], self._retry_codes)

    def _count_against_host(self, lease: Lease, failure: Failure) -> tuple[HostState, float]:
        """Return the host's state after the failure, and the seconds that it must pause."""
        row = lease.row
        if failure.symptom:
            has_try = may_retry(failure, row, self._retry_times)
            event = Failed(lease, failure.symptom, failure.cause, failure.penalty, has_try)
            host = self._outages.note(row.url, event)
        else:
            host = self._outages.state(origin_of(row.url))
        if failure.symptom in _SLOW_DOWN:
            self._hosts.failed(row.host)
            backoff = host.backoff(failure.penalty, self._hosts.politeness.backoff)
            return host, max(backoff, failure.retry_after)
        if failure.outcome is not Outcome.REFUSED:
            self._hosts.responded(row.host)
        return host, 0.0
