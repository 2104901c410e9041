"""What has become of an earlier job's results, going by the fetches of the job that follows it."""

from collections import Counter
from collections.abc import Set
from enum import StrEnum
from functools import cached_property

from crawler.storage.base import Store, load_json
from crawler.storage.records import GONE_CAUSES, Fetch, Outcome, Part, Status
from crawler.storage.versions import Version, differs, inherited_versions, latest_versions
from models.page.urls import host_of, url_key
from models.verdict import NO_TEXT, UNWANTED_TYPES

_MAY_PASS = (UNWANTED_TYPES["error"], NO_TEXT)
_NO_PAGE = (Outcome.ERROR, Outcome.REFUSED, Outcome.REDIRECT)


class Change(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    MOVED = "moved"
    """It redirects to a result: for good, or to its own text."""
    GONE = "gone"
    """It is deleted, says noindex or is no longer wanted."""


class Changes:
    """The changes that a `since` job has seen. A failure that may pass is never one.

    Attributes:
        by_url: The change of each page that has one, in the order of the fetches.
        unchecked: The earlier results that the job has not asked for.
    """

    def __init__(self, store: Store) -> None:
        self._store, versions = store, inherited_versions(store)
        self._versions = versions
        self._earlier = {url for url, version in versions.items() if version.is_result}
        self._latest: dict[str, Fetch] = {}
        self._found: set[str] = set()
        self._differing: set[str] = set()
        self._permanent: set[int] = set()
        self._copied: set[str] = set()
        for fetch, parts in store.journal(parts=[Part.VERSION, Part.PERMANENT]):
            self._latest[fetch.url] = fetch
            if fetch.found:
                self._found.add(fetch.url)
            if Part.PERMANENT in parts:
                self._permanent.add(fetch.number)
            if fetch.outcome == Outcome.DUPLICATE:
                self._copied.add(fetch.detail)
            if fetch.outcome == Outcome.OLD and fetch.url in self._earlier:
                self._differing |= {fetch.url} if differs(versions[fetch.url], parts) else set()
        self._failing_hosts = self._hosts_that_miss_everything(versions.keys())
        changes = {url: self._change_of(fetch) for url, fetch in self._latest.items()}
        self.by_url = {url: change for url, change in changes.items() if change}
        self.unchecked = self._earlier - self._latest.keys()

    @property
    def departed(self) -> list[str]:
        """The URLs of the pages that have moved or gone."""
        return [url for url, change in self.by_url.items() if change in (Change.MOVED, Change.GONE)]

    @property
    def departed_before(self) -> list[str]:
        """The URLs of the pages that earlier jobs saw move or go, and that are not back."""
        versions = self._versions.items()
        return [url for url, v in versions if (v.is_gone or v.is_moved) and url not in self._found]

    def describe(self) -> str:
        """Return the counts, such as "2 new, 1 changed, 0 moved, 0 gone"."""
        counts = Counter(self.by_url.values())
        return ", ".join(f"{counts[change]:,} {change}" for change in Change)

    def _hosts_that_miss_everything(self, known: Set[str]) -> set[str]:
        """Return the hosts that served no page, and on which even a seed or a hub was missing."""
        fetches = self._latest.values()
        starts = {*load_json(self._store, "seeds", []), *(known - self._earlier)}
        missing = [fetch.url for fetch in fetches if fetch.detail in GONE_CAUSES]
        counts = Counter(map(host_of, missing))
        suspect = {host_of(url) for url in missing if url in starts and counts[host_of(url)] > 1}
        return suspect - {host_of(f.url) for f in fetches if f.outcome not in _NO_PAGE}

    def _change_of(self, fetch: Fetch) -> Change | None:
        if fetch.url not in self._earlier:
            return Change.NEW if fetch.url in self._found else None
        if fetch.url in self._found or fetch.url in self._differing:
            return Change.CHANGED
        if fetch.outcome == Outcome.REDIRECT:
            return self._after_redirects(fetch)
        return Change.GONE if self._is_gone(fetch) else None

    def _after_redirects(self, first: Fetch) -> Change | None:
        """Only a permanent redirect loses a page: a temporary one may lead to a login."""
        fetch: Fetch | None = first
        url, passed = first.url, set()
        while fetch and fetch.outcome == Outcome.REDIRECT:
            if fetch.number in passed:
                return None
            passed.add(fetch.number)
            url, fetch = fetch.detail, self._latest.get(fetch.detail)
        if fetch and fetch.outcome == Outcome.DUPLICATE and fetch.detail != first.url:
            url = fetch.detail
        is_permanent = passed <= self._permanent
        if url in self._found or (url in self._earlier and not (fetch and self._is_gone(fetch))):
            return Change.MOVED if is_permanent or self._has_text_of(url, first.url) else None
        if not (fetch and is_permanent):
            return None
        is_known = fetch.outcome in (Outcome.OLD, Outcome.UNCHANGED)  # as the front page is
        is_gone = self._is_gone(fetch) or (is_known and fetch.detail not in _MAY_PASS)
        return Change.GONE if is_gone else None

    def _has_text_of(self, url: str, earlier_url: str) -> bool:
        digest = self._versions[earlier_url].digest
        return digest is not None and digest == self._latest_versions.get(url, Version()).digest

    @cached_property
    def _latest_versions(self) -> dict[str, Version]:
        return latest_versions(self._store)

    def _is_gone(self, fetch: Fetch) -> bool:
        if fetch.outcome == Outcome.ERROR and fetch.detail in GONE_CAUSES:
            row = self._store.lookup([key := url_key(fetch.url)]).get(key)
            # The frontier sets a link aside if its host seemed to be failing just then.
            is_settled = row is not None and row.status in (Status.DONE, Status.REFUSED)
            return is_settled and host_of(fetch.url) not in self._failing_hosts
        is_unwanted = fetch.outcome in (Outcome.PAGE, Outcome.NOINDEX) and not fetch.found
        # What other URLs answer as well is a notice for the whole site.
        return is_unwanted and fetch.detail not in _MAY_PASS and fetch.url not in self._copied
