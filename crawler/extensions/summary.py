"""The summary at a crawl's end: what it found, why it stopped, and what to do next."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from crawler.extensions.progress import Figures, RunStatistics, counted, duration
from crawler.frontier.finish import REASONS
from crawler.options import Options
from crawler.output.samples import share_in_words
from crawler.storage.base import Store, load_json
from crawler.storage.changes import Change, Changes
from crawler.storage.records import Outcome, Status
from crawler.utils.caller import command, flag, given, name_of
from crawler.utils.feed_paths import appends_to_a_document, local_feeds
from crawler.workflows.corrections import TEACHER_CHECKS, TeacherLabels
from crawler.workflows.jobs import stored_marks
from models.topic import TopicFilter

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
    has_dried_up: bool
    has_default_folder: bool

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
        counts["links that log out"] = len(run.sign_outs)
        if passed := [f"{label} {count:,}" for label, count in counts.items() if count]:
            yield f"Passed over: {', '.join(passed)}."
        if unreadable := [f"{cause} ({n:,})" for cause, n in run.unreadable.most_common(5)]:
            yield f"Unreadable: {'; '.join(unreadable)}."
        if lost_seeds:
            url, cause = next(iter(lost_seeds.items()))
            yield f"{counted(len(lost_seeds), 'seed')} gave nothing, such as {url} ({cause})."
        if run.needs_javascript:
            pages = counted(run.needs_javascript, "page")
            advice = f": add {given('FOCUS_RENDER', 'auto')} to render them"
            is_off = self.options["FOCUS_RENDER"] == "off"
            yield f"{pages} seemed to need JavaScript{advice if is_off else ''}."
        yield from set_aside
        yield from remarks
        yield from self._next_steps()
        has_fetched = run.outcomes.keys() - {Outcome.REFUSED}
        if reason == "finished" and not (has_fetched or set_aside) and self._job:
            yield (
                "The job had finished, so nothing was fetched. To look for new pages, start "
                f"another job with {given('FOCUS_SINCE', self._job)}."
            )

    @property
    def _job(self) -> str:
        return str(self.options["FOCUS_JOB"] or self.options.settings["JOBDIR"] or "")

    def _next_steps(self) -> Iterator[str]:
        settings, job = self.options.settings, self._job
        redis = (given("FOCUS_REDIS_URL", "..."),) if self.options["FOCUS_JOB"] else ()
        # The Python functions read the items from a feed of their own.
        if feeds := [path for path in local_feeds(settings) if path.name != "unread.jsonl"]:
            yield f"Results: {', '.join(map(str, feeds))}"
        elif job:
            yield f"Results: {command('export', job, 'pages.jsonl', options=redis)}"
        elif not settings.getdict("FEEDS"):
            yield "The results were not saved: add -O pages.jsonl."
        is_used_up = self.reason == "budget" and self.has_dried_up
        if is_used_up:
            yield "The finds have dried up, so it is time to stop. To find more, try other seeds."
        if not job:
            option = given("JOBDIR", "jobs/NAME")
            yield f"Next: add {option} to be able to resume a crawl and see its report."
            return
        yield f"Next: {command('report', job, options=redis)}"
        changes = [given("JOBDIR", job)] * self.has_default_folder
        changes += [f"a larger {name_of('FOCUS_BUDGET')}"] * (self.reason == "budget")
        changes += ["-O in place of -o"] * appends_to_a_document(settings)
        if self.reason in ("budget", "shutdown", "outage") and not is_used_up:
            how = f"with {' and '.join(changes)}" if changes else "again"
            yield f"To go on, run the same command {how}."


def changes_in_words(store: Store, options: Options) -> str:
    """Return what a `since` job has seen change."""
    changes = Changes(store)
    line = f"Since the earlier job: {changes.describe()}."
    if not options["FOCUS_SINCE_CHANGED"] and Change.CHANGED in changes.by_url.values():
        line += f" {flag('refresh', 'JOB')} also exports the changed pages."
    if not changes.unchecked:
        return line
    if options["FOCUS_SINCE_CHANGED"]:
        advice = f"A larger {name_of('FOCUS_BUDGET')}, or the next refresh, goes on with them."
    else:
        advice = f"{flag('refresh', 'JOB')} checks them first."
    return f"{line} Earlier results that are unchecked: {len(changes.unchecked):,}. {advice}"


def precision_by_teacher(store: Store, topic_filter: TopicFilter) -> str:
    """Return how many of the filter's results a teacher has found right, if there was one."""
    right, checked = load_json(store, TEACHER_CHECKS, (0, 0))
    if not checked:
        return ""
    figure = (
        f"The language model checked {counted(checked, 'result')}, and found "
        f"{share_in_words(right, checked)} right.{' The others were left out.' * (right < checked)}"
    )
    settled = TeacherLabels(store, topic_filter).labels.keys() | stored_marks(store).keys()
    if unchecked := sum(fetch.found and fetch.url not in settled for fetch, _ in store.journal()):
        return f"{figure} That share is the best guess for the {unchecked:,} that are unchecked."
    return f"{figure} No result is unchecked."
