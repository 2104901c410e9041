"""Whether going on would pay: the waiting links, the recent finds, and the command."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from crawler.frontier.links import features_of
from crawler.options import DEFAULTS, Options
from crawler.output.diagnosis import has_dried_up
from crawler.storage.base import Store, all_links, load_json
from crawler.storage.records import Fetch, LinkRow, Outcome, Status
from crawler.utils.resume import HIDDEN, Run, resume_command
from crawler.workflows.jobs import STALE_RANKING
from models.value import Policy

_HORIZON = 100
_RECENT = 50
_COUNTED_LINKS = 300_000
_RESCORED = 3_000
_SHOWN = 5
_SET_BY_REJUDGE = (
    "FOCUS_THRESHOLD",
    "FOCUS_LANGUAGES",
    "FOCUS_PAGE_TYPES",
    "FOCUS_MIN_OBJECTS",
    "FOCUS_FILTER",
)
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
    recent: list[bool]
    """Whether each of the latest requests gave a result."""
    has_dried_up: bool
    is_ranking_stale: bool
    settings: dict[str, object]
    """Those that the crawl needs to go on as the job now stands."""
    command: str
    lacks_values: bool


def outlook_of(
    store: Store, fetches: Sequence[Fetch], policy: Policy, options: Options, job: str
) -> Outlook:
    """Return what lies ahead of a job. `job` is its folder or shared name."""
    statuses = Counter(row.status for row in islice(all_links(store), _COUNTED_LINKS))
    parked = [
        (_PARKED.get(status) or status.name.lower().replace("_", " "), statuses[status])
        for status in Status
        if status > Status.DONE and statuses[status]
    ]
    best = _best_links(store, policy, options["FOCUS_SITE_MAX"])
    run: Run | None = load_json(store, "run", None)
    settings = _verdict_settings(options, run) | _limits_to_go_on(store, options)
    command = resume_command(run, job, settings, is_shared=store.shared) if run else ""
    return Outlook(
        waiting=statuses[Status.WAITING],
        is_whole_count=statuses.total() < _COUNTED_LINKS,
        parked=parked,
        can_retry=bool(statuses[Status.UNREACHABLE] or statuses[Status.BLOCKED]),
        best=best,
        recent=[f.found for f in fetches if f.outcome != Outcome.REFUSED][-_RECENT:],
        has_dried_up=has_dried_up(store),
        is_ranking_stale=bool(store.load(STALE_RANKING)),
        settings=settings,
        command=command,
        lacks_values=HIDDEN in command,
    )


def _best_links(store: Store, policy: Policy, site_limit: int) -> list[LinkRow]:
    """Return the next links, with the priorities that the policy gives them now."""
    rows = store.best(_RESCORED)
    if site_limit:
        sites = list({row.site for row in rows})
        requests = dict(zip(sites, store.site_requests(sites), strict=True))
        rows = [row for row in rows if requests[row.site] < site_limit]
    values = policy.values(features_of(rows, policy)).tolist() if rows else []
    rows = [row._replace(priority=value) for row, value in zip(rows, values, strict=True)]
    return sorted(rows, key=lambda row: -row.priority)[:_SHOWN]


def _verdict_settings(options: Options, run: Run | None) -> dict[str, object]:
    """Return the job's own values of the settings that a rejudge may have changed."""
    given = run["settings"] if run else {}
    values = {n: options[n] for n in _SET_BY_REJUDGE if n in given or options[n] != DEFAULTS[n]}
    return {name: ",".join(v) if isinstance(v, list) else v for name, v in values.items()}


def _limits_to_go_on(store: Store, options: Options) -> dict[str, int]:
    progress, settings = store.progress(), {}
    if 0 < options["FOCUS_BUDGET"] < progress.spent + _HORIZON:
        settings["FOCUS_BUDGET"] = progress.spent + _HORIZON
    if 0 < options["FOCUS_TARGET"] <= progress.found:
        settings["FOCUS_TARGET"] = progress.found + _HORIZON
    if load_json(store, "status", {}).get("state") == "dry":
        settings["FOCUS_STOP_WHEN_DRY"] = progress.spent - progress.spent_at_last_find + _HORIZON
    return settings
