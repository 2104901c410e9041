"""One row for each site: what it cost, what it gave, and why the crawl went no further there."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from crawler.output.export.pages import Selection
from crawler.output.export.tables import Columns, Row
from crawler.storage.base import Store, all_links
from crawler.storage.records import Outcome, Status
from crawler.workflows.jobs import stored_settings, stored_status
from crawler.workflows.seeds import Seeds
from models.page.urls import host_of, site_of

SITE_COLUMNS: Columns = {
    "site": str,
    "requests": int,
    "fetched": int,
    "found": int,
    "errors": int,
    "refused": int,
    "waiting": int,
    "stopped": str,
    "cause": str,
}
_FAILURES = (Outcome.ERROR, Outcome.REFUSED)
_NO_PAGE = (*_FAILURES, Outcome.REDIRECT, Outcome.NOT_HTML, Outcome.OVER_LIMIT, Outcome.UNREADABLE)


@dataclass
class _Site:
    fetched: int = 0
    found: int = 0
    failures: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By URL, the outcome and its cause, unless a later run has done better."""
    links: Counter[int] = field(default_factory=Counter)


def site_rows(store: Store, selection: Selection) -> Iterator[Row]:
    """Return rows for the seeds' sites and all others tried, those with most results first."""
    sites = defaultdict(_Site, {site_of(host_of(url)): _Site() for url in Seeds.stored(store)})
    for fetch, _ in store.journal():
        site = sites[site_of(host_of(fetch.url))]
        site.fetched += fetch.outcome not in _NO_PAGE
        site.found += selection._replace(everything=False).admits(fetch)
        site.failures.pop(fetch.url, None)
        if fetch.outcome in _FAILURES:
            site.failures[fetch.url] = fetch.outcome, fetch.detail
    for row in all_links(store):
        if row.status != Status.DONE and row.site in sites:
            sites[row.site].links[row.status] += 1
    names = sorted(sites, key=lambda name: (-sites[name].found, name))
    cap, state = stored_settings(store).get("FOCUS_SITE_MAX", 0), stored_status(store).get("state")
    for name, requests in zip(names, store.site_requests(names), strict=True):
        site = sites[name]
        outcomes = Counter(outcome for outcome, _ in site.failures.values())
        causes = Counter(cause for _, cause in site.failures.values())
        yield {
            "site": name,
            "requests": requests,
            "fetched": site.fetched,
            "found": site.found,
            "errors": outcomes[Outcome.ERROR],
            "refused": outcomes[Outcome.REFUSED],
            "waiting": site.links[Status.WAITING] + site.links[Status.LEASED],
            "stopped": _why_stopped(site, 0 < cap <= requests, state or "running"),
            "cause": max(causes, key=causes.__getitem__, default=None),
        }


def _why_stopped(site: _Site, is_full: bool, job_state: str) -> str:
    waiting = site.links[Status.WAITING] + site.links[Status.LEASED]
    if is_full and (waiting or site.links[Status.OUT_OF_SCOPE]):
        return "site_limit"
    if waiting:
        return job_state
    if site.links[Status.UNREACHABLE]:
        return "errors"
    if site.failures and (
        site.links[Status.REFUSED] or site.links[Status.BLOCKED] or not site.fetched
    ):
        refusals = sum(outcome == Outcome.REFUSED for outcome, _ in site.failures.values())
        return "refused" if 2 * refusals > len(site.failures) else "errors"
    if site.links[Status.TRAPPED]:
        return "trap"
    return "out_of_scope" if site.links[Status.OUT_OF_SCOPE] else "finished"
