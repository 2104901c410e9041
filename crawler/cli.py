"""The `focused` script: `scrapy` with this project's settings and the user's, from any folder."""

import os
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import iter_modules

from scrapy.cmdline import execute
from scrapy.settings import Settings
from scrapy.utils.conf import init_env

from crawler import settings as project
from crawler.command import complain
from crawler.utils.caller import Caller, called_by
from crawler.utils.suggestions import unknown

_VARIABLE = "SCRAPY_SETTINGS_MODULE"
_COMMANDS = ("crawl", "report", "rejudge", "export", "judge", "train", "rules", "mcp", "pack")


def run(words: list[str], overrides: Mapping[str, object], status_file: Path | None = None) -> None:
    """Run a command, and exit with its status. A Python caller gives a `status_file`."""
    called_by(Caller.PYTHON if status_file else Caller.FOCUSED, status_file)
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if not words or words[0] in ("-h", "--help"):
        print(_help())
        return
    settings = Settings()
    settings.setmodule(project)
    if name := _user_module():
        _add_user_settings(settings, name)
    settings.update(dict(overrides), "cmdline")
    if not _is_command(name := next((w for w in words if w[:1] != "-"), words[0]), settings):
        complain(str(unknown("command", name, _COMMANDS)))
        sys.exit(2)
    os.environ[_VARIABLE] = project.__name__
    sys.argv[0] = "focused"
    execute(["focused", *words], settings)


def _help() -> str:
    lines = ["Say what you want, and get a clean corpus of the pages that matter.", ""]
    lines += ["Usage: focused COMMAND [options]", ""]
    for name in _COMMANDS:
        command = import_module(f"crawler.commands.{name}").Command()
        lines += [f"  {name:9}{command.short_desc()}", f"{'':13}focused {name} {command.example}"]
    lines += [
        "",
        "`focused COMMAND --help` lists its options, and `focused --version` our version.",
    ]
    return "\n".join(lines)


def _is_command(name: str, settings: Settings) -> bool:
    """Return whether the command is ours, Scrapy's, the user's or a plug-in's."""
    packages = filter(None, ["scrapy.commands", settings["COMMANDS_MODULE"]])
    names = {module.name for p in packages for module in iter_modules(import_module(p).__path__)}
    return name in names or name in entry_points(group="scrapy.commands").names


def _user_module() -> str | None:
    """Return the settings module that the environment, a scrapy.cfg or the working folder has."""
    if _VARIABLE not in os.environ:
        init_env()
    # Last, so that the user's modules can be named in settings but hide none of ours.
    sys.path.append(str(Path.cwd()))
    if (name := os.environ.get(_VARIABLE)) and name != project.__name__:
        return name
    return "settings" if Path("settings.py").is_file() else None


def _add_user_settings(settings: Settings, name: str) -> None:
    try:
        settings.setmodule(import_module(name))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.name == "<module>"]
        complain(f"The settings in {name}{''.join(lines[:1])} cannot be loaded: {error}.")
        sys.exit(1)
    spider_modules = [*settings.getlist("SPIDER_MODULES"), *project.SPIDER_MODULES]
    settings.set("SPIDER_MODULES", list(dict.fromkeys(spider_modules)))
