"""Conditional requests for the pages that an earlier job fetched."""

from http import HTTPStatus

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from crawler.frontier.result import Result
from crawler.job import Component, Job
from crawler.middlewares.requests import OPT_OUTS, RESULT, lease_of, result_of
from crawler.storage.records import Lease, Outcome, Part
from crawler.storage.versions import Version, differs, inherited_versions, version_part


class ConditionalMiddleware(Component):
    """Records each page's version, and asks for a known page only if it has changed.

    It sees a response after `SegmentMiddleware` has parsed it.
    """

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._versions = inherited_versions(job.store)
        self._exports_changes: bool = job.options["FOCUS_SINCE_CHANGED"]

    def process_request(self, request: Request) -> None:
        if (lease := lease_of(request)) and (known := self._known(lease)):
            if not set(request.meta.get(OPT_OUTS, ())) <= set(known.opt_outs or ()):
                return  # a new refusal in robots.txt changes the item, but not the validators
            if known.etag:
                request.headers["If-None-Match"] = known.etag.encode("latin-1")
            if known.last_modified:
                request.headers["If-Modified-Since"] = known.last_modified.encode("latin-1")
            request.meta["dont_cache"] = True  # or Scrapy's cache would give a 304 to other jobs

    def process_response(self, request: Request, response: Response) -> Response:
        if not (lease := lease_of(request)):
            return response
        known = self._known(lease)
        if known and response.status == HTTPStatus.NOT_MODIFIED:
            request.meta[RESULT] = Result(Outcome.UNCHANGED)
            # To Scrapy, any status outside 2xx is a failure.
            return response.replace(status=HTTPStatus.NO_CONTENT.value)
        if (result := result_of(request)) and (page := result.page):
            # What a script loads can change while the HTML that was served stays the same.
            headers = Headers() if "rendered" in response.flags else response.headers
            result.parts[Part.VERSION] = version_part(headers, page)
            if known and differs(known, result.parts):
                result.seen_before &= not (self._exports_changes or known.is_gone)
                result.was_other_result = known.is_result
        return response

    def _known(self, lease: Lease) -> Version | None:
        """Return the page's earlier version, unless a callback waits for the whole response."""
        return None if lease.row.request else self._versions.get(lease.row.url)
