"""Conditional requests for the pages that an earlier job fetched."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from crawler.frontier.lease import Lease, Result
from crawler.job import Job
from crawler.middlewares.requests import lease_of
from crawler.storage.records import Flag, Outcome, Part
from crawler.storage.versions import Version, digest_of, inherited_versions, version_part


class ConditionalMiddleware:
    """Records each page's version, and asks for a known page only if it has changed.

    It sees a response after `SegmentMiddleware` has parsed it.
    """

    def __init__(self, versions: Mapping[str, Version], exports_changes: bool) -> None:
        self._versions = versions
        self._exports_changes = exports_changes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        job = Job.of(crawler)
        return cls(inherited_versions(job.store), job.options["FOCUS_SINCE_CHANGED"])

    def process_request(self, request: Request) -> None:
        if (lease := lease_of(request)) and (known := self._known(lease)):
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
            lease.result = Result(Outcome.UNCHANGED)
            # To Scrapy, any status outside 2xx is a failure.
            return response.replace(status=HTTPStatus.NO_CONTENT.value)
        if page := lease.result.page:
            # What a script loads can change while the HTML that was served stays the same.
            headers = Headers() if "rendered" in response.flags else response.headers
            lease.result = lease.result.with_part(Part.VERSION, version_part(headers, page))
            if self._exports_changes and known and known.digest != digest_of(page):
                lease.row = lease.row._replace(flags=lease.row.flags & ~Flag.SEEN_BEFORE.value)
        return response

    def _known(self, lease: Lease) -> Version | None:
        """Return the page's earlier version, unless a callback waits for the whole response."""
        return None if lease.row.request else self._versions.get(lease.row.url)
