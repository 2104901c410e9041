"""The `focused` script: `scrapy` with this project's settings and the user's, from any folder."""

import os
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from scrapy.cmdline import execute
from scrapy.settings import Settings
from scrapy.utils.conf import init_env

from crawler import settings as project
from crawler.command import complain

_VARIABLE = "SCRAPY_SETTINGS_MODULE"


def run(words: list[str], overrides: Mapping[str, object]) -> None:
    """Run a command, and exit with its status. `crawl` needs no spider name."""
    if words[:1] == ["crawl"] and not _names_spider(words[1:]):
        words = ["crawl", "focused", *words[1:]]
    settings = Settings()
    settings.setmodule(project)
    if name := _user_module():
        _add_user_settings(settings, name)
    settings.update(dict(overrides), "cmdline")
    os.environ[_VARIABLE] = project.__name__
    sys.argv[0] = "focused"  # as the summary spells the next commands
    execute(["focused", *words], settings)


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


def _names_spider(words: list[str]) -> bool:
    """Return whether any word is neither an option nor an option's value."""
    takes_value = False
    for word in words:
        if not takes_value and not word.startswith("-"):
            return True
        is_bare_option = "=" not in word and (word.startswith("--") or len(word) == 2)
        takes_value = not takes_value and is_bare_option and word not in ("--nolog", "--pdb")
    return False
