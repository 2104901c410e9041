"""Which store holds a job, and what every reader of a job needs from it."""

import json
from pathlib import Path
from typing import Any

from crawler.options import POLICY_SETTINGS, Options
from crawler.storage.base import Store
from crawler.storage.sqlite import SqliteStore
from crawler.storage.sqlite_file import FILE_NAME
from models.errors import FocusError, MissingExtraError
from models.model import Model

_RECORDED = (
    "FOCUS_TOPIC",
    *POLICY_SETTINGS.values(),
    "FOCUS_FILTER",
    "FOCUS_BUDGET",
    "FOCUS_TARGET",
    "FOCUS_SITE_MAX",
    "FOCUS_THRESHOLD",
    "FOCUS_LANGUAGES",
    "FOCUS_MIN_OBJECTS",
    "FOCUS_KEEP_ALL",
    "FOCUS_KEEP_RESPONSES",
)


def store_for_crawl(options: Options) -> Store:
    if bool(options["FOCUS_REDIS_URL"]) != bool(options["FOCUS_JOB"]):
        raise FocusError("A shared job needs both FOCUS_REDIS_URL and FOCUS_JOB.")
    if options["FOCUS_JOB"]:
        return _shared_store(options["FOCUS_JOB"], options, create=True)
    folder = options.settings["JOBDIR"]
    return SqliteStore(Path(folder).expanduser() if folder else None)


def open_job(name: str, options: Options, *, writable: bool = False) -> Store:
    """An existing job: a JOBDIR, or with FOCUS_REDIS_URL the name of a shared one."""
    folder = Path(name).expanduser()
    exists = (folder / FILE_NAME).is_file()
    if options["FOCUS_REDIS_URL"] and not exists:
        return _shared_store(name, options, create=False, writable=writable)
    return SqliteStore(folder, writable=writable and exists)


def stored_model(store: Store) -> Model:
    """The job's model as of its last checkpoint, with what the crawl has taught it."""
    if data := store.load("model"):
        return Model.from_bytes(data, "The job's model")
    raise FocusError("The job has not begun: it holds no model yet.")


def stored_settings(store: Store) -> dict[str, Any]:
    """Those settings of the job's latest run that its results depend on."""
    settings: dict[str, Any] = json.loads(store.load("settings") or "{}")
    return settings


def record_settings(store: Store, options: Options, model: Model) -> None:
    settings = {name: options[name] for name in _RECORDED} | {"FOCUS_TOPIC": model.filter.topic}
    settings["own_reward"] = options.reward is not None
    store.save({"settings": json.dumps(settings).encode()})


def _shared_store(name: str, options: Options, *, create: bool, writable: bool = True) -> Store:
    try:
        from crawler.storage.redis import RedisStore
    except ModuleNotFoundError as error:
        raise MissingExtraError("A shared job", "redis") from error
    url, timeout = options["FOCUS_REDIS_URL"], options["FOCUS_WORKER_TIMEOUT"]
    return RedisStore(url, name, create=create, worker_timeout=timeout, writable=writable)
