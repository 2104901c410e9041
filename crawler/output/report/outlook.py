"""Whether going on would pay: the waiting links, the finds to expect, and the command."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from crawler.frontier.links import features_of
from crawler.options import Options
from crawler.storage.base import Store, all_links, load_json
from crawler.storage.records import URGENT, Fetch, LinkRow, Outcome, Status
from crawler.utils.command_line import HIDDEN, CrawlCommand
from models.value import Policy

_HORIZON = 100
_RECENT = 50
_FEWEST_TO_ESTIMATE = 10
_COUNTED_LINKS = 300_000
_RESCORED = 3_000
_SHOWN = 5
_PARKED = {
    Status.TRAPPED: "in traps",
    Status.UNREACHABLE: "on dead hosts",
    Status.BLOCKED: "on hosts that block the crawler",
}


class Outlook(NamedTuple):
    waiting: int
    is_whole_count: bool
    parked: list[tuple[str, int]]
    can_retry: bool
    """Whether a new run may get links that this one could not."""
    best: list[LinkRow]
    requests: int
    finds: int | None
    """How many to expect in that many more requests, or None if it is too early to tell."""
    settings: dict[str, int]
    """Those that must change for the crawl to go on."""
    command: str
    lacks_values: bool


def outlook_of(store: Store, fetches: Sequence[Fetch], policy: Policy, options: Options) -> Outlook:
    """Return what lies ahead of a job."""
    statuses = Counter(row.status for row in islice(all_links(store), _COUNTED_LINKS))
    parked = [
        (_PARKED.get(status) or status.name.lower().replace("_", " "), statuses[status])
        for status in Status
        if status > Status.DONE and statuses[status]
    ]
    best = _best_links(store, policy, options["FOCUS_SITE_MAX"])
    settings = _settings_to_go_on(store, options)
    stored = load_json(store, "command", None)
    command = CrawlCommand(*stored).with_settings(settings) if stored else ""
    return Outlook(
        waiting=statuses[Status.WAITING],
        is_whole_count=statuses.total() < _COUNTED_LINKS,
        parked=parked,
        can_retry=bool(statuses[Status.UNREACHABLE] or statuses[Status.BLOCKED]),
        best=best[:_SHOWN],
        requests=len(best),
        finds=expected_finds(fetches, [row.priority for row in best], policy.patient),
        settings=settings,
        command=command,
        lacks_values=HIDDEN in command,
    )


def expected_finds(
    fetches: Sequence[Fetch], priorities: Sequence[float], has_ratios: bool
) -> int | None:
    """Return the finds to expect from links with these priorities, or None if it is too early.

    The recent harvest rate is too high when a topic runs out. That rate scaled by how the waiting
    links compare with the recent ones is too low, since better links are yet to be seen. So the
    estimate is the geometric mean of the two.
    """
    chosen = (
        fetch
        for fetch in reversed(fetches)
        if fetch.referrer and fetch.outcome not in (Outcome.REFUSED, Outcome.REDIRECT)
    )
    recent = list(islice(chosen, _RECENT))
    if len(recent) < _FEWEST_TO_ESTIMATE or not priorities:
        return None
    rate = sum(fetch.found for fetch in recent) / len(recent)
    past = [fetch.priority for fetch in recent if fetch.priority < URGENT]
    scaled = rate
    if has_ratios and sum(past) > 0:
        scaled = min(rate * (sum(priorities) / len(priorities)) / (sum(past) / len(past)), 1)
    return round(len(priorities) * math.sqrt(rate * max(scaled, 0)))


def _best_links(store: Store, policy: Policy, site_limit: int) -> list[LinkRow]:
    """Return the next links, with the priorities that the policy gives them now."""
    rows = store.best(_RESCORED)
    if site_limit:
        sites = list({row.site for row in rows})
        requests = dict(zip(sites, store.site_requests(sites), strict=True))
        rows = [row for row in rows if requests[row.site] < site_limit]
    values = policy.values(features_of(rows, policy)).tolist() if rows else []
    rows = [row._replace(priority=value) for row, value in zip(rows, values, strict=True)]
    return sorted(rows, key=lambda row: -row.priority)[:_HORIZON]


def _settings_to_go_on(store: Store, options: Options) -> dict[str, int]:
    progress, settings = store.progress(), {}
    if 0 < options["FOCUS_BUDGET"] < progress.spent + _HORIZON:
        settings["FOCUS_BUDGET"] = progress.spent + _HORIZON
    if 0 < options["FOCUS_TARGET"] <= progress.found:
        settings["FOCUS_TARGET"] = progress.found + _HORIZON
    if load_json(store, "status", {}).get("state") == "dry":
        settings["FOCUS_STOP_WHEN_DRY"] = progress.spent - progress.spent_at_last_find + _HORIZON
    return settings
