"""Starts a job from an earlier one, to find what is new or has changed since."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from crawler.learning.learner import load_checkpoint
from crawler.storage.base import Store, all_links, load_json, to_json
from crawler.storage.changes import Change, Changes
from crawler.storage.records import URGENT, Flag, LinkRow, Outcome, Status
from crawler.storage.versions import Version, latest_versions, results_by_age, save_versions
from crawler.workflows.corrections import JobMarks
from crawler.workflows.jobs import KEPT_SETTINGS, is_since_job, lasting_settings
from models.page.urls import url_key
from models.storage import pack

_HUB_SHARE_OF_BUDGET = 0.3
_RESULT_SHARE_OF_BUDGET = 0.5
_FADING = 0.7
_FORGOTTEN = 0.1


def warm_start(
    old: Store,
    new: Store,
    seeds: Iterable[str],
    budget: int,
    same_policy: bool,
    finds_changes: bool = False,
) -> None:
    """Copy what `old` saw and learned. Its seeds, feeds and best hubs are to be visited again.

    With `finds_changes`, so are as many results as half the budget covers. `Refresh` adds the rest.
    """
    versions = _versions_after(old)
    hubs = _hubs(old, versions)
    best = hubs.most_common(int(budget * _HUB_SHARE_OF_BUDGET) if budget else None)
    results = results_to_check_first(versions, budget) if finds_changes else []
    again = {url_key(url) for url in (*seeds, *(url for url, _ in best), *results)}
    rows = (_carried(row, again, same_policy) for row in all_links(old))
    while batch := list(islice(rows, 5_000)):
        new.add(batch)
    for sketch, keys in old.registered():
        new.register(sketch, keys)
    new.save(JobMarks(old).entries())
    new.save({"hubs": to_json(hubs), KEPT_SETTINGS: to_json(lasting_settings(old))})
    save_versions(new, versions)
    if same_policy and (checkpoint := load_checkpoint(old)):
        new.save({"checkpoint": pack(checkpoint | {"position": 0})})


def _versions_after(old: Store) -> dict[str, Version]:
    """Return the versions that the job leaves. Those of departed pages are forgotten."""
    versions = latest_versions(old)
    if is_since_job(old):
        changes = Changes(old)
        for url in changes.departed:
            is_gone = changes.by_url[url] is Change.GONE
            checked_at = versions[url].checked_at
            versions[url] = Version(checked_at=checked_at, is_gone=is_gone, is_moved=not is_gone)
    return versions


def results_to_check_first(versions: dict[str, Version], budget: int) -> list[str]:
    """Return the results that were checked longest ago, as many as half the budget covers."""
    results = [url for url in results_by_age(versions) if versions[url].is_result]
    return results[: math.ceil(budget * _RESULT_SHARE_OF_BUDGET) or None]


def _hubs(old: Store, versions: dict[str, Version]) -> Counter[str]:
    """Return how many finds each page has led to. Those of still earlier jobs count less."""
    earlier = load_json(old, "hubs", {})
    hubs = Counter({url: _FADING * finds for url, finds in earlier.items()})
    for fetch, _ in old.journal():
        if fetch.found:
            hubs[fetch.referrer] += 1
            hubs[fetch.url] -= 1  # an article that links to one other is no hub
        elif fetch.outcome == Outcome.SITEMAP or (
            fetch.outcome == Outcome.UNCHANGED and versions[fetch.url].is_sitemap
        ):
            hubs[fetch.url] += 1
    return Counter({url: finds for url, finds in hubs.items() if url and finds > _FORGOTTEN})


def _carried(row: LinkRow, again: set[int], same_policy: bool) -> LinkRow:
    flags = Flag(row.flags) & ~(Flag.URGENT | Flag.REVISIT)
    row = row._replace(tries=0, hops=0, link_features=row.link_features if same_policy else b"")
    if Flag.SEEN_BEFORE in flags and row.status != Status.DONE:  # a revisit that did not succeed
        row = row._replace(status=Status.DONE.value, reward=0.0)
    if row.status == Status.DONE and (row.key in again or Flag.SEED in flags):
        flags |= Flag.URGENT | (Flag.SEEN_BEFORE if row.reward is not None else 0)
        return row._replace(
            status=Status.WAITING.value, flags=flags.value, priority=URGENT, reward=None
        )
    status = Status.WAITING.value if row.status == Status.LEASED else row.status
    return row._replace(status=status, flags=flags.value)
