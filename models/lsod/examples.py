"""What example pages add to example lines: whole objects, and lines that are no object."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import urlsplit

from models.lsod.layout import is_list, series_keys
from models.page import Page

_NOT_LETTERS = re.compile(r"[\W_]+")
_FRAGMENT = 4  # letters; a shorter line is part of an example line by chance
_MAX_PARTS = 12
_GROUP = 5  # lines
_MIN_GROUPS = 10
_SHARED_TEMPLATE = 0.3  # of a page's other lines


class TrainingSet(NamedTuple):
    objects: list[str]
    others: list[str]

    @property
    def background(self) -> list[str]:
        return self.others + ordinary_lines()


class Example(NamedTuple):
    """An example page, split in two. Lines that could be either are in neither."""

    objects: list[str]
    others: list[str]
    url: str


def letters(text: str) -> str:
    """Normalize a line, so that it is the same as typed and as it appears on a page."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text)).lower()


class LineFinder:
    """Finds the example lines on a page, also where the page breaks one into several."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._keys = {letters(line) for line in lines} - {""}
        self._starts = {key[:_FRAGMENT] for key in self._keys}

    def find(self, page: Page) -> set[int]:
        keys = [letters(line.text) for line in page.lines]
        found: set[int] = set()
        for start, key in enumerate(keys):
            if key in self._keys:
                found.add(start)
            if key[:_FRAGMENT] in self._starts:
                for last, part in enumerate(keys[start + 1 : start + _MAX_PARTS], start + 1):
                    key += part
                    if part and key in self._keys:
                        found.update(range(start, last + 1))
        return found


def split(page: Page, objects: set[int], doubtful: Iterable[int] = ()) -> Example:
    """Split a page into object lines and others, leaving out the doubtful ones.

    The other items of a list that holds object lines count as doubtful too.
    """
    keys = series_keys(page.lines)
    sizes, taken = Counter(keys), Counter(keys[index] for index in objects)
    left_out = objects.union(doubtful)
    others = [
        line.text
        for index, (line, key) in enumerate(zip(page.lines, keys, strict=True))
        if index not in left_out and taken[key] < (1 if is_list(key) else sizes[key] / 2)
    ]
    return Example([page.lines[index].text for index in sorted(objects)], others, page.url)


def in_groups(lines: Sequence[str]) -> list[Example]:
    """Group consecutive lines into small objects, for use when there are no example pages."""
    if len(lines) < _GROUP * _MIN_GROUPS:
        return []
    starts = range(0, len(lines) - _GROUP + 1, _GROUP)
    return [Example(list(lines[start : start + _GROUP]), [], "") for start in starts]


def sites(examples: Sequence[Example]) -> list[int]:
    """Return a site number for each page. Saved pages have no host, so shared lines decide."""
    numbers: list[int] = []
    by_host: dict[str, int] = {}
    by_line: dict[str, int] = {}
    for index, example in enumerate(examples):
        lines = dict.fromkeys(example.others)
        shared = Counter(by_line[line] for line in lines if line in by_line)
        site, count = shared.most_common(1)[0] if shared else (index, 0)
        if count <= _SHARED_TEMPLATE * len(lines):
            site = index
        if host := _host(example.url):
            site = by_host.setdefault(host, site)
        by_line |= dict.fromkeys(lines, site)
        numbers.append(site)
    return numbers


@cache
def ordinary_lines() -> list[str]:
    """Return made-up menus, dates and prose, as negative examples where no page gives any."""
    return files("models.page").joinpath("ordinary.txt").read_text("utf-8").splitlines()


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
