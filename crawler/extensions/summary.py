"""The summary at a crawl's end: what it found, why it stopped, and what to do next."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from crawler.extensions.progress import Figures, RunStatistics, counted, duration
from crawler.frontier.finish import REASONS
from crawler.options import Options
from crawler.storage.records import Outcome, Status
from crawler.utils.feed_paths import local_feeds

_PASSED_OVER = {
    Outcome.ERROR: "errors",
    Outcome.REFUSED: "refused",
    Outcome.DUPLICATE: "duplicates",
    Outcome.OLD: "old",
    Outcome.UNCHANGED: "unchanged",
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

    def lines(
        self,
        parked: Counter[Status],
        lost_seeds: Mapping[str, str],
        set_aside: list[str],
        remarks: Iterable[str],
    ) -> Iterator[str]:
        """Yield the summary, line by line."""
        run, figures, reason = self.run, self.figures, self.reason
        found, spent = counted(figures.found, "relevant page"), counted(figures.spent, "request")
        elapsed = duration(time.monotonic() - run.started_at)
        yield (
            f"Found {found} in {spent}. "
            f"Stopped after {elapsed} because {REASONS.get(reason, f'of {reason}')}."
        )
        counts = {label: run.outcomes[outcome] for outcome, label in _PASSED_OVER.items()}
        counts["links in traps"] = parked[Status.TRAPPED]
        if passed := [f"{label} {count:,}" for label, count in counts.items() if count]:
            yield f"Passed over: {', '.join(passed)}."
        if unreadable := [f"{cause} ({n:,})" for cause, n in run.unreadable.most_common(5)]:
            yield f"Unreadable: {'; '.join(unreadable)}."
        if lost_seeds:
            url, cause = next(iter(lost_seeds.items()))
            yield f"{counted(len(lost_seeds), 'seed')} gave nothing, such as {url} ({cause})."
        if run.needs_javascript:
            pages = counted(run.needs_javascript, "page")
            advice = ": add -s FOCUS_RENDER=auto to render them"
            is_off = self.options["FOCUS_RENDER"] == "off"
            yield f"{pages} seemed to need JavaScript{advice if is_off else ''}."
        yield from set_aside
        yield from remarks
        yield from self._next_steps()
        has_fetched = run.outcomes.keys() - {Outcome.REFUSED}
        if reason == "finished" and not (has_fetched or set_aside) and self._job:
            yield (
                "The job had finished, so nothing was fetched. To look for new pages, start "
                f"another job with -a since={shlex.quote(self._job)}."
            )

    @property
    def _job(self) -> str:
        return str(self.options["FOCUS_JOB"] or self.options.settings["JOBDIR"] or "")

    def _next_steps(self) -> Iterator[str]:
        settings = self.options.settings
        program = "focused" if Path(sys.argv[0]).stem == "focused" else "scrapy"
        job, name = self._job, shlex.quote(self._job)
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
        elif self.reason in ("shutdown", "outage"):
            yield "To go on, run the same command again."
