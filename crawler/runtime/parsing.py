"""Turns a response into a `Result` with its page and links. Everything here is pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from scrapy.http import Headers

from crawler.frontier.lease import Result
from crawler.options import Options
from crawler.runtime.headers import header, robots_directives, with_header_links
from crawler.storage.records import Flag, LinkRow, Outcome
from models.page import Link, Page, PageError
from models.page.listing import read_listing
from models.page.readers import is_readable, looks_like_page, media_type_of, read_page

_XML_TYPE = re.compile(r"(application|text)/(x-)?((rss|atom|rdf)\+)?xml")
_MEDIA = ("image/", "audio/", "video/", "font/")
# A page this short that refreshes this soon is only a redirect.
_STUB_LENGTH = 500
_STUB_SECONDS = 15


@dataclass(frozen=True)
class ResponseParser:
    """Reads responses under one crawl's settings."""

    agent: str
    """The name by which robots directives address this crawler."""
    follows_links: bool
    follows_refresh: bool
    obeys_nofollow: bool
    obeys_noindex: bool
    sitemap_limit: int
    published_after: str

    @classmethod
    def from_options(cls, options: Options, *, follows_links: bool = True) -> Self:
        """Return the parser for these settings."""
        return cls(
            options.settings["USER_AGENT"].partition("/")[0].lower(),
            follows_links,
            options.settings.getbool("METAREFRESH_ENABLED"),
            options["FOCUS_OBEY_NOFOLLOW"],
            options["FOCUS_OBEY_NOINDEX"],
            options["FOCUS_SITEMAP_LIMIT"] if follows_links else 0,
            options.published_after,
        )

    def wants(self, row: LinkRow, headers: Headers) -> bool:
        """Return whether the body that follows these headers is worth downloading."""
        media_type = media_type_of(header(headers, "Content-Type"))
        return bool(row.request) or is_readable(media_type) or _may_be_sitemap(row, media_type)

    def parse(self, row: LinkRow, headers: Headers, body: bytes) -> Result:
        """Return the result of a 2xx response: a page, a sitemap or feed, or why it is neither."""
        try:
            if _may_be_sitemap(row, media_type_of(header(headers, "Content-Type"))) and (
                sitemap := self._sitemap(row.url, body)
            ):
                return sitemap
            page = _read(row.url, headers, body)
        except PageError as error:
            if error.reason != "not_html":
                return Result(Outcome.OVER_LIMIT, str(error))
            return Result(Outcome.CALLBACK if row.request else Outcome.NOT_HTML, str(error))
        page = with_header_links(page, headers)
        return self.result_of(page, robots_directives(headers, self.agent))

    def result_of(self, page: Page, header_directives: Iterable[str] = ()) -> Result:
        """Return the result of a page, with the links that may be followed."""
        links = list(page.links) if self.follows_links else []
        if self.follows_refresh and (refresh := page.refresh):
            if refresh.seconds <= _STUB_SECONDS and len(page.text) < _STUB_LENGTH:
                return Result(Outcome.REDIRECT, refresh.url)
            links += [Link(refresh.url)] * self.follows_links
        directives = {*page.robots, *header_directives}
        if self.obeys_nofollow:
            is_barred = directives & {"nofollow", "none"}
            links = [] if is_barred else [link for link in links if not link.nofollow]
        links = [link for link in links if looks_like_page(link.url)]
        noindex = self.obeys_noindex and bool(directives & {"noindex", "none"})
        return Result(Outcome.PAGE, page=page, links=links, noindex=noindex)

    def _sitemap(self, url: str, body: bytes) -> Result | None:
        entries = read_listing(body, url, self.sitemap_limit) if self.sitemap_limit else None
        if entries is None:
            return None
        entries = [e for e in entries if not e.date or e.date >= self.published_after]
        sitemaps = frozenset(entry.link.url for entry in entries if entry.is_sitemap)
        links = tuple(e.link for e in entries if e.is_sitemap or looks_like_page(e.link.url))
        return Result(Outcome.LISTING, page=Page(url, links=links), links=links, sitemaps=sitemaps)


def _read(url: str, headers: Headers, body: bytes) -> Page:
    content_type = header(headers, "Content-Type")
    if is_readable(media_type_of(content_type)) and (not body or body.isspace()):
        if not with_header_links(Page(url), headers).refresh:
            raise PageError("not_html", "an empty response")
    return read_page(body, url, content_type)


def _may_be_sitemap(row: LinkRow, media_type: str) -> bool:
    """Return whether to try the body as a sitemap or feed. Servers give those any media type."""
    if row.flags & Flag.SITEMAP:
        return True
    if row.flags & (Flag.SEED | Flag.SEEN_BEFORE):
        return not media_type.startswith(_MEDIA)
    return bool(_XML_TYPE.fullmatch(media_type))
