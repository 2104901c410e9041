"""What settings.py can say of a setting, beside its type and default."""

import math
from enum import Enum, auto
from types import ModuleType
from typing import Any, NamedTuple, get_origin


class Use(Enum):
    """Where else a setting's value goes."""

    JOB = auto()
    """It decides what a job fetches or keeps: the job records it, and its workers must agree."""
    VERDICT = auto()
    """It is one of `JOB` that `rejudge` may change. A later run keeps it, unless it names it."""
    FETCH = auto()
    """It says how to fetch, and so also holds for examples that are given by URL."""
    ADD_ON = auto()
    """The add-on brings this default of one of Scrapy's settings to other projects."""
    INPUT = auto()
    """It names files or URLs. Their reader splits a string, since a name may have a comma."""


class Range(NamedTuple):
    """The bounds of a number."""

    low: float = 0
    high: float = math.inf


class Declaration(NamedTuple):
    """One setting, as settings.py declares it."""

    default: Any
    kind: type
    uses: frozenset[Use]
    range: Range


def declarations_in(module: ModuleType) -> dict[str, Declaration]:
    """Return the module's `FOCUS_` settings, and those of Scrapy's that it gives a type."""
    declared = {}
    for name, default in vars(module).items():
        annotation = module.__annotations__.get(name)
        if annotation or name.startswith("FOCUS_"):
            marks = getattr(annotation, "__metadata__", ())
            kind = annotation.__origin__ if annotation and marks else annotation or type(default)
            uses = {mark for mark in marks if isinstance(mark, Use)}
            uses |= {Use.JOB} if Use.VERDICT in uses else set()
            bounds = next((mark for mark in marks if isinstance(mark, Range)), Range())
            declared[name] = Declaration(default, get_origin(kind) or kind, frozenset(uses), bounds)
    return declared
