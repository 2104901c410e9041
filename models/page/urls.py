"""Resolves, compares and splits URLs."""

import re
from functools import cache, lru_cache
from hashlib import blake2b
from urllib.parse import quote, urlsplit, urlunsplit

import tldextract
from ada_url import join_url
from w3lib.url import safe_url_string

MAX_URL_LENGTH = 8_000

# Most URLs are so plain that they need no parsing, which saves over 3% of a crawl's time.
_PLAIN_ORIGIN = r"https?://(?:[a-z0-9-]{1,63}+\.)*[a-z][a-z0-9-]{0,62}+"
_PLAIN_PATH = r"(?:[\w~-][\w.~-]*+/)*(?:[\w~-][\w.~-]*+)?"
_ALREADY_NORMAL = re.compile(rf"{_PLAIN_ORIGIN}/{_PLAIN_PATH}", re.ASCII)
_PLAIN_LINK = re.compile(rf"((?!.*xn--){_PLAIN_ORIGIN})?/{_PLAIN_PATH}", re.ASCII)
_HOST = r"(?:[\w-]{1,63}+\.)*[\w-]{1,63}+\.?|\[[0-9a-f:.]+\]"
_HTTP_URL = re.compile(rf"(https?://)(?:[^/]*@)?((?:{_HOST})(?::[1-9]\d*)?)(/.*)", re.ASCII)
# `safe_url_string` leaves these characters alone, and skipping it saves 4% of a crawl's time.
_SAFE = re.compile(r"[\w.~!$&()*+,;=:@/?%-]*+", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_HARMLESS = re.compile(r"[\w~.!$'()*,:@-]", re.ASCII)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|sess(?:ion)?_?id|cfid|cftoken|oscsid|zenid"
_SESSION_IN_PATH = re.compile(rf";(?:{_SESSION})=[^/;]*", re.IGNORECASE)
# `sid` and `session` also name stories and conference sessions: only a long token is dropped.
_NOISE_PARAMETER = re.compile(
    rf"(?:utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|yclid|twclid|igshid|mc_[ce]id|_ga|_gl"
    rf"|_hsenc|_hsmi|mkt_tok|{_SESSION})(?:=.*)?|(?:sid|session)=(?=.*\d)(?=.*[a-z])\w{{16,}}",
    re.IGNORECASE,
)


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """Return the absolute HTTP URL that `href` names, without fragment or credentials.

    Links resolve as in a browser. The result is then escaped as Scrapy escapes a request's URL.

    Args:
        base: A URL that this function gave, or "".
        href: The link as the page has it.
        encoding: The page's encoding, in which a browser sends the query.

    Returns:
        The URL, or None if it has another scheme or is malformed.
    """
    href = href.partition("#")[0].strip()
    if len(href) > MAX_URL_LENGTH:
        return None
    if not href:
        return base or None
    if (plain := _PLAIN_LINK.fullmatch(href)) and (plain[1] or base):
        return href if plain[1] else origin_of(base) + href
    if not href.isascii() and "?" in href and not encoding.startswith("utf"):
        path, _, query = href.partition("?")
        href = f"{path}?{_NOT_ASCII.sub(lambda run: _encoded(run[0], encoding), query)}"
    try:
        return _clean(join_url(base or "about:blank", href))
    except ValueError:
        return None


def _encoded(text: str, encoding: str) -> str:
    return quote(text, safe="", encoding=encoding, errors="xmlcharrefreplace")


def _clean(url: str) -> str | None:
    """Return a URL that a browser would accept in our spelling, if it is one to crawl."""
    if not (match := _HTTP_URL.fullmatch(url)):
        return None
    scheme, host, rest = match.groups()
    url = f"{scheme}{host}{rest}".removesuffix("?" if rest.count("?") == 1 else "")
    return url if _SAFE.fullmatch(rest) else safe_url_string(url)


def normalise(url: str) -> str:
    """Return one spelling for all URLs of a page. Use it to compare, never to fetch."""
    if _ALREADY_NORMAL.fullmatch(url):
        return url
    parts = urlsplit(resolve("", url) or "")
    if not parts.scheme:
        return url
    path = _SESSION_IN_PATH.sub("", _ESCAPE.sub(_unescape, parts.path))
    parameters = _ESCAPE.sub(_unescape, parts.query).split("&")
    kept = [pair for pair in parameters if pair and not _NOISE_PARAMETER.fullmatch(pair)]
    kept.sort(key=lambda pair: pair.partition("=")[0])
    return urlunsplit((parts.scheme, parts.netloc.removesuffix("."), path, "&".join(kept), ""))


def _unescape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _HARMLESS.match(character) else escape[0].upper()


def text_key(text: str) -> int:
    """Return a stable 63-bit hash, which fits a database's signed integer."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


@lru_cache(maxsize=16_384)
def url_key(url: str) -> int:
    """Return the key of a URL in the seen set."""
    return text_key(normalise(url))


def origin_of(url: str) -> str:
    """Return the scheme, host and port of a URL that `resolve` gave."""
    return "/".join(url.split("/", 3)[:3])


def host_of(url: str) -> str:
    """Return the host of a URL that `resolve` gave, without port or brackets."""
    netloc = url.split("/", 3)[2]
    if netloc.startswith("["):
        return netloc[1 : netloc.index("]")]
    return netloc.partition(":")[0].removesuffix(".")


@lru_cache(maxsize=16_384)
def site_of(host: str) -> str:
    """Return the registered domain, or the whole host when its suffix is unknown."""
    return _suffixes()(host).top_domain_under_public_suffix or host


@cache
def _suffixes() -> tldextract.TLDExtract:
    # The bundled list, or tldextract goes online. Private suffixes keep github.io's users apart.
    return tldextract.TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True
    )
