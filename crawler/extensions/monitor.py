"""Tells how the crawl is going: as stats, on the terminal or in the log, and in a status file."""

import json
import logging
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from crawler import signals as focus_signals
from crawler.extensions.progress import Figures, RunStatistics, counted
from crawler.extensions.set_aside import set_aside_lines
from crawler.extensions.summary import Summary, changes_in_words, precision_by_teacher
from crawler.job import Job
from crawler.output.diagnosis import diagnose, has_dried_up
from crawler.output.files import write_file
from crawler.utils.caller import name_of
from crawler.utils.log import is_talkative, logs_to_file, say
from crawler.workflows.jobs import is_since_job

if TYPE_CHECKING:
    from crawler.extensions.live_view import LiveView

logger = logging.getLogger(__name__)

STATUS_FILE = "status.json"
_FRAME = 0.5
_NOTICES = 3
_ENOUGH_TO_TELL = 100  # pages


class Monitor:
    """Reports a crawl's progress, and its summary at the end."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._view: LiveView | None = None
        self._reports = create_looping_call(self._report)
        self._frames = create_looping_call(self._draw)
        self._reason = ""
        self._diagnosis: str | None = None
        crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        job, self._run = Job.of(self._crawler), RunStatistics()
        self._store, self._options, self._guard = job.store, job.options, job.guard
        self._parked, self._lost_seeds = job.frontier.dispatcher.parked, job.leases.lost_seeds
        self._outages, self._causes = job.frontier.outages, job.leases.causes
        self._filter, self._is_unnamed = job.judge.model.filter, job.has_default_folder
        self._crawler.signals.connect(self._run.count, focus_signals.fetch_completed)
        self._crawler.signals.connect(self._close, signals.spider_closed)
        job.at_exit.callback(self._sum_up)
        with self._guard:
            self._write_status(self._figures(), "running")
            self._warn_of_seeds(len(job.seeds.urls))
        if interval := self._options["FOCUS_PROGRESS_INTERVAL"]:
            self._reports.start(interval, now=False)
            if sys.stderr.isatty() and is_talkative() and not logs_to_file():
                from crawler.extensions.live_view import LiveView

                self._view = LiveView()
                self._frames.start(_FRAME)

    def _warn_of_seeds(self, seeds: int) -> None:
        if 0 < (budget := self._options["FOCUS_BUDGET"]) < seeds:
            logger.warning(
                "There are more seeds (%s) than %s allows requests (%s). Seeds go first, "
                "so some will not be fetched, and their links will hardly be followed.",
                f"{seeds:,}",
                name_of("FOCUS_BUDGET"),
                f"{budget:,}",
            )

    def _close(self, reason: str) -> None:
        for loop in (self._reports, self._frames):
            if loop.running:
                loop.stop()
        if self._view:
            self._view.close()
        self._reason = reason
        with self._guard:
            self._figures()

    def _sum_up(self) -> None:
        """Print the summary. Only now is it known whether the feeds were written."""
        with self._guard:
            figures = self._figures()
            has_failed = self._guard.failure and self._reason != "outage"
            self._write_status(figures, "failed" if has_failed else self._reason)
            if not has_failed:
                is_dry = has_dried_up(self._store)
                summary = Summary(
                    self._options, self._run, figures, self._reason, is_dry, self._is_unnamed
                )
                set_aside = list(set_aside_lines(self._store, self._options, self._causes))
                say(
                    "\n".join(
                        summary.lines(self._parked, self._lost_seeds, set_aside, self._remarks())
                    )
                )

    def _remarks(self) -> Iterator[str]:
        stats = self._crawler.stats
        if pages := stats.get_value("focus/render/pages"):
            requests = counted(stats.get_value("focus/render/requests", 0), "request")
            yield (
                f"Rendered {counted(pages, 'page')}, with {requests} for scripts and data, which "
                "the budget does not count."
            )
        if is_since_job(self._store):
            yield changes_in_words(self._store, self._options)
        yield from filter(None, [precision_by_teacher(self._store, self._filter)])
        if self._reason != "shutdown" and (diagnosis := diagnose(self._store, self._options)):
            yield diagnosis

    def _draw(self) -> None:
        assert self._view is not None
        with self._guard:
            self._view.show(self._figures())

    def _report(self) -> None:
        with self._guard:
            figures = self._figures()
            self._write_status(figures, "running")
            if self._view is None:
                say("\n".join([figures.line(), *figures.notices]))

    def _figures(self) -> Figures:
        """Return the figures of this moment, and copy them to Scrapy's stats."""
        limits = self._options["FOCUS_BUDGET"], self._options["FOCUS_TARGET"]
        figures = self._run.figures(self._store.progress(), *limits)
        stats = asdict(figures) | {"needs_javascript": self._run.needs_javascript}
        del stats["notices"]
        stats |= {f"outcome/{outcome}": count for outcome, count in self._run.outcomes.items()}
        for status, count in self._parked.items():
            stats[f"parked/{status.name.lower()}"] = count
        for name, value in stats.items():
            self._crawler.stats.set_value(f"focus/{name}", value)
        notices = list(islice(self._outages.notices(), _NOTICES))
        if not figures.found and self._run.outcomes.total() >= _ENOUGH_TO_TELL:
            if self._diagnosis is None:  # once, since it reads the journal
                self._diagnosis = diagnose(self._store, self._options)
            notices += filter(None, [self._diagnosis])
        return replace(figures, notices=notices)

    def _write_status(self, figures: Figures, state: str) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        status = {"state": state, "error": self._guard.failure, "updated_at": now} | asdict(figures)
        data = json.dumps(status, indent=1).encode()
        self._store.save({"status": data})
        if folder := self._crawler.settings["JOBDIR"]:
            write_status(Path(folder).expanduser(), data)
        self._crawler.signals.send_catch_log(focus_signals.status_changed, status=status)


def write_status(folder: Path, data: bytes) -> None:
    """Replace the status file in `folder`."""
    with write_file(folder / STATUS_FILE) as file:
        file.write(data)
