"""Turns a response into a `Result` with its page and links. Everything here is pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from scrapy.http import Headers

from crawler.frontier.logout import LOGS_OUT, is_logout
from crawler.frontier.result import Result
from crawler.options import Options
from crawler.parsing.formats import PDF, Formats, document_type, is_document, is_pdf
from crawler.parsing.headers import header, robots_directives, with_header_links
from crawler.storage.base import to_json
from crawler.storage.records import Flag, LinkRow, Outcome, Part
from crawler.utils.agents import product_token
from models.page import Link, Page, PageError
from models.page.readers import media_type_of, read_page
from models.page.segment import segment_document
from models.page.sitemaps import read_sitemap

_XML_TYPE = re.compile(r"(application|text)/(x-)?((rss|atom|rdf)\+)?xml")
_MEDIA = ("image/", "audio/", "video/", "font/")
_UNREADABLE = ("encrypted", "scanned", "broken")
# A page this short that refreshes this soon is only a redirect.
_STUB_LENGTH = 500
_STUB_SECONDS = 15


@dataclass(frozen=True)
class ResponseParser:
    """Reads responses under one crawl's settings."""

    agent: str
    """The name by which robots directives address this crawler."""
    formats: Formats
    follows_links: bool
    follows_refresh: bool
    obeys_nofollow: bool
    obeys_noindex: bool
    sitemap_limit: int
    published_after: str
    is_logged_in: bool = False
    """Whether links that log out must be left alone."""

    @classmethod
    def from_options(cls, options: Options, *, follows_links: bool = True) -> Self:
        """Return the parser for these settings."""
        return cls(
            product_token(options.settings),
            Formats.from_options(options),
            follows_links,
            options.settings.getbool("METAREFRESH_ENABLED"),
            options["FOCUS_OBEY_NOFOLLOW"],
            options["FOCUS_OBEY_NOINDEX"],
            options["FOCUS_SITEMAP_LIMIT"] if follows_links else 0,
            options.published_after,
        )

    def wants(self, row: LinkRow, headers: Headers) -> bool:
        """Return whether the body that follows these headers is worth downloading."""
        media_type = _media_type(row, headers)
        return bool(row.request) or self._reads(row, media_type) or _may_be_sitemap(row, media_type)

    def has_pdf(self, row: LinkRow, headers: Headers, body: bytes) -> bool:
        """Return whether the body must be converted to HTML, and go to `parse_pdf`."""
        if not self._reads(row, PDF):
            return False
        media_type = _media_type(row, headers)
        return is_pdf(body) or (media_type == PDF and not _may_be_sitemap(row, media_type))

    def parse(self, row: LinkRow, headers: Headers, body: bytes) -> Result:
        """Return the result of a 2xx response: a page, a sitemap or a feed.

        Raises:
            PageError: If it is none of these. `unreadable_result` gives the result then.
        """
        media_type = _media_type(row, headers)
        if _may_be_sitemap(row, media_type) and (sitemap := self._sitemap(row.url, body)):
            return sitemap
        if not self._reads(row, media_type):
            raise PageError("not_html", f"not HTML: {media_type}")
        if media_type == PDF:
            raise PageError("broken", "PDF: broken")
        _, semicolon, parameters = header(headers, "Content-Type").partition(";")
        page = read_page(body, row.url, media_type + semicolon + parameters)
        return self.result_under(headers, page)

    def parse_pdf(self, row: LinkRow, headers: Headers, html: str) -> Result:
        """Return the result of a PDF that has been converted. Raise as `parse` does."""
        return self.result_under(headers, segment_document(html, row.url, PDF))

    def result_under(self, headers: Headers, page: Page) -> Result:
        """Return the result of a page that came with these headers."""
        directives = robots_directives(headers, self.agent)
        return self.result_of(with_header_links(page, headers), directives)

    def result_of(self, page: Page, header_directives: Iterable[str] = ()) -> Result:
        """Return the result of a page, with the links that may be followed."""
        links = list(page.links) if self.follows_links else []
        if self.follows_refresh and (refresh := page.refresh):
            if refresh.seconds <= _STUB_SECONDS and len(page.text) < _STUB_LENGTH:
                return Result(Outcome.REDIRECT, refresh.url)
            links += [Link(refresh.url)] * self.follows_links
        directives = {*page.robots_for(self.agent), *header_directives}
        if self.obeys_nofollow:
            is_barred = directives & {"nofollow", "none"}
            links = [] if is_barred else [link for link in links if not link.nofollow]
        noindex = self.obeys_noindex and bool(directives & {"noindex", "none"})
        return self._skip_files(Result(Outcome.PAGE, page=page, links=links, noindex=noindex))

    def _reads(self, row: LinkRow, media_type: str) -> bool:
        # A document that a spider's callback asked for is that callback's to read.
        return self.formats.reads(media_type) and not (row.request and is_document(media_type))

    def _sitemap(self, url: str, body: bytes) -> Result | None:
        entries = read_sitemap(body, url, self.sitemap_limit) if self.sitemap_limit else None
        if entries is None:
            return None
        entries = [e for e in entries if not e.date or e.date >= self.published_after]
        sitemaps = frozenset(entry.link.url for entry in entries if entry.is_sitemap)
        links = [entry.link for entry in entries]
        result = Result(Outcome.SITEMAP, page=Page(url), links=links, sitemaps=sitemaps)
        result = self._skip_files(result)
        result.page = Page(url, links=tuple(result.links))
        return result

    def _skip_files(self, result: Result) -> Result:
        """Take the files that are not worth a request out of the links, and record them."""
        assert result.page is not None
        causes = {
            link.url: cause
            for link in result.links
            if (cause := self._reason_to_skip(link, result.page))
            and link.url not in result.sitemaps
        }
        if causes:
            result.links = [link for link in result.links if link.url not in causes]
            result.parts[Part.SKIPPED_FILES] = to_json(causes)
        return result

    def _reason_to_skip(self, link: Link, source: Page) -> str | None:
        if self.is_logged_in and is_logout(link.url, link.anchor):
            return LOGS_OUT
        return self.formats.reason_to_skip(link.url, source)


def unreadable_result(row: LinkRow, error: PageError) -> Result:
    """Return the result of a response that could not be read."""
    if error.reason == "not_html":
        return Result(Outcome.CALLBACK if row.request else Outcome.NOT_HTML, str(error))
    outcome = Outcome.UNREADABLE if error.reason in _UNREADABLE else Outcome.OVER_LIMIT
    return Result(outcome, str(error))


def _media_type(row: LinkRow, headers: Headers) -> str:
    stated = media_type_of(header(headers, "Content-Type"))
    return document_type(stated, row.url, header(headers, "Content-Disposition"))


def _may_be_sitemap(row: LinkRow, media_type: str) -> bool:
    """Return whether to try the body as a sitemap or feed. Servers give those any media type."""
    if row.flags & Flag.SITEMAP:
        return True
    if row.flags & (Flag.SEED | Flag.SEEN_BEFORE):
        return not media_type.startswith(_MEDIA)
    return bool(_XML_TYPE.fullmatch(media_type))
