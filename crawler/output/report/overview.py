"""The report's figures: totals, the harvest curve, hosts, and what went wrong."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from crawler.frontier.finish import REASONS
from crawler.options import Options
from crawler.output.diagnosis import diagnose
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome
from crawler.utils.resume import job_command
from crawler.workflows.corrections import JUDGED, EarlierResults
from crawler.workflows.jobs import UNFINISHED, is_half_rejudged, stored_status
from models.page.urls import host_of, text_key
from models.verdict import Judge

_HOSTS = 200
_CAUSES = 50
_CURVE_POINTS = 300
_RECENT = 100
_USED = (*JUDGED, Outcome.SITEMAP, Outcome.CALLBACK, Outcome.REDIRECT, Outcome.UNCHANGED)
"""Any other outcome gave no page, and is listed with its cause."""


class Curve(NamedTuple):
    points: str
    """For SVG, in a box of 100 by 100."""
    x_ticks: list[int]
    y_ticks: list[int]


@dataclass
class Host:
    name: str
    fetched: int = 0
    found: int = 0
    failed: int = 0


class Problem(NamedTuple):
    outcome: str
    cause: str
    times: int
    example: str


class Overview(NamedTuple):
    job: str
    rejudge_command: str
    identity: int
    """Under which a browser keeps this job's unsaved marks."""
    topic: str
    understood: str
    has_filter: bool
    state: str
    is_running: bool
    warnings: list[str]
    changes: Counter[int] | None
    """The pages that the last rejudge gained (1) and lost (-1), if there was one."""
    policy: str
    threshold: float
    budget: int
    spent: int
    found: int
    recent_requests: int
    recent_finds: int
    curve: Curve
    host_count: int
    hosts: list[Host]
    problem_count: int
    problems: list[Problem]


def overview_of(
    store: Store, fetches: Sequence[Fetch], judge: Judge, options: Options, job: str
) -> Overview:
    """Return the figures of the job with these fetches."""
    spent = store.progress().spent
    finds = sorted(fetch.spent for fetch in fetches if fetch.found)
    # A link that was refused or failed in one run may have been fetched in the next.
    latest = list({fetch.url: fetch for fetch in fetches}.values())
    hosts, problems = _hosts(latest), _problems(latest)
    recent = min(_RECENT, spent)
    before = EarlierResults.load(store)
    warnings = [UNFINISHED * is_half_rejudged(store), diagnose(store, options)]
    return Overview(
        job=job,
        rejudge_command=job_command("rejudge", job, is_shared=store.shared),
        identity=text_key(" ".join(f"{f.url} {f.fetched_at}" for f in fetches[:1])),
        topic=options["FOCUS_TOPIC"],
        understood=_understood(judge),
        has_filter=judge.filters_topic,
        state=_state(store),
        is_running=stored_status(store).get("state") == "running",
        warnings=list(filter(None, warnings)),
        changes=Counter(map(before.change, fetches)) if before.fetched else None,
        policy=options.policy.method,
        threshold=options["FOCUS_THRESHOLD"],
        budget=options["FOCUS_BUDGET"],
        spent=spent,
        found=len(finds),
        recent_requests=recent,
        recent_finds=len(finds) - bisect_right(finds, spent - recent),
        curve=_curve(finds, spent),
        host_count=len(hosts),
        hosts=hosts[:_HOSTS],
        problem_count=sum(problem.times for problem in problems),
        problems=problems[:_CAUSES],
    )


def _understood(judge: Judge) -> str:
    """Return what the crawl looks for."""
    if not judge.filters_topic:
        return "Looking for: pages with lines like the example lines." * bool(judge.model.detector)
    line = judge.model.filter.describe()
    return line + " A page must also hold object lines." * bool(judge.model.detector)


def _state(store: Store) -> str:
    if not (status := stored_status(store)):
        return "The crawl has not begun."
    when = f"{datetime.fromisoformat(status['updated_at']):%Y-%m-%d %H:%M} UTC"
    if (state := status["state"]) == "running":
        return f"Running when last heard from, on {when}."
    reason = REASONS.get(state, f"of {state}".replace("_", " "))
    return f"Stopped on {when} because {reason}. {status.get('error') or ''}".strip()


def _curve(finds: Sequence[int], spent: int) -> Curve:
    x_ticks, y_ticks = _ticks(spent), _ticks(len(finds))
    steps = sorted({round(spent * step / _CURVE_POINTS) for step in range(_CURVE_POINTS + 1)})
    points = [
        f"{100 * x / x_ticks[-1]:.2f},{100 - 100 * bisect_right(finds, x) / y_ticks[-1]:.2f}"
        for x in steps
    ]
    return Curve(" ".join(points), x_ticks, y_ticks)


def _ticks(top: int) -> list[int]:
    """Return round numbers from 0 to `top` or just beyond."""
    unit = 10 ** max(len(str(top)) - 2, 0)
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if 6 * unit * factor >= top)
    return [step * index for index in range(max(math.ceil(top / step), 1) + 1)]


def _hosts(fetches: Sequence[Fetch]) -> list[Host]:
    hosts: dict[str, Host] = {}
    for fetch in fetches:
        if fetch.outcome == Outcome.REDIRECT:
            continue
        name = host_of(fetch.url)
        host = hosts.get(name) or hosts.setdefault(name, Host(name))
        host.found += fetch.found
        host.failed += fetch.outcome not in _USED
        host.fetched += fetch.outcome in _USED
    return sorted(hosts.values(), key=lambda host: (-host.found, -host.fetched, host.name))


def _problems(fetches: Sequence[Fetch]) -> list[Problem]:
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    for fetch in fetches:
        if fetch.outcome not in _USED:
            kind = fetch.outcome, fetch.detail[:200]
            counts[kind] += 1
            examples.setdefault(kind, fetch.url)
    return [Problem(*kind, times, examples[kind]) for kind, times in counts.most_common()]
