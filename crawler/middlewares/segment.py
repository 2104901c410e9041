"""Turns each answer into a `Page` and its links: the one place where HTML is parsed."""

import asyncio
import re

from scrapy import Request, signals
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from w3lib.encoding import http_content_type_encoding
from w3lib.html import get_meta_refresh

from crawler.extensions.job import Job
from crawler.frontier.links import Result
from crawler.frontier.scope import looks_like_page
from crawler.jobs.component import JobComponent
from crawler.runtime.lease import Attempt, attempt_of
from crawler.storage.records import Flag, LinkRow, Outcome
from models.page import Link, Page, PageError, segment
from models.page.charset import decode_html, is_binary
from models.page.language import awaits_detector, load_detector
from models.page.listing import MAX_BYTES, read_listing
from models.page.urls import resolve, url_key

_HTML_TYPES = ("", "text/html", "application/xhtml+xml")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_LISTING_TYPE = re.compile(r".*[/+]xml|.*gzip|text/plain|application/octet-stream")
_HEAD = 8_192
_STUB_LENGTH = 500
_STUB_SECONDS = 15
_LOOP_TURNS = 8  # about as many as it takes from an answer to the next request


class SegmentMiddleware(JobComponent):
    """Its order puts it after redirects and decompression, so it sees final bodies."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._options = job.options
        self._turn = asyncio.Lock()
        self._agent = job.crawler.settings["USER_AGENT"].partition("/")[0].lower()
        self._follows_refresh = job.crawler.settings.getbool("METAREFRESH_ENABLED")
        self._follows_links = getattr(job.spider, "follow_links", False)
        job.crawler.signals.connect(self._cut_off_other_types, signals.headers_received)

    def process_request(self, request: Request) -> None:
        if (attempt := attempt_of(request)) and _is_sitemap(attempt.row):
            request.meta.setdefault("download_maxsize", MAX_BYTES)

    async def process_response(self, request: Request, response: Response) -> Response:
        if (attempt := attempt_of(request)) and 200 <= response.status < 300:
            await self._take_turn()
            try:
                attempt.result = self._read(attempt, response)
            except PageError as error:
                attempt.result = Result(Outcome.OVER_LIMIT, str(error))
            if (page := attempt.result.page) and awaits_detector(page):
                async with self._turn:
                    await asyncio.to_thread(load_detector)
        return response

    async def _take_turn(self) -> None:
        """Let the page before this one be judged, and the request that takes its place go out.

        Answers that arrive together would otherwise pass each stage together, in one long pause
        of the event loop, with no request on the wire until the last of them is done.
        """
        async with self._turn:
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)

    def _cut_off_other_types(self, headers: Headers, request: Request) -> None:
        if (attempt := attempt_of(request)) and not attempt.row.request:
            media_type = _media_type(headers)
            if media_type not in _HTML_TYPES and not _may_be_listing(attempt.row, media_type):
                raise StopDownload(fail=False)

    def _read(self, attempt: Attempt, response: Response) -> Result:
        row, media_type = attempt.row, _media_type(response.headers)
        if _may_be_listing(row, media_type) and (listing := self._listing(row.url, response.body)):
            return listing
        if media_type in _HTML_TYPES:
            charset = http_content_type_encoding(_header(response.headers, "Content-Type"))
            html = decode_html(response.body, charset)
            if not is_binary(html):
                return self._page(attempt, html, response.headers)
        outcome = Outcome.CALLBACK if row.request else Outcome.NOT_HTML
        return Result(outcome, f"not HTML: {'binary' if media_type in _HTML_TYPES else media_type}")

    def _listing(self, url: str, body: bytes) -> Result | None:
        limit = self._options["FOCUS_SITEMAP_LIMIT"]
        entries = read_listing(body, url, limit) if limit and self._follows_links else None
        if entries is None:
            return None
        oldest = self._options.published_after
        entries = [entry for entry in entries if not entry.date or entry.date >= oldest]
        sitemaps = frozenset(entry.link.url for entry in entries if entry.is_sitemap)
        links = tuple(e.link for e in entries if e.is_sitemap or looks_like_page(e.link.url))
        return Result(Outcome.LISTING, page=Page(url, links=links), links=links, sitemaps=sitemaps)

    def _page(self, attempt: Attempt, html: str, headers: Headers) -> Result:
        page = segment(html, attempt.row.url)
        links = list(page.links)
        if self._follows_refresh and (refresh := _refresh(html, page.url)):
            seconds, url = refresh
            if seconds <= _STUB_SECONDS and len(page.text) < _STUB_LENGTH:
                attempt.redirect_to = url
            links.append(Link(url))
        directives = {*page.robots, *self._header_directives(headers)}
        if self._options["FOCUS_OBEY_NOFOLLOW"]:
            is_barred = directives & {"nofollow", "none"}
            links = [] if is_barred else [link for link in links if not link.nofollow]
        links = [link for link in links if self._follows_links and looks_like_page(link.url)]
        noindex = self._options["FOCUS_OBEY_NOINDEX"] and bool(directives & {"noindex", "none"})
        return Result(Outcome.PAGE, page=page, links=links, noindex=noindex)

    def _header_directives(self, headers: Headers) -> list[str]:
        directives: list[str] = []
        for header in headers.getlist("X-Robots-Tag"):
            value = header.decode("latin-1").lower()
            addressed = re.match(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", value)
            if addressed is None or addressed[1] == self._agent:
                directives += map(str.strip, (addressed[2] if addressed else value).split(","))
        return directives


def _header(headers: Headers, name: str) -> str:
    return (headers.get(name) or b"").decode("latin-1")


def _media_type(headers: Headers) -> str:
    return re.split("[;,]", _header(headers, "Content-Type"))[0].strip().lower()[:80]


def _is_sitemap(row: LinkRow) -> bool:
    is_named_so = row.flags & Flag.SEED and row.url.endswith((".xml", ".xml.gz"))
    return bool(row.flags & Flag.SITEMAP or is_named_so)


def _may_be_listing(row: LinkRow, media_type: str) -> bool:
    if row.flags & (Flag.SEED | Flag.SITEMAP | Flag.SEEN_BEFORE):
        return media_type in _HTML_TYPES or bool(_LISTING_TYPE.fullmatch(media_type))
    return media_type in _FEED_TYPES


def _refresh(html: str, own_url: str) -> tuple[float, str] | None:
    head = html[:_HEAD]
    if "refresh" not in head.lower():
        return None
    try:
        seconds, target = get_meta_refresh(head, own_url, ignore_tags=("script", "noscript"))
    except ValueError:
        return None
    url = resolve("", target or "")
    return (seconds or 0, url) if url and url_key(url) != url_key(own_url) else None
