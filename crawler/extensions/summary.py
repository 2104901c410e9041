"""The summary at a crawl's end: what it found, why it stopped, and what to do next."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from crawler.extensions.progress import Figures, RunStatistics, duration
from crawler.options import Options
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


@dataclass
class Summary:
    """Words the end of one run."""

    options: Options
    run: RunStatistics
    figures: Figures
    reason: str

    def lines(self, parked: Counter[Status], lost_seeds: Mapping[str, str]) -> Iterator[str]:
        """Yield the summary, line by line."""
        run, figures, reason = self.run, self.figures, self.reason
        found, spent = _count(figures.found, "relevant page"), _count(figures.spent, "request")
        elapsed = duration(time.monotonic() - run.started_at)
        yield (
            f"Found {found} in {spent}. "
            f"Stopped after {elapsed} because {REASONS.get(reason, f'of {reason}')}."
        )
        counts = {label: run.outcomes[outcome] for outcome, label in _PASSED_OVER.items()}
        counts["links in traps"] = parked[Status.TRAPPED]
        counts["links on dead hosts"] = parked[Status.UNREACHABLE]
        if passed := [f"{label} {count:,}" for label, count in counts.items() if count]:
            yield f"Passed over: {', '.join(passed)}."
        if unreadable := [f"{cause} ({n:,})" for cause, n in run.unreadable.most_common(5)]:
            yield f"Unreadable: {'; '.join(unreadable)}."
        if lost_seeds:
            url, cause = next(iter(lost_seeds.items()))
            yield f"{_count(len(lost_seeds), 'seed')} gave nothing, such as {url} ({cause})."
        if run.needs_javascript:
            pages = _count(run.needs_javascript, "page")
            yield f"{pages} seemed to need JavaScript, which this crawler does not run."
        if not figures.found and reason != "shutdown":
            yield self._advice()
        yield from self._next_steps()

    def _advice(self) -> str:
        if self.options["FOCUS_SINCE"]:
            return "Nothing relevant is new since the earlier job."
        if (best := self.run.best_score) >= self.options["FOCUS_THRESHOLD"]:
            return "No relevant page counted as a result: each was old, a copy or marked noindex."
        return (
            f"Nothing was relevant; the best score was {best:.2f}. Try seeds nearer to the topic, "
            "other topic words, a few example pages, a larger FOCUS_BUDGET or a lower "
            "FOCUS_THRESHOLD."
        )

    def _next_steps(self) -> Iterator[str]:
        settings = self.options.settings
        program = "focused" if Path(sys.argv[0]).stem == "focused" else "scrapy"
        job = self.options["FOCUS_JOB"] or settings["JOBDIR"]
        name = shlex.quote(str(job))
        redis = " -s FOCUS_REDIS_URL=..." if self.options["FOCUS_JOB"] else ""
        if feeds := local_feeds(settings):
            yield f"Results: {', '.join(map(str, feeds))}"
        elif job:
            yield f"Results: {program} export {name} pages.jsonl{redis}"
        elif not settings.getdict("FEEDS"):
            yield "The results were not saved: add -O pages.jsonl."
        if not job:
            yield "Next: add -s JOBDIR=jobs/NAME to be able to resume a crawl and see its report."
            return
        yield f"Next: {program} report {name}{redis}"
        if self.reason == "budget":
            yield "To go on, run the same command with a larger FOCUS_BUDGET."
        elif self.reason == "shutdown":
            yield "To go on, run the same command again."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
