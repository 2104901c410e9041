"""Finds seeds through the search services that the user has named."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from crawler.extras.search.clients import Hits, search_service
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow
from crawler.utils.caller import given
from crawler.workflows.seeds import Searches
from models.errors import FocusError
from models.page import Page
from models.page.readers import looks_like_page
from models.page.urls import host_of, site_of, url_key
from models.topic import TopicFilter

_MAX_TOPICS = 5
_MAX_QUERIES = 30
_FEWEST_HITS, _MOST_HITS = 3, 20
_BUDGET_SHARE = 0.1  # for the pages of one round of searches, and half as much for outside links
_OUTSIDE_LINKS = 200
_LEARNED_WORDS = 2


class SeedFinder:
    """Chooses queries, and turns their hits into links. A job never sends a query twice."""

    def __init__(self, options: Options, searches: Searches) -> None:
        has_contact = bool(options["FOCUS_CONTACT"])
        self._services = [
            search_service(name, options.user_agent, options["DOWNLOAD_DELAY"], has_contact)
            for name in options["FOCUS_SEARCH"]
        ]
        self._budget = options["FOCUS_BUDGET"]
        self._searches = searches

    def first_links(self, topic_filter: TopicFilter) -> list[LinkRow]:
        """Make a job's first searches, and return the links to crawl."""
        if not (queries := self.next_queries(topic_filter)):
            raise FocusError(
                f"A search needs words: add {given('FOCUS_TOPIC', '...')} or examples."
            )
        hits = self.search(queries)
        self._searches.first_urls = [row.url for row in hits if row.urgent]
        return hits

    def next_queries(self, topic_filter: TopicFilter, finds: Iterable[Page] = ()) -> list[str]:
        """Return the topics that are not yet searched for, or else one with words from `finds`."""
        topics = topic_filter.queries()[:_MAX_TOPICS]
        if unasked := [topic for topic in topics if topic not in self._searches.queries]:
            return unasked
        used = " ".join(self._searches.queries).lower()
        words = Counter(
            word
            for page in finds
            for word, weight in topic_filter.explain(page)
            if weight > 0 and word.isalpha() and word.lower().removesuffix("s") not in used
        )
        if not (words and topics) or len(self._searches.queries) >= _MAX_QUERIES:
            return []
        topic = topics[len(self._searches.queries) % len(topics)]
        return [" ".join([topic, *(word for word, _ in words.most_common(_LEARNED_WORDS))])]

    def search(self, queries: Sequence[str]) -> list[LinkRow]:
        """Send the queries to every service, and return the links to crawl. This blocks."""
        share = _BUDGET_SHARE * self._budget / (len(queries) * len(self._services))
        count = min(max(int(share), _FEWEST_HITS), _MOST_HITS) if self._budget else _MOST_HITS
        hits = [service.search(query, count) for query in queries for service in self._services]
        self._searches.queries += queries
        found_hosts = {host_of(url) for hit in hits for url in hit.pages}
        self._searches.hosts |= found_hosts & {service.host for service in self._services}
        return _rows(hits, count // 2 * len(hits))


def _rows(hits: list[Hits], urgent_outside: int) -> list[LinkRow]:
    """Return the pages and some sites that they cite as urgent links, and other sites as plain.

    None is flagged as a seed: a search's results must not open private addresses.
    """
    pages = _in_turn(hit.pages for hit in hits)
    cited = list(filter(looks_like_page, _in_turn(hit.outside_links for hit in hits)))
    by_site = {site_of(host_of(url)): url for url in reversed(cited)}
    outside = sorted(by_site.values(), key=cited.index)[:_OUTSIDE_LINKS]
    urgent = {*pages, *outside[:urgent_outside]}
    return [
        LinkRow(url_key(url), url, flags=Flag.URGENT.value * (url in urgent))
        for url in dict.fromkeys(pages + outside)
    ]


def _in_turn(lists: Iterable[list[str]]) -> list[str]:
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))
