"""Builds shell commands that work from any folder, and keeps a crawl's own without its secrets."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

HIDDEN = "..."
"""What stands in a command in place of a value that may be secret."""

_PROJECT = Path(__file__).parents[2]
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*(?=@)")
_PLAIN_VALUE = re.compile(r"\d{0,9}(?:\.\d+)?|true|false|yes|no|on|off", re.IGNORECASE)
_SECRET_NAMES = re.compile("PASS|KEY|SECRET|TOKEN", re.IGNORECASE)
# Any other name's text may be a password, a key or a cookie.
_PUBLIC_NAMES = re.compile(
    r"(?:FOCUS_)?(?:SEARCH|JOB|ALLOW(?:ED_DOMAINS|_PRIVATE)?|DENY|LANGUAGES|PUBLISHED_AFTER|"
    r"PAGE_TYPES|FILTER|TAGGER|(?:MULTILINGUAL_)?EMBEDDINGS|DETECTOR|POLICY|"
    r"REWARD|CONTACT|RENDER|LLM_MODEL)|"
    r"JOBDIR|LOG_LEVEL|LOG_FILE|USER_AGENT|SPIDER_MODULES",
    re.IGNORECASE,
)
_KEPT_BY_THE_JOB = re.compile(
    r"(?:FOCUS_)?(?:SEEDS|TOPIC|EXCLUDE|(?:COUNTER)?EXAMPLES|OBJECTS|MODEL|SINCE)", re.IGNORECASE
)
_JOINED_OPTION = re.compile(r"(-a|-s|--set=)(.+)", re.DOTALL)


class CrawlCommand(NamedTuple):
    """A `crawl` command, without its secrets and the inputs that a job keeps anyway."""

    folder: str
    scrapy: str
    """The path of the `scrapy` script, or empty for `focused`."""
    words: list[str]

    @classmethod
    def of_this_process(cls) -> Self | None:
        """Return the command that is running, as `of` does."""
        if Path(sys.argv[0]).stem == "scrapy":  # Scrapy takes the command's name out of `argv`
            return cls.of([sys.argv[0], *sys.orig_argv[-len(sys.argv) :]])
        return cls.of(sys.argv)

    @classmethod
    def of(cls, argv: Sequence[str]) -> Self | None:
        """Return the command, or None if another program, such as Scrapyd, runs the crawl."""
        program = Path(argv[0] if argv else "")
        if program.stem not in ("scrapy", "focused") or list(argv[1:2]) != ["crawl"]:
            return None
        words = []
        for option, word in _options(argv[1:]):
            name, _, value = word.partition("=")
            if not option:
                words.append(word)
            elif not _KEPT_BY_THE_JOB.fullmatch(name):
                words += [option, word if _is_public(name, value) else f"{name}={HIDDEN}"]
        scrapy = str(program.absolute()) if program.stem == "scrapy" else ""
        return cls(str(Path.cwd()), scrapy, [_CREDENTIALS.sub(HIDDEN, word) for word in words])

    def with_settings(self, settings: Mapping[str, object]) -> str:
        """Return the command for a shell, with these settings in place of its own."""
        words = []
        for option, word in _options(self.words):
            if option != "-s" or word.partition("=")[0] not in settings:
                words += [option, word] if option else [word]
        for name, value in settings.items():
            words += ["-s", f"{name}={value}"]
        program = shlex.quote(self.scrapy) if self.scrapy else _program()
        return f"cd {shlex.quote(self.folder)} && {program} {shlex.join(words)}"


def job_command(command: str, job: str, *, is_shared: bool) -> str:
    """Return the shell command that runs `command` on a job. Arguments may be appended."""
    if is_shared:
        words = [command, "-s", f"FOCUS_REDIS_URL={HIDDEN}", job]
    else:
        words = [command, str(Path(job).expanduser().absolute())]
    return f"{_program()} {shlex.join(words)}"


def _program() -> str:
    """Return how to run this copy of the crawler, also where its environment is not activated."""
    script = shutil.which("focused", path=sysconfig.get_path("scripts"))
    if script and _PROJECT.is_relative_to(sysconfig.get_path("purelib")):
        return shlex.quote(script)
    return f"PYTHONPATH={shlex.quote(str(_PROJECT))} {shlex.quote(sys.executable)} -m focused"


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each `-a` or `-s` with its NAME=VALUE, and each other word after an empty string."""
    rest = iter(words)
    for word in rest:
        if word in ("-a", "-s", "--se", "--set"):
            yield "-a" if word == "-a" else "-s", next(rest, "")
        elif joined := _JOINED_OPTION.fullmatch(word):
            yield "-a" if joined[1] == "-a" else "-s", joined[2]
        else:
            yield "", word


def _is_public(name: str, value: str) -> bool:
    is_plain = _PLAIN_VALUE.fullmatch(value) and not _SECRET_NAMES.search(name)
    return bool(is_plain or _PUBLIC_NAMES.fullmatch(name))
