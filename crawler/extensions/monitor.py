"""Tells how the crawl is going: as stats, on the terminal or in the log, and in a status file."""

import json
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from crawler import signals as focus_signals
from crawler.extensions.job import Job
from crawler.extensions.progress import Figures, Tally
from crawler.extensions.summary import summary
from crawler.output.files import write_file
from crawler.utils.log import is_talkative, logs_to_file, say

if TYPE_CHECKING:
    from crawler.extensions.live_view import LiveView

STATUS_FILE = "status.json"
_FRAME = 0.5


class Monitor:
    _job: Job
    _tally: Tally

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._view: LiveView | None = None
        self._reports = create_looping_call(self._report)
        self._frames = create_looping_call(self._draw)
        self._reason = ""
        crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._job, self._tally = Job.of(self._crawler), Tally()
        self._crawler.signals.connect(self._tally.count, focus_signals.fetch_completed)
        self._crawler.signals.connect(self._close, signals.spider_closed)
        self._job.at_exit.callback(self._sum_up)
        with self._job.failing_on_error():
            self._write_status(self._figures(), "running")
        if interval := self._job.options["FOCUS_PROGRESS_INTERVAL"]:
            self._reports.start(interval, now=False)
            if sys.stderr.isatty() and is_talkative() and not logs_to_file():
                from crawler.extensions.live_view import LiveView

                self._view = LiveView()
                self._frames.start(_FRAME)

    def _close(self, reason: str) -> None:
        for loop in (self._reports, self._frames):
            if loop.running:
                loop.stop()
        if self._view:
            self._view.close()
        self._reason = reason
        with self._job.failing_on_error():
            self._figures()

    def _sum_up(self) -> None:
        """After the feeds are closed, since only then is it known whether they were written."""
        job = self._job
        with job.failing_on_error():
            figures = self._figures()
            self._write_status(figures, "failed" if job.failure else self._reason)
            if not job.failure:
                say("\n".join(summary(job, self._tally, figures, self._reason)))

    def _draw(self) -> None:
        assert self._view is not None
        with self._job.failing_on_error():
            self._view.show(self._figures())

    def _report(self) -> None:
        with self._job.failing_on_error():
            figures = self._figures()
            self._write_status(figures, "running")
            if self._view is None:
                say(figures.line())

    def _figures(self) -> Figures:
        """Also brings the stats up to date."""
        job, tally = self._job, self._tally
        limits = job.options["FOCUS_BUDGET"], job.options["FOCUS_TARGET"]
        figures = tally.figures(job.store.progress(), *limits)
        stats = asdict(figures) | {"needs_javascript": tally.needs_javascript}
        stats |= {f"outcome/{outcome}": count for outcome, count in tally.outcomes.items()}
        for status, count in job.frontier.dispatcher.parked.items():
            stats[f"parked/{status.name.lower()}"] = count
        for name, value in stats.items():
            self._crawler.stats.set_value(f"focus/{name}", value)
        return figures

    def _write_status(self, figures: Figures, state: str) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        status = {"state": state, "error": self._job.failure, "updated_at": now} | asdict(figures)
        data = json.dumps(status, indent=1).encode()
        self._job.store.save({"status": data})
        if folder := self._crawler.settings["JOBDIR"]:
            write_status(Path(folder).expanduser(), data)
        self._crawler.signals.send_catch_log(focus_signals.status_changed, status=status)


def write_status(folder: Path, data: bytes) -> None:
    with write_file(folder / STATUS_FILE) as file:
        file.write(data)
