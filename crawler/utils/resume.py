"""The shell commands that the report offers. They work from any folder, and hold no secret."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

HIDDEN = "..."
"""What stands in a command in place of a value that may be secret."""

_PROJECT = Path(__file__).parents[2]
_NOT_REPEATED = re.compile(
    r"FOCUS_(SEEDS|TOPIC|EXCLUDE|(COUNTER)?EXAMPLES|OBJECTS|MODEL|SINCE|SITE)|JOBDIR|FEEDS|LOG_\w+"
)
_SECRET = ("FOCUS_SITE_HEADERS", "FOCUS_REDIS_URL", "FOCUS_LLM_URL")
_URL_WITH_SECRET = re.compile(r"://.*[@?]")


class Run(TypedDict):
    """What a job keeps of the command that last crawled it."""

    folder: str
    job: str
    settings: dict[str, str]
    feeds: list[str]
    """As options of the command."""


def describe_run(settings: BaseSettings, spider: Spider) -> Run | None:
    """Return this process's run, or None unless a user has typed `crawl focused`."""
    if spider.name != "focused" or "crawl" not in sys.orig_argv or hasattr(spider, "_job"):
        return None
    given = [
        n for n in map(str, settings) if settings.getpriority(n) == SETTINGS_PRIORITIES["cmdline"]
    ]
    kept = {
        name: _shown(name, settings[name]) for name in given if not _NOT_REPEATED.fullmatch(name)
    }
    if re.search(r"://[^/\s]*@", str(settings["FOCUS_SEEDS"])):  # the job keeps no login
        kept["FOCUS_SEEDS"] = HIDDEN
    feeds = settings.getdict("FEEDS") if "FEEDS" in given else {}
    return Run(
        folder=str(Path.cwd()),
        job=_absolute(settings["JOBDIR"] or ""),
        settings=kept,
        feeds=_feed_options(feeds),
    )


def resume_command(run: Run, job: str, changes: Mapping[str, object], *, is_shared: bool) -> str:
    """Return the command that crawls `job` further, with `changes` to the settings of `run`."""
    settings = ({} if is_shared else {"JOBDIR": _absolute(job)}) | run["settings"] | dict(changes)
    words = [word for name, value in settings.items() for word in _option(name, value)]
    if is_shared or _absolute(job) == run["job"]:  # a copy must not write the original's feeds
        words += run["feeds"]
    command = f"{_program()} crawl {shlex.join(words)}"
    # The settings may name files and modules in that folder.
    return (
        f"cd {shlex.quote(run['folder'])} && {command}" if Path(run["folder"]).is_dir() else command
    )


def job_command(command: str, job: str, *, is_shared: bool) -> str:
    """Return the shell command that runs `command` on a job. Arguments may be appended."""
    place = ["-s", f"FOCUS_REDIS_URL={HIDDEN}", job] if is_shared else [_absolute(job)]
    return f"{_program()} {shlex.join([command, *place])}"


def _option(name: str, value: object) -> list[str]:
    flag = {"JOBDIR": "--job", "FOCUS_BUDGET": "--budget"}.get(name)
    return [flag, str(value)] if flag else ["-s", f"{name}={value}"]


def _shown(name: str, value: object) -> str:
    """Return a setting's value, if it is of a kind that cannot be a password, a key or a cookie."""
    is_number = isinstance(getattr(default_settings, name, None), int | float)
    is_ours = name.startswith("FOCUS_") and name not in _SECRET
    is_public = is_number or is_ours or name == "USER_AGENT"
    text = ",".join(value) if isinstance(value, list) else str(value)
    return text if is_public and not _URL_WITH_SECRET.search(text) else HIDDEN


def _feed_options(feeds: Mapping[str, Mapping[str, Any]]) -> list[str]:
    words = []
    for uri, options in feeds.items():
        if options.keys() - {"format", "overwrite"} or _URL_WITH_SECRET.search(uri):
            return ["-s", f"FEEDS={HIDDEN}"]
        is_named = "format" not in options or uri.endswith(f".{options['format']}")
        words += ["-O" if options.get("overwrite") else "-o"]
        words += [uri if is_named else f"{uri}:{options['format']}"]
    # Scrapy does not take both options in one command.
    return ["-s", f"FEEDS={HIDDEN}"] if {"-o", "-O"} <= set(words) else words


def _absolute(job: str) -> str:
    return str(Path(job).expanduser().resolve())


def _program() -> str:
    """Return how to run this copy of the crawler, also where its environment is not activated."""
    script = shutil.which("focused", path=sysconfig.get_path("scripts"))
    if script and _PROJECT.is_relative_to(sysconfig.get_path("purelib")):
        return shlex.quote(script)
    return f"PYTHONPATH={shlex.quote(str(_PROJECT))} {shlex.quote(sys.executable)} -m focused"
