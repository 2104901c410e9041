"""Asks a MediaWiki or a SearXNG server for pages, within that server's limits."""

import logging
import re
from abc import ABC, abstractmethod
from itertools import chain, zip_longest
from time import monotonic, sleep
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from crawler.extras.http import ServiceError, call
from crawler.utils.caller import given
from crawler.utils.secrets import check_login
from models.errors import FocusError
from models.page.urls import host_of, resolve, site_of

logger = logging.getLogger(__name__)

_TIMEOUT = 30.0
_TRIES = 3
_LONGEST_WAIT = 60.0
_WIKIMEDIA = re.compile(r"wiki(?:pedia|media|books|voyage|source|quote|news|versity)\.org")
_INTERVAL_WITHOUT_CONTACT = 6.5  # Wikimedia allows such clients ten requests a minute
_CITING_ARTICLES = 3


class Hits(NamedTuple):
    """What one search gave, best first."""

    pages: list[str]
    outside_links: list[str]


class SearchService(ABC):
    """One server. Its requests are `interval` seconds apart, or as far as it asks."""

    def __init__(self, url: str, user_agent: str, interval: float) -> None:
        self.host = host_of(resolve("", url) or "")
        self._url, _, query = url.partition("?")
        self._parameters = dict(parse_qsl(query))  # the user's own, such as language=de
        self._headers = {"User-Agent": user_agent}
        self._interval = interval
        self._ready_at = 0.0

    def search(self, query: str, count: int) -> Hits:
        """Return up to `count` pages. Raise `FocusError` if the server fails."""
        try:
            return self._search(query, count)
        except ServiceError as error:
            cause = self._explained(error)
        except (LookupError, TypeError, AttributeError, ValueError):
            cause = "its reply is not that of a MediaWiki or SearXNG server"
        raise FocusError(f"The search at {self.host} failed: {cause}.")

    @abstractmethod
    def _search(self, query: str, count: int) -> Hits: ...

    def _explained(self, error: ServiceError) -> str:
        return str(error)

    def _get(self, parameters: dict[str, Any], tries: int = _TRIES) -> Any:
        sleep(max(self._ready_at - monotonic(), 0))
        parameters = self._parameters | parameters
        try:
            reply = call("GET", self._url, _TIMEOUT, params=parameters, headers=self._headers)
        except ServiceError as error:
            wait = max(error.retry_after or 0, self._interval)
            self._ready_at = monotonic() + wait
            if error.retry_after is None or wait > _LONGEST_WAIT or tries == 1:
                raise
            return self._get(parameters, tries - 1)
        self._ready_at = monotonic() + self._interval
        return reply

    def _urls(self, hrefs: list[str]) -> list[str]:
        return [url for href in hrefs if (url := resolve(self._url, href))]


class MediaWiki(SearchService):
    """A wiki's `api.php`. It also gives the outside links of its best articles."""

    def _search(self, query: str, count: int) -> Hits:
        found = self._query(
            generator="search", gsrsearch=query, gsrwhat="text", gsrlimit=count, prop="info"
        )
        articles = sorted(found, key=lambda article: article["index"])
        best = [str(article["pageid"]) for article in articles[:_CITING_ARTICLES]]
        # One request for each: a reply holds 500 links, which one article may fill.
        citing = chain.from_iterable(self._query(pageids=id_, prop="extlinks") for id_ in best)
        cited = [[link["url"] for link in article.get("extlinks", [])] for article in citing]
        in_turn = [url for urls in zip_longest(*cited) for url in urls if url]
        return Hits(self._urls([article["fullurl"] for article in articles]), self._urls(in_turn))

    def _query(self, **parameters: Any) -> list[Any]:
        options = {"info": {"inprop": "url"}, "extlinks": {"ellimit": "max"}}[parameters["prop"]]
        reply = self._get(
            {"action": "query", "format": "json", "formatversion": 2} | parameters | options
        )
        if "error" in reply:
            raise ServiceError(f"the wiki says {str(reply['error']['code'])[:60]}")
        return list(reply.get("query", {}).get("pages", []))


class SearXNG(SearchService):
    """A SearXNG or searx server."""

    def _search(self, query: str, count: int) -> Hits:
        reply = self._get({"q": query, "format": "json"})
        # Some results are answers, and have no URL.
        pages = self._urls([result["url"] for result in reply["results"] if result.get("url")])
        if not pages and (failures := reply.get("unresponsive_engines")):
            causes = ", ".join(f"{engine} ({cause})" for engine, cause, *_ in failures)
            raise ServiceError(f"its engines do not respond: {causes[:200]}")
        return Hits(pages[:count], [])

    def _explained(self, error: ServiceError) -> str:
        hints = {403: "add json to search.formats in its settings.yml", 429: "its limiter is on"}
        return f"{error}; {hints[error.status]}" if error.status in hints else str(error)


def search_service(name: str, user_agent: str, delay: float, has_contact: bool) -> SearchService:
    """Return the client for one entry of FOCUS_SEARCH, or raise `FocusError`.

    Args:
        name: `wikipedia`, `wikipedia:de`, a wiki's `api.php` URL, or a SearXNG URL.
        user_agent: The User-Agent header.
        delay: The least seconds between two requests.
        has_contact: Whether `user_agent` says how to reach the user.
    """
    if edition := re.fullmatch(r"wikipedia(?::([a-z-]+))?", name.lower()):
        name = f"https://{edition[1] or 'en'}.wikipedia.org/w/api.php"
    check_login(name)
    if (url := resolve("", name)) is None:
        raise FocusError(
            "search must be wikipedia, the URL of a wiki's api.php, or that of a SearXNG server."
        )
    base, mark, query = name.partition("#")[0].partition("?")
    base = base.rstrip("/")
    if not base.endswith("api.php"):
        return SearXNG(f"{base.removesuffix('/search')}/search{mark}{query}", user_agent, delay)
    if _WIKIMEDIA.fullmatch(site_of(host_of(url))):
        delay = max(delay, 0.5 if has_contact else _INTERVAL_WITHOUT_CONTACT)
        if not has_contact:
            logger.warning(
                "Wikimedia asks for a contact, and searches are slow without one: "
                f"add {given('FOCUS_CONTACT', 'you@example.org')}."
            )
    return MediaWiki(f"{base}{mark}{query}", user_agent, delay)
