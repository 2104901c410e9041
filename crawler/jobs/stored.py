"""A job as the commands see it after, or beside, the crawl."""

import json
from typing import Any

from scrapy.settings import Settings

from crawler.jobs.stores import stored_model, stored_settings
from crawler.options import DEFAULTS, POLICY_SETTINGS, Options
from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import Store
from crawler.storage.records import Part
from models.errors import FocusError
from models.model import Model
from models.page.urls import host_of, site_of

MARKS = "marks"
"""The entry with every mark that the user has given, by URL."""
REJUDGING = "rejudging"
"""The entry that is not empty while a rejudge is writing, and after one was cut off."""
UNFINISHED = "A rejudge of this job has not finished, so its verdicts are mixed: run it again."


def job_options(store: Store, given: Options | None = None) -> Options:
    """The settings of the job's latest run, under those that the command line names."""
    values = {name: value for name, value in stored_settings(store).items() if name in DEFAULTS}
    settings = Settings(values)
    if given:
        for name in filter(given.is_given, DEFAULTS):
            if name in POLICY_SETTINGS.values() and given[name] != values.get(name, given[name]):
                raise FocusError(f"The job ran with {name}={values[name]}; leave that setting out.")
            settings.set(name, given[name], "cmdline")
    return Options(settings)


def current_model(store: Store) -> Model:
    """With the RAP lines that a running or killed crawl has found since its last checkpoint."""
    checkpoint = load_checkpoint(store)
    model = stored_model(store)
    if model.detector:
        after = checkpoint["position"] if checkpoint else 0
        for fetch, parts in store.journal(after, [Part.RAP_LINES]):
            if parts:
                lines = json.loads(parts[Part.RAP_LINES])
                model.detector.augment(lines, site_of(host_of(fetch.url)))
        model.detector.derive_all()
    return model


def stored_marks(store: Store, entry: str = MARKS) -> dict[str, bool]:
    marks: dict[str, bool] = json.loads(store.load(entry) or "{}")
    return marks


def stored_status(store: Store) -> dict[str, Any]:
    status: dict[str, Any] = json.loads(store.load("status") or "{}")
    return status


def is_half_rejudged(store: Store) -> bool:
    return bool(store.load(REJUDGING))
