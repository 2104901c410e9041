"""Opens a stored job, and reads its model, settings and status."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings

from crawler.declarations import Use
from crawler.learning.learner import Learner
from crawler.options import DEFAULTS, POLICY_SETTINGS, Options, spelled
from crawler.spiders.focused import FocusedSpider
from crawler.storage.base import Store, load_json, to_json
from crawler.storage.sqlite import SqliteStore
from crawler.storage.sqlite_file import FILE_NAME
from crawler.utils.log import say
from crawler.utils.resume import describe_run
from models import lsod
from models.errors import FocusError, MissingExtraError
from models.model import Model
from models.value import Policy, make_policy

MARKS = "marks"
"""The entry with every label that the user has given, by URL."""
REJUDGING = "rejudging"
"""The entry that is not empty while a rejudge is writing, and after one was cut off."""
WHOLE_FEEDS = "whole_feeds"
"""The entry that names the feeds which hold the job's items as they now are."""
STALE_RANKING = "stale_ranking"
"""The entry that is not empty while the policy has yet to learn from a rejudge's verdicts."""
KEPT_SETTINGS = "rejudged_settings"
"""The entry with the settings that a run need not repeat: a rejudge's, and an earlier job's."""
UNFINISHED = "A rejudge of this job has not finished, so its verdicts are mixed: run it again."
_MODEL = "The job's model"


@contextmanager
def default_folder(options: Options, spider: Spider) -> Iterator[Path | None]:
    """Set JOBDIR to a new folder if the results would otherwise be lost, and yield that.

    The folder is removed again if the block fails.
    """
    settings = options.settings
    is_saved = settings["JOBDIR"] or options["FOCUS_JOB"] or settings.getdict("FEEDS")
    if is_saved or not isinstance(spider, FocusedSpider):
        yield None
        return
    name = f"{spider.name}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    folder = Path("jobs", name)
    settings.set("JOBDIR", str(folder), "cmdline")
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # it holds other jobs
            folder.parent.rmdir()
        raise


def run_options(store: Store, options: Options) -> Options:
    """Return a run's options, with those that the job keeps or its other workers use."""
    kept = load_json(store, KEPT_SETTINGS, {})
    if options["FOCUS_SINCE"] and not store.load("model"):
        with closing(open_job(options["FOCUS_SINCE"], options)) as earlier:
            kept = lasting_settings(earlier)
    if changed := {n: v for n, v in kept.items() if v != options[n] and not options.is_given(n)}:
        say(f"Kept from the job: {', '.join(map(spelled, changed.items()))}.")
        options = options.updated(changed, "project")
    if store.shared:
        options = options.extra("agreement")(store, options)
    return options


def store_for_crawl(options: Options) -> Store:
    """Open or create the job that the settings name, or a temporary one."""
    if bool(options["FOCUS_REDIS_URL"]) != bool(options["FOCUS_JOB"]):
        raise FocusError("A shared job needs both FOCUS_REDIS_URL and FOCUS_JOB.")
    if options["FOCUS_JOB"]:
        return _shared_store(options["FOCUS_JOB"], options, create=True)
    folder = options.settings["JOBDIR"]
    return SqliteStore(Path(folder).expanduser() if folder else None)


def open_job(name: str, options: Options, *, writable: bool = False) -> Store:
    """Open an existing job: a JOBDIR, or with FOCUS_REDIS_URL the name of a shared one."""
    folder = Path(name).expanduser()
    exists = (folder / FILE_NAME).is_file()
    if options["FOCUS_REDIS_URL"] and not exists:
        return _shared_store(name, options, create=False, writable=writable)
    return SqliteStore(folder, writable=writable and exists)


def is_job(name: str, options: Options) -> bool:
    """Return whether a name that may also be a model's is for `open_job`."""
    path = Path(name).expanduser()
    is_shared = bool(options["FOCUS_REDIS_URL"]) and not (path.exists() or ":" in name)
    return is_shared or (path / FILE_NAME).is_file()


def stored_model(store: Store, options: Options | None = None) -> Model:
    """Return the job's model as of its last checkpoint."""
    models = options.sentence_models if options else {}
    return Model.from_bytes(_model_of(store), _MODEL, **models)


def stored_detector(store: Store) -> "lsod.ObjectDetector | None":
    """Return the job's detector as of its last checkpoint."""
    return Model.detector_in(_model_of(store), _MODEL)


def _model_of(store: Store) -> bytes:
    if data := store.load("model"):
        return data
    raise FocusError("The job has not begun: it holds no model yet.")


def policy_for(model: Model, options: Options) -> Policy:
    """Return the chosen policy, with the weights that the model carries for it, if any."""
    policy = make_policy(options.policy, model.filter)
    if weights := model.policies.get(options.policy.method):
        policy.load_weights(weights)
    return policy


def current_models(
    store: Store, options: Options, given: Options | None = None
) -> tuple[Model, Policy]:
    """Return the job's model and policy, with what it has learned since its last checkpoint."""
    model = stored_model(store, given)
    policy = policy_for(model, options)
    Learner(store, policy, model, None).restore()
    if model.detector:
        model.detector.derive_all()
    return model, policy


def stored_settings(store: Store) -> dict[str, Any]:
    """Return those settings of the job's latest run that its results depend on."""
    return dict(load_json(store, "settings", {}))


def lasting_settings(store: Store) -> dict[str, Any]:
    """Return the job's settings that go wherever its model does, unless they are the defaults."""
    stored, names = stored_settings(store), [*Options.of().values_for(Use.VERDICT), "FOCUS_SITE"]
    return {
        name: stored[name] for name in names if stored.get(name, DEFAULTS[name]) != DEFAULTS[name]
    }


def record_settings(store: Store, options: Options, model: Model, spider: Spider) -> None:
    """Save what `stored_settings` returns, and what the report needs to say how to go on."""
    settings = options.values_for(Use.JOB) | {n: options[n] for n in POLICY_SETTINGS.values()}
    settings |= {
        "FOCUS_TOPIC": model.filter.topic,
        "FOCUS_EXCLUDE": model.filter.exclude,
        "own_reward": options.reward is not None,
        # Once true it stays so: the earlier runs' items have passed those pipelines.
        "own_pipelines": stored_settings(store).get("own_pipelines")
        or (isinstance(spider, FocusedSpider) and options.has_own_pipelines),
    }
    kept = load_json(store, KEPT_SETTINGS, {})
    kept |= {"FOCUS_SITE": True, "FOCUS_SINCE_CHANGED": True, "FOCUS_SINCE_CHECK": False}
    store.save(
        {
            "settings": to_json(settings),
            KEPT_SETTINGS: to_json({n: v for n, v in kept.items() if v == options[n]}),
            "run": to_json(describe_run(options.settings, spider)),
        }
    )


def job_options(store: Store, given: Options | None = None) -> Options:
    """Return the settings of the job's latest run, overridden by those on the command line."""
    values = {name: value for name, value in stored_settings(store).items() if name in DEFAULTS}
    settings = Settings(values)
    if given:
        for name in filter(given.is_given, DEFAULTS):
            if name in POLICY_SETTINGS.values() and given[name] != values.get(name, given[name]):
                raise FocusError(f"The job ran with {name}={values[name]}; leave that setting out.")
            settings.set(name, given[name], "cmdline")
    return Options(settings)


def stored_marks(store: Store, entry: str = MARKS) -> dict[str, bool]:
    """Return the user's labels, by URL."""
    return dict(load_json(store, entry, {}))


def stored_status(store: Store) -> dict[str, Any]:
    """Return what the job's latest run last wrote to status.json."""
    return dict(load_json(store, "status", {}))


def is_since_job(store: Store) -> bool:
    """Return whether the job was started from an earlier one."""
    return bool(store.load("hubs"))


def is_half_rejudged(store: Store) -> bool:
    """Return whether a rejudge is writing, or was cut off."""
    return bool(store.load(REJUDGING))


def _shared_store(name: str, options: Options, *, create: bool, writable: bool = True) -> Store:
    try:
        store_class = options.extra("shared_store")
    except ModuleNotFoundError as error:
        raise MissingExtraError("A shared job", "redis") from error
    url, timeout = options["FOCUS_REDIS_URL"], options["FOCUS_WORKER_TIMEOUT"]
    store: Store = store_class(url, name, create=create, worker_timeout=timeout, writable=writable)
    return store
