"""Settles an object that stands in lists: they are taken whole, and strays are left out."""

import re
from collections import defaultdict
from typing import TypeVar

from models.lsod.layout import is_list
from models.lsod.weighted import Floats

_Group = TypeVar("_Group")

_POSITION = re.compile(r"\[\d+\]")
_LEAST_LINES = 3
_LEAST_LISTED = 0.4  # of the object's lines, in lists of one form
_LEAST_TAKEN = 1 / 3  # of a list, for the rest to follow
# What lines outside the object's lists need, as a share of the mean log-odds of its main list.
_SERIES_NEEDS, _STRAY_NEEDS = 0.7, 0.9


def whole_series(keys: list[str], log_odds: Floats, taken: dict[int, _Group]) -> dict[int, _Group]:
    """Return the object's lines, each with its group, given those that were taken one by one.

    `keys` are the lines' `series_keys`. Beside a recipe's ingredients stand its tools, notes and
    servings. They have numbers too, but other markup, and they match less well.
    """
    series, members = defaultdict(list), defaultdict(list)
    for index, key in enumerate(keys):
        series[key].append(index)
    for index in taken:
        members[keys[index]].append(index)
    if not members:
        return taken
    main = max(members, key=lambda key: log_odds[members[key]].sum())
    alike = {key for key in members if _form(key) == _form(main)}
    is_listed = is_list(main) and len(members[main]) >= _LEAST_LINES
    is_listed &= sum(len(members[key]) for key in alike) >= _LEAST_LISTED * len(taken)
    usual = log_odds[members[main]].mean()
    following = [*keys[1:], ""]
    kept: dict[int, _Group] = {}
    for key, own in members.items():
        needs = _SERIES_NEEDS if len(own) >= _LEAST_LINES else _STRAY_NEEDS
        if is_listed and key not in alike and log_odds[own].mean() < needs * usual:
            continue
        if is_list(key) and len(own) >= max(_LEAST_LINES, _LEAST_TAKEN * len(series[key])):
            # An item that holds a list is that list's caption.
            items = [at for at in series[key] if not following[at].startswith(f"{key}[")]
            kept |= dict.fromkeys(items, taken[own[0]])
        kept |= {index: taken[index] for index in own}
    return kept


def _form(key: str) -> str:
    """Return the tags that lead to a series. A list within a list has the form of the outer one."""
    return _POSITION.sub("", key).partition("/li/")[0].removesuffix("/li")
