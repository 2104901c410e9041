"""Keeps the logins in URLs out of messages, and away from the wrong hosts and from proxies."""

import re
from typing import Any
from urllib.parse import urlsplit

from scrapy.http import Headers

from crawler.utils.networks import is_private_name, is_public, literal_address
from models.errors import FocusError

_LOGIN = re.compile(
    # A password may hold any character. But in `host:8000/@ann` there is none.
    r"(?<=://)(?:[^/\s:]*:(?!\d+(?:/|$|\s))\S*|[^/\s]*)(?=@)"
)
_AT_AFTER_HOST = re.compile(r"(?:\w+://)?+([^/\\?#]*:[^/\\?#]*)([/\\?#].*)@([^/?#]*)", re.DOTALL)
_SECRET_NAME = re.compile(
    r"cookie|auth(?!ors?(?![a-z]))|pass(?:w|phrase|code|(?![a-z]))|pwd|token|secret|session"
    r"|credential|signature|(?:api|access|private|subscription|[-_])key",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"^(?:bearer|basic|token) |(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|[a-f\d-]{36}",
    re.IGNORECASE,
)
# These may hold an id or a boundary, which belongs to the one request.
_STANDARD_HEADER = re.compile("accept|content-|if-|origin|referer|user-agent", re.IGNORECASE)


def names_secret(text: str) -> bool:
    """Return whether a header's or field's name, or a form, has a word for a credential."""
    return bool(_SECRET_NAME.search(text))


def is_secret_header(name: str, value: object) -> bool:
    """Return whether a header is named like a credential, or has a value that looks like one."""
    values = Headers({name: value}).getlist(name)
    has_token = any(_TOKEN.search(each.decode("latin-1")) for each in values)
    return names_secret(name) or (has_token and not _STANDARD_HEADER.match(name))


def is_login_header(name: str, value: object) -> bool:
    """Return whether a header is a credential that is meant for the site, and not for a proxy."""
    return is_secret_header(name, value) and not name.lower().startswith("proxy-")


def without_logins(text: str) -> str:
    """Return a message with stars for the user and password of each URL in it."""
    return _LOGIN.sub("***", text)


def drop_login(url: str) -> str:
    """Return a URL, or a pattern of URLs, without its user and password."""
    return re.sub(r"^(\w+://)[^/]*@", r"\1", url)


def quotable(typed: str) -> str:
    """Return the start of what a user has typed as a URL, without what may be a password."""
    scheme, rest = re.split(r"(?<=://)", typed, maxsplit=1) if "://" in typed else ("", typed)
    if re.search(":.*@", rest, re.DOTALL):
        rest = rest.rpartition("@")[2]
    else:  # a space or comma in the password may have cut off the rest
        rest = re.sub(r"^([^/:\[\s]*:)(?!\d+(?:[/?#]|$))\S+", r"\1***", rest)
    return repr((scheme + rest)[:100])


def check_login(url: str, where: str = "") -> None:
    """Refuse a URL whose password may hold a bare /, ? or #, and so pass for host and path.

    Also refuse one that `urlsplit` cannot read, since its error would quote the password.
    """
    try:
        urlsplit(url if "://" in url else f"//{url}")
    except ValueError:
        raise FocusError(
            f"{where}The URL that ends in {quotable(url)} is malformed. In a password, "
            "percent-encode all but letters and digits."
        ) from None
    if not (parts := _AT_AFTER_HOST.match(url)):
        return
    start, path, after = parts.groups()
    host, _, port = start.rpartition("@")[2].partition(":")
    if literal_address(host) or host.startswith("["):
        return
    is_host = port.isdigit() or ("." in host and "@" in start)
    is_handle = path.endswith("/") and ("." in host or "." not in after)  # as in host:8000/@ann
    names_host = "." in after or ":" in after or after == "localhost" or "." not in host
    if not is_host or (names_host and not is_handle):
        raise FocusError(
            f"{where}The URL that ends in {quotable(url)} has an @ after a /, ? or #. In a "
            "password, write those as %2F, %3F and %23; in a path, write @ as %40."
        )


def proxies_for(url: str, *, has_secret: bool) -> dict[str, Any]:
    """Return the `proxies` for a call of `requests` to one of the user's own services.

    The environment's proxy is there for the crawl. It cannot reach a local server, and over plain
    http it would read the secret.
    """
    parts = urlsplit(url)
    host = parts.hostname or ""
    address = literal_address(host)
    is_local = not is_public(address) if address else is_private_name(host)
    is_direct = is_local or (has_secret and parts.scheme == "http")
    return dict.fromkeys(["http", "https", "all"]) if is_direct else {}
