"""The last words of a crawl: what it found, why it stopped, and what to do next."""

import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from crawler.extensions.job import Job
from crawler.extensions.progress import Figures, Tally, duration
from crawler.runtime.finish import REASONS
from crawler.storage.records import Outcome, Status
from crawler.utils.feed_paths import local_feeds

_PASSED_OVER = {
    Outcome.ERROR: "errors",
    Outcome.REFUSED: "refused",
    Outcome.DUPLICATE: "duplicates",
    Outcome.OLD: "old",
    Outcome.NOINDEX: "marked noindex",
    Outcome.NOT_HTML: "not HTML",
    Outcome.OVER_LIMIT: "past a limit",
}


def summary(job: Job, tally: Tally, figures: Figures, reason: str) -> Iterator[str]:
    elapsed = duration(time.monotonic() - tally.started_at)
    yield (
        f"Found {_count(figures.found, 'relevant page')} in {_count(figures.spent, 'request')}. "
        f"Stopped after {elapsed} because {REASONS.get(reason, f'of {reason}')}."
    )
    counts = {label: tally.outcomes[outcome] for outcome, label in _PASSED_OVER.items()}
    parked = job.frontier.dispatcher.parked
    counts |= {
        "links in traps": parked[Status.TRAPPED],
        "links on dead hosts": parked[Status.UNREACHABLE],
    }
    if passed := [f"{label} {count:,}" for label, count in counts.items() if count]:
        yield f"Passed over: {', '.join(passed)}."
    if lost := job.attempts.lost_seeds:
        url, cause = next(iter(lost.items()))
        yield f"{_count(len(lost), 'seed')} gave nothing, such as {url} ({cause})."
    if tally.needs_javascript:
        pages = _count(tally.needs_javascript, "page")
        yield f"{pages} seemed to need JavaScript, which this crawler does not run."
    if not figures.found and reason != "shutdown":
        yield _advice(job, tally)
    yield from _next_steps(job, reason)


def _advice(job: Job, tally: Tally) -> str:
    if job.options["FOCUS_SINCE"]:
        return "Nothing relevant is new since the earlier job."
    if tally.best_score >= job.options["FOCUS_THRESHOLD"]:
        return "No relevant page counted as a result: each was old, a copy or marked noindex."
    return (
        f"Nothing was relevant; the best score was {tally.best_score:.2f}. Try seeds nearer to the "
        "topic, other topic words, a few example pages, a larger FOCUS_BUDGET or a lower "
        "FOCUS_THRESHOLD."
    )


def _next_steps(job: Job, reason: str) -> Iterator[str]:
    settings = job.crawler.settings
    program = "focused" if Path(sys.argv[0]).stem == "focused" else "scrapy"
    name = shlex.quote(str(job.options["FOCUS_JOB"] or settings["JOBDIR"] or ""))
    is_kept = bool(job.options["FOCUS_JOB"] or settings["JOBDIR"])
    redis = " -s FOCUS_REDIS_URL=..." if job.store.shared else ""
    if feeds := local_feeds(settings):
        yield f"Results: {', '.join(map(str, feeds))}"
    elif is_kept:
        yield f"Results: {program} export {name} pages.jsonl{redis}"
    elif not settings.getdict("FEEDS"):
        yield "The results were not saved: add -O pages.jsonl."
    if not is_kept:
        yield "Next: add -s JOBDIR=jobs/NAME to be able to resume a crawl and see its report."
        return
    yield f"Next: {program} report {name}{redis}"
    if reason == "budget":
        yield "To go on, run the same command with a larger FOCUS_BUDGET."
    elif reason == "shutdown":
        yield "To go on, run the same command again."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
