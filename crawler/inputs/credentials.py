"""Reads the headers and cookies that are meant for single sites. No message quotes their values."""

import json
import re
from collections.abc import Iterator, Mapping
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, Self
from urllib.request import Request

from requests.cookies import create_cookie
from scrapy.settings import BaseSettings

from crawler.inputs import files
from crawler.utils.secrets import quotable
from models.errors import FocusError
from models.page.urls import host_of, origin_of, resolve

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_COOKIE_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^\s#]\S*)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/\S*)\s+"
    r"(?P<secure>TRUE|FALSE)\s+(?P<expires>-?\d+(?:\.\d*)?|)\s+(?P<name>\S+)(?:\s+(?P<value>.*))?",
    re.IGNORECASE,
)
_AS_A_BROWSER = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class Credentials:
    """FOCUS_SITE_HEADERS and FOCUS_COOKIES_FILE."""

    def __init__(self, headers: Mapping[str, Mapping[str, str]], cookies: CookieJar) -> None:
        self._headers = headers
        self._cookies = cookies
        self._is_empty = not (headers or cookies)

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        """Read both settings. Raise `FocusError` if either is malformed."""
        cookies = CookieJar(_AS_A_BROWSER)
        if file := settings["FOCUS_COOKIES_FILE"]:
            _read_cookies(str(file), cookies)
        return cls(dict(_read_headers(settings["FOCUS_SITE_HEADERS"] or {})), cookies)

    def headers_for(self, url: str, *, is_exposed: bool = False) -> dict[str, str]:
        """Return the headers for one request. If it `is_exposed`, a bare host's are left out."""
        if self._is_empty:
            return {}
        headers: dict[str, str] = {}
        for site in [origin_of(url)] if is_exposed else [host_of(url), origin_of(url)]:
            headers |= self._headers.get(site, {})
        self._cookies.add_cookie_header(request := Request(url))
        if cookies := "; ".join(
            filter(None, [headers.get("Cookie"), request.get_header("Cookie")])
        ):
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
        headers = {str(n).title(): str(v).strip() for n, v in given.items() if v is not None}
        if not all(_HEADER_NAME.fullmatch(n) and text.isprintable() for n, text in headers.items()):
            raise FocusError(
                f"FOCUS_SITE_HEADERS has a header for {quotable(site)} that is not one line."
            )
        for name in _names_of(site):
            yield name, headers


def _names_of(site: str) -> list[str]:
    """Return a bare host as it is, and a site with a scheme or port as its origins."""
    spellings = [site] if "://" in site else [f"http://{site}", f"https://{site}"]
    urls = [url for spelling in spellings if (url := resolve("", spelling))]
    if not urls or "*" in site:
        raise FocusError(f"FOCUS_SITE_HEADERS has {quotable(site)}, which is not a host.")
    return list(map(origin_of, urls)) if re.search(r"://|:\d+/?$", site) else [host_of(urls[0])]


def _read_cookies(name: str, jar: CookieJar) -> None:
    """Add the cookies of a file in Netscape's format, as browsers' add-ons and curl write it.

    `MozillaCookieJar` would drop session cookies, and quote a bad line, with its secret.
    """
    if "=" in name and not files.find(name):
        raise FocusError("FOCUS_COOKIES_FILE names no file. Put a cookie in FOCUS_SITE_HEADERS.")
    path = files.require(name)
    for number, line in enumerate(map(str.strip, files.lines(path)), 1):
        if match := _COOKIE_LINE.fullmatch(line):
            jar.set_cookie(_cookie(match))
        elif line and not line.startswith("#"):
            raise FocusError(f"{path}, line {number}: this is no cookie in Netscape's format.")
    jar.clear_expired_cookies()
    if not jar:
        raise FocusError(f"{path} holds no cookie that is still valid; export it again.")


def _cookie(line: re.Match[str]) -> Cookie:
    host, expires = line["domain"].lower().lstrip("."), int(float(line["expires"] or 0))
    cookie: Cookie = create_cookie(  # type: ignore[no-untyped-call]
        line["name"],
        line["value"] or "",
        domain=host if "." in host else f"{host}.local",  # as the jar calls a name without a dot
        path=line["path"],
        secure=line["secure"].upper() == "TRUE",
        expires=expires if expires > 0 else None,
    )
    cookie.domain_specified = line["subdomains"].upper() == "TRUE"
    return cookie
