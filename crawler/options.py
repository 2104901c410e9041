"""Settings, checked and typed. Values may be strings, as the command line and Scrapyd send them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self, TypeVar

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from crawler import settings as project
from crawler.declarations import Declaration, Use, declarations_in
from crawler.utils.caller import name_of
from crawler.utils.secrets import drop_login, is_login_header
from crawler.utils.suggestions import unknown
from models.errors import FocusError
from models.lsod import DetectorOptions
from models.page.page import PAGE_TYPES
from models.page.urls import resolve
from models.topic import METHODS, FilterOptions
from models.value import PolicyOptions

T = TypeVar("T", DetectorOptions, FilterOptions, PolicyOptions)

_DECLARED = declarations_in(project)
DEFAULTS = {name: each.default for name, each in _DECLARED.items() if name.startswith("FOCUS_")}
SCOPE_SETTINGS = ("FOCUS_ALLOWED_DOMAINS", "FOCUS_DENY", "FOCUS_ALLOW")

# The families of Scrapy's own settings that say how to fetch.
_SCRAPY_FETCHING = re.compile(
    "AUTOTHROTTLE|CONCURRENT_REQ|COOKIES|DEFAULT_REQUEST|DNS|DOWNLOAD|HTTP|REDIRECT|ROBOTSTXT"
    "|RETRY_(ENABLED|TIMES)|TWISTED_DNS|USER_AGENT"
)
_TRUTH = dict.fromkeys(["1", "true", "yes", "on"], True)
_TRUTH |= dict.fromkeys(["0", "false", "no", "off"], False)


def _settings_of(options: type, **others: str) -> dict[str, str]:
    """Return the setting for each field: `FOCUS_` and its name, unless `others` names another."""
    names = [field.name for field in fields(options)]
    return {name: f"FOCUS_{others.get(name, name.upper())}" for name in names}


DETECTOR_SETTINGS = _settings_of(
    DetectorOptions, method="DETECTOR", alpha="LSOD_ALPHA", vocabulary_size="LSOD_VOCABULARY"
)
FILTER_SETTINGS = _settings_of(FilterOptions, method="FILTER")
POLICY_SETTINGS = _settings_of(
    PolicyOptions, method="POLICY", trace_decay="LAMBDA", online="ONLINE_LEARNING"
)
_SCOPE = {"FOCUS_ALLOW", "FOCUS_DENY", "FOCUS_ALLOWED_DOMAINS"}


class Options:
    """Every setting of a run, checked.

    Raises `FocusError` for any unknown `FOCUS_` name or bad value, whether this run uses it or not.
    """

    def __init__(self, settings: BaseSettings) -> None:
        if "FOCUS_LLM_KEY" in settings:  # Scrapyd and shells would record it
            raise FocusError("FOCUS_LLM_KEY is an environment variable, and not a setting.")
        for name in settings:
            if str(name).upper().startswith("FOCUS_") and name not in DEFAULTS:
                raise unknown("setting", str(name), DEFAULTS)
        self.settings = settings
        self._values = {name: self._read(name, each) for name, each in _DECLARED.items()}
        self.extras: dict[str, str] = project.CRAWLER_EXTRAS | settings.getdict("CRAWLER_EXTRAS")
        self.detector = self._fill(DetectorOptions(), DETECTOR_SETTINGS)
        is_off = self["FOCUS_FILTER"] == "off"
        self.filter = None if is_off else self._fill(FilterOptions(), FILTER_SETTINGS)
        self.policy = self._fill(PolicyOptions(), POLICY_SETTINGS)
        self.languages = _languages(self["FOCUS_LANGUAGES"])
        self.page_types = self._choices("FOCUS_PAGE_TYPES", PAGE_TYPES)
        self.documents = self._choices("FOCUS_DOCUMENTS", DEFAULTS["FOCUS_DOCUMENTS"])
        if (render := self["FOCUS_RENDER"]) not in ("off", "auto", "always"):
            raise FocusError(f"FOCUS_RENDER must be off, auto or always, not {render!r}.")
        count = self["FOCUS_PROCESSES"]
        self.processes = None if count.lower() == "auto" else _number("FOCUS_PROCESSES", count, int)
        self.published_after = _date(self["FOCUS_PUBLISHED_AFTER"])
        self.reward = _function(self["FOCUS_REWARD"])
        if self["FOCUS_LLM_URL"] and not resolve("", self["FOCUS_LLM_URL"]):
            raise FocusError("FOCUS_LLM_URL must be a URL such as http://localhost:8080/v1.")
        if not self["FOCUS_CONTACT"].isprintable():
            raise FocusError("FOCUS_CONTACT must be one line of plain text.")

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Return the project's settings, overridden by `values`."""
        settings = Settings(values, "cmdline")
        settings.setmodule(project)
        return cls(settings)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def is_given(self, name: str) -> bool:
        """Return whether this run names the setting itself, as against settings.py."""
        return (self.settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"]

    def values_for(self, use: Use) -> dict[str, Any]:
        """Return the settings that settings.py declares with this use, in a form fit to store."""
        values = {name: self[name] for name, each in _DECLARED.items() if use in each.uses}
        return values | {name: [*map(drop_login, values[name])] for name in _SCOPE & values.keys()}

    def updated(self, values: Mapping[str, Any], priority: str) -> Self:
        """Return these options with other values. `priority` is one of Scrapy's."""
        settings = self.settings.copy()
        settings.frozen = False
        settings.setdict(dict(values), priority)
        return type(self)(settings)

    def extra(self, name: str) -> Any:
        """Import and return the optional part that CRAWLER_EXTRAS has under this name."""
        return load_object(self.extras[name])

    @property
    def has_credentials(self) -> bool:
        """Whether requests may carry a login: from a setting, or from a cookie that a site set."""
        names = ("FOCUS_SITE_HEADERS", "FOCUS_COOKIES_FILE", "HTTPAUTH_USER")
        headers = self.settings.getdict("DEFAULT_REQUEST_HEADERS")
        has_header = any(is_login_header(*header) for header in headers.items())
        is_named = has_header or any(map(self.settings.get, names))
        return is_named or self.settings.getbool("COOKIES_ENABLED")

    @property
    def has_own_pipelines(self) -> bool:
        """Whether ITEM_PIPELINES has any beside this project's."""
        pipelines = self.settings.getdict("ITEM_PIPELINES").items()
        names = (
            p if isinstance(p, str) else global_object_name(p)
            for p, at in pipelines
            if at is not None
        )
        return not all(map(_is_our_pipeline, names))

    @property
    def user_agent(self) -> str:
        """USER_AGENT, with FOCUS_CONTACT if that is set."""
        agent, contact = str(self.settings["USER_AGENT"]), self["FOCUS_CONTACT"]
        return f"{agent} (+{contact})" if contact else agent

    @property
    def sentence_models(self) -> dict[str, str]:
        """The filter's options that say where its models are. A stored model takes them too."""
        return {
            name: self[FILTER_SETTINGS[name]] for name in FILTER_SETTINGS if "embeddings" in name
        }

    def _read(self, name: str, declared: Declaration) -> Any:
        value, kind = self.settings.get(name, declared.default), declared.kind
        if kind is bool:
            if (truth := _TRUTH.get(str(value).strip().lower())) is None:
                raise FocusError(f"{name} must be True or False, not {value!r}.")
            return truth
        if kind is dict:  # checked by its reader, which keeps secrets out of its messages
            return value
        if kind in (int, float):
            return _number(name, value, kind)
        if kind is list or Use.INPUT in declared.uses:
            entries = value if isinstance(value, list | tuple | set) else [value]
            if kind is list and isinstance(value, str):  # a comma in braces belongs to a pattern
                entries = re.split(r",(?![^{]*})", value)
            return [text for entry in entries if entry and (text := str(entry).strip())]
        return value if callable(value) else _spelled(name, str(value).strip())

    def _choices(self, name: str, known: Sequence[str]) -> frozenset[str]:
        """Return the entries of a list setting, which may also be `all` or `none`."""
        chosen = frozenset(entry.lower().removesuffix("s") for entry in self[name]) - {"none"}
        if others := sorted(chosen - {*known, "all"}):
            raise FocusError(f"{name} takes {', '.join(known)} or all, not {others[0]!r}.")
        return frozenset(known) if "all" in chosen else chosen

    def _fill(self, options: T, names: Mapping[str, str]) -> T:
        for field, name in names.items():
            try:
                options = replace(options, **{field: self[name]})
            except FocusError as error:
                raise FocusError(f"{name}: {error}") from None
        return options


def fetch_settings(settings: BaseSettings) -> dict[str, Any]:
    """Return the settings that the user has set and that say how to fetch, as against what."""
    own = {name for name, each in _DECLARED.items() if Use.FETCH in each.uses}
    return {
        str(name): value
        for name, value in settings.copy_to_dict().items()
        if (name in own or _SCRAPY_FETCHING.match(str(name))) and settings.getpriority(name)
    }


def spelled(setting: tuple[str, Any]) -> str:
    """Return a setting's name and value for a message."""
    name, value = setting
    text = ",".join(value) if isinstance(value, list) else str(value)
    return f"{name}={text[:100]}" if text else f"no {name}"


def _is_our_pipeline(path: str) -> bool:
    """Return whether a pipeline is one of the crawl's stages, and not one that a user has added."""
    module = path.rpartition(".")[0]
    stages = ("lsod", "ensemble", "screening", "rap", "selection")
    return module.startswith("crawler.extras.") or module in {
        f"crawler.pipelines.{s}" for s in stages
    }


def _number(name: str, value: Any, kind: type) -> Any:
    low, high = _DECLARED[name].range
    try:
        number = kind(str(value).removesuffix(".0"))
    except ValueError:
        number = math.nan
    if not (low <= number <= high and math.isfinite(number)):
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        whole = "whole " if kind is int else ""
        raise FocusError(f"{name_of(name)} must be a {whole}number {bounds}, not {value!r}.")
    return number


def _spelled(name: str, value: str) -> str:
    if name == "FOCUS_FILTER":
        return {method.lower(): method for method in (*METHODS, "off")}.get(value.lower(), value)
    return value.lower() if name in ("FOCUS_POLICY", "FOCUS_DETECTOR", "FOCUS_RENDER") else value


def _languages(entries: list[str]) -> frozenset[str]:
    codes = frozenset(re.split("[-_]", entry.lower())[0] for entry in entries)
    for code in sorted(codes):
        if not re.fullmatch("[a-z]{2}", code):
            raise FocusError(f"FOCUS_LANGUAGES takes two-letter codes such as en, not {code!r}.")
    return codes


def _date(text: str) -> str:
    """Return a date or an age as an ISO date, or nothing."""
    try:
        if age := re.fullmatch(r"(\d+) ?([dw])", text.lower()):
            days = int(age[1]) * (7 if age[2] == "w" else 1)
            return (datetime.now(UTC).date() - timedelta(days)).isoformat()
        return text and date.fromisoformat(text[:10]).isoformat()
    except (ValueError, OverflowError):
        raise FocusError(
            f"FOCUS_PUBLISHED_AFTER must be a date such as 2024-05-31 or an age such as 7d, "
            f"not {text!r}."
        ) from None


def _function(value: Any) -> Callable[[Any], float] | None:
    try:
        function = load_object(value) if value else None
    except (ImportError, NameError, ValueError) as error:
        raise FocusError(f"FOCUS_REWARD cannot be loaded: {error}.") from error
    if value and not callable(function):
        raise FocusError(f"FOCUS_REWARD must name a function, and {value} is none.")
    return function
