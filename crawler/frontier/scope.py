"""Decides which URLs a job may fetch at all."""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import punctuation
from urllib.parse import quote

from models.errors import FocusError
from models.page.readers import UNREADABLE_EXTENSIONS
from models.page.urls import host_of, resolve, site_of

_DOMAIN = re.compile(r"(?:\*?\.)?([^\s/*?=]+)")
# A bare word, or a name that ends as a file's does, is no domain of the open web.
_PATH_LIKE = re.compile(
    rf"^[^.]*$|\.(?:php|aspx?|jsp|cgi|s?html?|xml|pdf|{'|'.join(sorted(UNREADABLE_EXTENSIONS))})$",
    re.IGNORECASE,
)


class Scope:
    """The URLs that the settings allow.

    `allowed` holds domains, or the word `seeds`. `denied` holds domains and URL patterns. A pattern
    matches anywhere in a URL, with `*` for any text; `re:` starts a regular expression.
    """

    def __init__(
        self,
        allowed: Iterable[str] = (),
        denied: Iterable[str] = (),
        seeds: Iterable[str] = (),
        depth_limit: int = 0,
        url_length_limit: int = 0,
    ) -> None:
        self.seed_sites = sorted({site_of(host_of(seed)) for seed in seeds})
        self._allowed: set[str] = set()
        for entry in allowed:
            self._allowed.update(self.seed_sites if entry.lower() == "seeds" else [_domain(entry)])
        self._denied: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        for entry in denied:
            self._deny(entry)
        self._limits = depth_limit, url_length_limit
        self._admits_host = lru_cache(maxsize=16_384)(self._check_host)

    def admits(self, url: str, depth: int = 0) -> bool:
        """Return whether a link at this depth may be fetched."""
        depth_limit, length_limit = self._limits
        if 0 < depth_limit < depth or 0 < length_limit < len(url):
            return False
        if self._patterns and any(pattern.search(url) for pattern in self._patterns):
            return False
        return not (self._allowed or self._denied) or self._admits_host(host_of(url))

    def signature(self) -> str:
        """Return a text that is equal for scopes that admit the same links."""
        patterns = [pattern.pattern for pattern in self._patterns]
        return repr((sorted(self._allowed), sorted(self._denied), patterns, self._limits))

    def _check_host(self, host: str) -> bool:
        labels = host.split(".")
        domains = {".".join(labels[start:]) for start in range(len(labels))}
        return not domains & self._denied and (not self._allowed or bool(domains & self._allowed))

    def _deny(self, entry: str) -> None:
        if entry.startswith("re:"):
            try:
                self._patterns.append(re.compile(entry[3:]))
            except re.error as error:
                raise FocusError(f"FOCUS_DENY has a bad pattern, {entry!r}: {error}.") from None
            return
        host = _host(entry) if _DOMAIN.fullmatch(entry) else None
        if host:
            self._denied.add(host)
        if not host or _PATH_LIKE.search(entry):
            pieces = [
                re.escape(quote(piece, safe=punctuation)) for piece in entry.strip("*").split("*")
            ]
            self._patterns.append(re.compile(".*".join(pieces)))


def _host(entry: str) -> str | None:
    url = resolve("", entry if "://" in entry else f"http://{entry.lstrip('*.')}")
    return host_of(url) if url else None


def _domain(entry: str) -> str:
    if host := _host(entry):
        return host
    raise FocusError(f"FOCUS_ALLOWED_DOMAINS has {entry!r}, which is not a domain.")
