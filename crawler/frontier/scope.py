"""Decides which URLs a job may fetch at all."""

import logging
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from string import punctuation
from urllib.parse import quote, urlsplit

from crawler.frontier.logout import is_logout
from crawler.utils.secrets import drop_login
from models.errors import FocusError
from models.page.readers import UNREADABLE_EXTENSIONS
from models.page.urls import host_of, resolve, site_of

logger = logging.getLogger(__name__)

_DOMAIN = re.compile(r"(?:\*?\.)?([^\s/*?=]+)")
_FILE_ENDINGS = "|".join(["php|aspx?|jsp|cgi|s?html?|xml|pdf", *sorted(UNREADABLE_EXTENSIONS)])
# A bare word, or a name that ends as a file's does, is no domain of the open web.
_PATH_LIKE = re.compile(rf"^[^.]*$|\.(?:{_FILE_ENDINGS})$", re.IGNORECASE)


class Scope:
    """The URLs that the settings allow.

    Args:
        domains: FOCUS_ALLOWED_DOMAINS: domains, or the word `seeds`.
        denied: FOCUS_DENY, as `UrlFilter` takes it.
        seeds: The seeds' URLs.
        depth_limit: DEPTH_LIMIT.
        url_length_limit: URLLENGTH_LIMIT.
        allowed: FOCUS_ALLOW. Seeds and sitemaps need not match it.
        is_logged_in: Whether the crawl has credentials, and so must not log out.
        stays_on_site: FOCUS_SITE. It narrows `domains` further.
    """

    def __init__(
        self,
        domains: Iterable[str] = (),
        denied: Iterable[str] = (),
        seeds: Iterable[str] = (),
        depth_limit: int = 0,
        url_length_limit: int = 0,
        allowed: Iterable[str] = (),
        is_logged_in: bool = False,
        stays_on_site: bool = False,
    ) -> None:
        self.is_logged_in = is_logged_in
        self._seeds = list(seeds)
        self._sites = UrlFilter("FOCUS_ALLOWED_DOMAINS", ())
        self._sites.domains.update(self._domains(list(domains)))
        self._own_sites = UrlFilter("FOCUS_SITE", ())
        self._own_sites.domains.update(self.seed_sites if stays_on_site else ())
        self._denied = UrlFilter("FOCUS_DENY", denied)
        self._allowed = UrlFilter("FOCUS_ALLOW", allowed)
        self._limits = depth_limit, url_length_limit

    @cached_property
    def seed_sites(self) -> list[str]:
        """The seeds' sites. Few crawls need them, and many seeds make them costly."""
        return sorted({site_of(host_of(seed)) for seed in self._seeds})

    def admits(self, url: str, depth: int = 0, *, is_sitemap: bool = False) -> bool:
        """Return whether a link at this depth may be fetched."""
        depth_limit, length_limit = self._limits
        if 0 < depth_limit < depth or 0 < length_limit < len(url):
            return False
        if self.denies(url) or (self._sites and not self._sites(url)):
            return False
        if self._own_sites and not self._own_sites(url):
            return False
        return is_sitemap or not (depth and self._allowed) or self._allowed(url)

    def denies(self, url: str) -> bool:
        """Return whether FOCUS_DENY rules the URL out, or it would end the user's session."""
        return bool(self._denied and self._denied(url)) or (self.is_logged_in and is_logout(url))

    def signature(self) -> str:
        """Return a text that is equal for scopes that admit the same links."""
        filters = self._sites, self._denied, self._allowed, self._own_sites
        return repr(([(sorted(f.domains), f.patterns) for f in filters], self._limits))

    def _domains(self, entries: list[str]) -> Iterable[str]:
        for entry in entries:
            if entry.lower() == "seeds":
                yield from self.seed_sites
            elif url := _as_url(entry):
                yield host_of(url)
            else:
                raise FocusError(f"FOCUS_ALLOWED_DOMAINS has {entry!r}, which is not a domain.")
        if paths := [entry for entry in entries if urlsplit(_as_url(entry) or "").path[1:]]:
            logger.warning(
                "FOCUS_ALLOWED_DOMAINS admits whole domains, and ignores the path in %s. "
                "To stay under that path, use FOCUS_ALLOW.",
                paths[0],
            )


class UrlFilter:
    """Matches URLs against domains, which include their subdomains, and patterns.

    A pattern matches anywhere in a URL, with `*` for any text; `re:` starts a regular expression.
    """

    def __init__(self, setting: str, entries: Iterable[str]) -> None:
        self.domains: set[str] = set()
        self.patterns: list[str] = []
        self._compiled: list[re.Pattern[str]] = []
        for entry in entries:
            try:
                self._add(entry)
            except re.error as error:
                raise FocusError(f"{setting} has a bad pattern, {entry!r}: {error}.") from None

    def __bool__(self) -> bool:
        return bool(self.domains or self.patterns)

    def __call__(self, url: str) -> bool:
        if self.domains and not self.domains.isdisjoint(_parent_domains(host_of(url))):
            return True
        return any(pattern.search(url) for pattern in self._compiled)

    def _add(self, entry: str) -> None:
        pattern = entry.removeprefix("re:")
        if pattern == entry:
            entry = drop_login(entry)  # no link has one, and the patterns are stored
            if url := _DOMAIN.fullmatch(entry) and _as_url(entry):
                self.domains.add(host_of(url))
                if not _PATH_LIKE.search(entry):
                    return
            pieces = entry.strip("*").split("*")
            pattern = ".*".join(re.escape(quote(piece, safe=punctuation)) for piece in pieces)
        self.patterns.append(pattern)
        self._compiled.append(re.compile(pattern))


def _as_url(entry: str) -> str | None:
    return resolve("", entry if "://" in entry else f"http://{entry.lstrip('*.')}")


@lru_cache(maxsize=16_384)
def _parent_domains(host: str) -> tuple[str, ...]:
    labels = host.split(".")
    return tuple(".".join(labels[start:]) for start in range(len(labels)))
