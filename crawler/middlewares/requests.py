"""Builds Scrapy's requests from leases, and ends the leases of those that give no response."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.frontier.probes import is_robots_probe
from crawler.frontier.result import Result
from crawler.job import Job
from crawler.storage.records import Flag, Lease, LinkRow, Outcome, Status
from models.page.urls import origin_of, resolve, url_key

logger = logging.getLogger(__name__)

# Keys of `Request.meta`.
LEASE = "focus_lease"
RESULT = "focus_result"
OPT_OUTS = "focus_opt_outs"  # the uses that robots.txt refuses for the URL
_OWN_ERRBACK = "focus_errback"
IS_REDIRECT = "focus_redirect"  # the frontier has this request already

_AS_IT_COMES = dict.fromkeys(["dont_redirect", "dont_cache", "handle_httpstatus_all"], True)
_NOT_STORED = "the job holds only a part of this request"


def lease_of(request: Request) -> Lease | None:
    """Return the request's lease. The downloads of robots.txt and of scripts have none."""
    lease: Lease | None = request.meta.get(LEASE)
    return lease


def result_of(request: Request) -> Result | None:
    """Return what `SegmentMiddleware` made of the request's response, if that was a success."""
    result: Result | None = request.meta.get(RESULT)
    return result


def release(request: Request) -> None:
    """Take off what the crawl put on a request, since the spider may copy or keep it."""
    if _OWN_ERRBACK in request.meta:
        request.errback = request.meta[_OWN_ERRBACK]
    for name in (LEASE, RESULT, OPT_OUTS, _OWN_ERRBACK):
        request.meta.pop(name, None)


class RequestBuilder:
    """Converts between the frontier's links and Scrapy's requests."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._store, self._frontier, self._leases = job.store, job.frontier, job.leases
        self._guard, self._serializer = job.guard, job.serializer
        self._sends_referer = crawler.settings.getbool("REFERER_ENABLED")
        self._revisited: set[str] = set()
        crawler.signals.connect(self._on_sent, signals.request_reached_downloader)
        # Not `enqueue_request`: the offsite middleware drops some redirects before that.
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    def request_for(self, lease: Lease) -> Request | None:
        """Return the request for a leased link, or end the lease if it cannot be built."""
        row = lease.row
        if row.flags & Flag.PROBE:
            return self._probe(lease)
        request = self._serializer.load(row) if row.request else Request(row.url)
        if request is None:
            self._have_it_made_again(lease)
            return None
        # Retries go through the frontier, where they wait for their host and survive a kill.
        request.meta.update({LEASE: lease, "depth": row.depth, "dont_retry": True})
        if self._sends_referer and row.referrer and origin_of(row.referrer) == origin_of(row.url):
            request.headers.setdefault("Referer", row.referrer)
        request.meta[_OWN_ERRBACK] = request.errback
        request.errback = partial(self._on_failure, lease, request.errback)
        return request

    def row_for(self, request: Request) -> LinkRow | None:
        """Return the link for a request that stands on no page, if its URL can be crawled."""
        if (url := resolve("", request.url)) is None:
            return None
        # It goes first, since nothing can rank it.
        flag = Flag.SEED if request.meta.get("is_start_request") else Flag.URGENT
        key = self._serializer.key_of(request, url)
        stored = self._serializer.dump(request, url, key)
        self._frontier.remade(key)
        return LinkRow(key, url, request.meta.get("depth", 0), flags=flag.value, request=stored)

    def _probe(self, lease: Lease) -> Request:
        """Return a probe, with the headers and `meta` that its page was fetched with."""
        url = lease.row.url
        row = self._store.lookup([key := url_key(url)]).get(key)
        request = self._serializer.load(row) if row and row.request else None
        if request is None or request.method != "GET":
            request = Request(url)
        meta = request.meta | _AS_IT_COMES | {"dont_retry": True}
        # Without its lease, a request counts against no budget.
        meta |= {"dont_obey_robotstxt": True} if is_robots_probe(lease.row) else {LEASE: lease}
        receive = partial(self._on_probe, lease)
        return request.replace(callback=receive, errback=receive, cb_kwargs={}, meta=meta)

    def _have_it_made_again(self, lease: Lease) -> None:
        """Set aside a request whose credentials or callback were lost with an earlier run.

        Its referrer is visited again, so that the spider yields it once more.
        """
        row = lease.row
        self._leases.commit(lease, Result(Outcome.REFUSED, _NOT_STORED), Status.REFUSED)
        self._frontier.await_remaking(row)
        if not (row.referrer or row.flags & Flag.SEED):
            logger.warning("%s is set aside: %s.", row.url, _NOT_STORED)
        elif row.referrer and row.referrer not in self._revisited:
            self._revisited.add(row.referrer)
            self._frontier.fetch_again(url_key(row.referrer), Flag.SEEN_BEFORE)

    def _on_sent(self, request: Request) -> None:
        if lease := lease_of(request):
            self._leases.charge(lease)

    def _on_scheduled(self, request: Request) -> None:
        """End the lease that a downloader middleware has answered with another request."""
        if (lease := lease_of(request)) and self._leases.is_open(lease):
            request.meta[IS_REDIRECT] = True
            with self._guard:
                self._leases.redirect(lease, request.url, request)

    def _on_failure(
        self, lease: Lease, errback: Callable[[Failure], Any] | None, failure: Failure
    ) -> Any:
        release(failure.request)  # type: ignore[attr-defined]
        is_last_try = True
        with self._guard:
            is_last_try = self._leases.fail(lease, _cause_of(failure))
        return errback(failure) if errback and is_last_try else None

    def _on_probe(self, lease: Lease, reply: Response | Failure) -> None:
        with self._guard:
            if isinstance(reply, Failure):
                self._leases.end_probe(lease, _cause_of(reply), None)
            else:
                self._leases.end_probe(lease, reply, reply.meta.pop(RESULT, None))


def _cause_of(failure: Failure) -> BaseException | Response:
    error = failure.value
    assert error is not None
    return error.response if isinstance(error, HttpError) else error
