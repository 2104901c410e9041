"""Under Scrapyd, puts a job's status and report beside its results, where the daemon serves them.

items/PROJECT/SPIDER/JOB.jl
items/PROJECT/SPIDER/JOB/status.json
items/PROJECT/SPIDER/JOB/report.html
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from crawler import signals as focus_signals
from crawler.extensions.monitor import STATUS_FILE, write_status
from crawler.job import Job
from crawler.spiders.focused import FocusedSpider
from crawler.utils.feed_paths import local_feeds
from models.errors import FocusError

REPORT_FILE = "report.html"


class Publisher:
    """Publishes the status. It is built before the job, whose training takes a while."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        folder = _served_folder(settings, getattr(crawler.spider, "_job", None))
        if folder is None:
            raise NotConfigured
        self._crawler, self._folder = crawler, folder
        # Scrapyd appends. A feed that overwrites is refilled from the job, and so follows a
        # rejudge; but a worker's feed has only that worker's share of the job.
        if isinstance(crawler.spider, FocusedSpider) and not settings["FOCUS_JOB"]:
            feeds = settings.getdict("FEEDS").items()
            feeds_anew = {uri: options | {"overwrite": True} for uri, options in feeds}
            settings.set("FEEDS", feeds_anew, "cmdline")
        _write(folder, {"state": "starting", "error": None})
        crawler.signals.connect(self._publish, focus_signals.status_changed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _publish(self, status: Mapping[str, Any]) -> None:
        """Write the status, the last one after the report so that it signals both."""
        job = Job.of(self._crawler)
        with job.guard:
            if status["state"] not in ("running", "failed"):
                from crawler.output.report import write_report

                name = job.options["FOCUS_JOB"] or self._crawler.settings["JOBDIR"] or "JOB"
                write_report(job.store, self._folder / REPORT_FILE, name)
            _write(self._folder, status)


def publish_failure(settings: BaseSettings, job_id: str | None, error: str) -> None:
    """Publish an error, also that of a run that was refused before it began."""
    if folder := _served_folder(settings, job_id):
        status = {}
        with suppress(OSError, ValueError):
            status = json.loads((folder / STATUS_FILE).read_bytes())
        with suppress(FocusError):
            _write(folder, status | {"state": "failed", "error": error})


def _served_folder(settings: BaseSettings, job_id: str | None) -> Path | None:
    """Return the folder beside the feed that Scrapyd names after the job's id."""
    feeds = (path for path in local_feeds(settings) if job_id and path.name == f"{job_id}.jl")
    return next((path.with_suffix("") for path in feeds), None)


def _write(folder: Path, status: Mapping[str, Any]) -> None:
    write_status(folder, json.dumps(status, indent=1).encode())
