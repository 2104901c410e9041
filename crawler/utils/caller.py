"""Who runs the command, and how they would write an option. Messages speak in their terms."""

import json
import shlex
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any

ARGUMENTS = {
    "seeds": "where to start: URLs, or a file of them",
    "search": "where to look for seeds: wikipedia, an api.php URL or a SearXNG URL",
    "topic": "what you want, in a few words or a sentence",
    "exclude": "what you do not want, in words",
    "examples": "wanted pages: files, a folder or URLs",
    "counterexamples": "unwanted pages, likewise",
    "objects": "a file with example lines of the object to find",
    "model": "a folder from `train` or a job, in place of a topic or examples",
    "since": "an earlier job: export only what is new since",
}
"""The spider's arguments. Each stands for the `FOCUS_` setting of its name."""

_OPTIONS = {f"FOCUS_{name.upper()}": name for name in (*ARGUMENTS, "budget", "site")}
_OPTIONS["JOBDIR"] = "job"


class Caller(Enum):
    SCRAPY = "scrapy"
    FOCUSED = "focused"
    PYTHON = "python"


_caller = Caller.SCRAPY
_status_file: Path | None = None


def called_by(caller: Caller, status_file: Path | None = None) -> None:
    """Record who has started this process. `status_file` receives what `hand_back` is given."""
    global _caller, _status_file
    _caller, _status_file = caller, status_file


def program() -> str:
    """Return the name of the program, as the shell knows it."""
    return "scrapy" if _caller is Caller.SCRAPY else "focused"


def hand_back(status: Mapping[str, Any]) -> None:
    """Pass a command's figures to the Python function that runs it, if one does."""
    if _status_file:
        with _status_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(status) + "\n")


def name_of(setting: str) -> str:
    """Return what the caller calls a setting: `FOCUS_BUDGET`, `--budget` or `budget`."""
    if _caller is Caller.SCRAPY or setting not in _OPTIONS:
        return setting
    return flag(_OPTIONS[setting])


def given(setting: str, value: object) -> str:
    """Return how the caller gives a crawl a setting.

    That is `-a topic=birds`, `--topic birds` or `topic='birds'`, for example.
    """
    name = _OPTIONS.get(setting)
    if name and _caller is not Caller.SCRAPY:
        return flag(name, value)
    if _caller is Caller.PYTHON:
        return f"settings={{{setting!r}: {_in_python(value)}}}"
    text = shlex.quote(str(value))
    return f"-a {name}={text}" if name in ARGUMENTS else f"-s {setting}={text}"


def flag(name: str, value: object = None) -> str:
    """Return how the caller gives a command one of its options: `--rows X` or `rows='X'`."""
    if _caller is Caller.PYTHON:
        return name.replace("-", "_") + ("" if value is None else f"={_in_python(value)}")
    return f"--{name}" if value is None or value is True else f"--{name} {shlex.quote(str(value))}"


def command(name: str, *arguments: str, options: tuple[str, ...] = ()) -> str:
    """Return how the caller runs a command. `options` come from `given` and `flag`."""
    if _caller is Caller.PYTHON:
        return f"focused.{name}({', '.join([*map(repr, arguments), *options])})"
    return " ".join([program(), name, *map(shlex.quote, arguments), *options])


def _in_python(value: object) -> str:
    return "..." if value == "..." else repr(value)
