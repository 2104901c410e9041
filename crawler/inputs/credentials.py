"""Reads the headers and cookies that are meant for single sites. No message quotes their values."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings

from crawler.inputs import files
from models.errors import FocusError
from models.page.urls import host_of, origin_of, resolve

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_COOKIE_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^\s#]\S*)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/\S*)\s+"
    r"(?P<secure>TRUE|FALSE)\s+(?P<expires>-?\d+(?:\.\d*)?|)\s+(?P<name>\S+)(?:\s+(?P<value>.*))?",
    re.IGNORECASE,
)


class Cookie(NamedTuple):
    """One line of a cookies.txt file."""

    domain: str
    has_subdomains: bool
    path: str
    is_secure: bool
    pair: str

    def applies_to(self, url: str) -> bool:
        """Return whether a browser would send the cookie to `url`, by RFC 6265."""
        host, path = host_of(url), urlsplit(url).path
        return (
            (host == self.domain or (self.has_subdomains and host.endswith(f".{self.domain}")))
            and (path == self.path or path.startswith(f"{self.path.rstrip('/')}/"))
            and (url.startswith("https:") or not self.is_secure)
        )


class Credentials:
    """FOCUS_SITE_HEADERS and FOCUS_COOKIES_FILE."""

    def __init__(self, headers: Mapping[str, Mapping[str, str]], cookies: list[Cookie]) -> None:
        self._headers = headers
        self._cookies = cookies

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        """Read both settings. Raise `FocusError` if either is malformed."""
        file = settings["FOCUS_COOKIES_FILE"]
        cookies = list(_read_cookies(str(file))) if file else []
        return cls(dict(_read_headers(settings["FOCUS_SITE_HEADERS"] or {})), cookies)

    def headers_for(self, url: str) -> dict[str, str]:
        """Return the headers for one request."""
        if not (self._headers or self._cookies):
            return {}
        headers: dict[str, str] = {}
        for site in (host_of(url), origin_of(url)):
            headers |= self._headers.get(site, {})
        pairs = [cookie.pair for cookie in self._cookies if cookie.applies_to(url)]
        if cookies := "; ".join(filter(None, [headers.get("Cookie"), *pairs])):
            headers["Cookie"] = cookies
        return headers


def _read_headers(value: Any) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each host or origin with its headers."""
    if not isinstance(value, Mapping):
        path = files.find(str(value))
        try:
            value = json.loads("".join(files.lines(path)) if path else str(value))
        except ValueError:
            value = None
    if not (isinstance(value, Mapping) and all(isinstance(v, Mapping) for v in value.values())):
        raise FocusError(
            'FOCUS_SITE_HEADERS must be like {"docs.example.org": {"Cookie": "a=b"}}, '
            "or name a JSON file of that form."
        )
    for site, given in value.items():
        headers = {str(name).title(): str(text).strip() for name, text in given.items()}
        if not all(_HEADER_NAME.fullmatch(n) and text.isprintable() for n, text in headers.items()):
            raise FocusError(f"FOCUS_SITE_HEADERS has a header for {site} that is not one line.")
        for name in _names_of(site):
            yield name, headers


def _names_of(site: str) -> list[str]:
    """Return a bare host as it is, and a site with a scheme or port as its origins."""
    spellings = [site] if "://" in site else [f"http://{site}", f"https://{site}"]
    urls = [url for spelling in spellings if (url := resolve("", spelling))]
    if not urls or "*" in site:
        raise FocusError(f"FOCUS_SITE_HEADERS has {site!r}, which is not a host.")
    return list(map(origin_of, urls)) if re.search(r"://|:\d+/?$", site) else [host_of(urls[0])]


def _read_cookies(name: str) -> Iterator[Cookie]:
    """Yield the cookies of a file in Netscape's format, as browsers' add-ons and curl write it."""
    path, has_valid = files.require(name), False
    for number, line in enumerate(map(str.strip, files.lines(path)), 1):
        if not (match := _COOKIE_LINE.fullmatch(line)):
            if line and not line.startswith("#"):
                raise FocusError(f"{path}, line {number}: this is no cookie in Netscape's format.")
        elif not 0 < float(match["expires"] or 0) < time.time():
            has_valid = True
            subdomains, secure = (match[key].upper() == "TRUE" for key in ("subdomains", "secure"))
            domain, pair = match["domain"].lower(), f"{match['name']}={match['value'] or ''}"
            yield Cookie(domain.lstrip("."), subdomains, match["path"], secure, pair)
    if not has_valid:
        raise FocusError(f"{path} holds no cookie that is still valid; export it again.")
