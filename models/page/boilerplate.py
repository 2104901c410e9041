"""Which lines are menus, footers and the like.

The walk reports the regions whose markup hints at a role. A hint is believed only if what it
leaves of the page still looks like the page: sites put "sidebar" on the wrapper of everything.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple


class Role(Enum):
    MAIN = auto()
    FURNITURE = auto()
    HEADER = auto()


class Region(NamedTuple):
    role: Role
    start: int
    stop: int


_MAIN = {"main"}
_FURNITURE = {"nav", "footer", "aside", "menu", "dialog", "navigation", "contentinfo", "search"}
_FURNITURE |= {"complementary", "menubar"}
_HEADER = {"header", "banner", "masthead"}
_FURNITURE_NAME = re.compile(
    r"(?:nav|navbar|navigation|menu|menubar|footer|sidebar|breadcrumbs?)(?![a-z])"
    r"|(?<![a-z])(?:nav(?:header|footer)|cookies?-(?:banner|notice|bar)|consent|share|sharing"
    r"|social|related|comments|newsletter|advert\w*|ads|popup|modal|skip|copyright)(?![a-z])"
)
_SEPARATORS = 3

ROLE_TAGS = frozenset(_MAIN | _FURNITURE | _HEADER)
"""No other tag has a role without attributes."""


@lru_cache(maxsize=4096)
def role_of(tag: str, aria_role: str | None, classes: str | None, id_: str | None) -> Role | None:
    if tag in _MAIN or aria_role in _MAIN:
        return Role.MAIN
    if tag in _FURNITURE or aria_role in _FURNITURE:
        return Role.FURNITURE
    if tag in ("html", "body", "section", "article"):
        return None
    if any(map(_names_furniture, f"{classes or ''} {id_ or ''}".split())):
        return Role.FURNITURE
    if tag in _HEADER or aria_role in _HEADER or (id_ or "").lower() in _HEADER:
        return Role.HEADER
    return None


@lru_cache(maxsize=16_384)
def _names_furniture(name: str) -> bool:
    return bool(_FURNITURE_NAME.search(name.lower()))


def mark(prose: Sequence[int], headlines: Sequence[int], regions: Sequence[Region]) -> list[bool]:
    """Whether each line is boilerplate.

    `prose` is each line's length outside links, and `headlines` are the lines of `<h1>`s.
    """
    before = [0, *accumulate(prose)]
    total = before[-1]
    marks = [False] * len(prose)

    def size(region: Region) -> int:
        return before[region.stop] - before[region.start]

    mains = [region for region in regions if region.role is Role.MAIN]
    main = max(mains, key=size, default=None)
    if main and size(main) > 0.2 * total:
        marks = [not main.start <= index < main.stop for index in range(len(prose))]
    else:
        main = None
    for region in regions:
        wraps_main = main and region.start <= main.start and main.stop <= region.stop
        if region.role is not Role.MAIN and not wraps_main and size(region) <= 0.7 * total:
            marks[region.start : region.stop] = [True] * (region.stop - region.start)
    if headlines and not main:
        # Older sites mark nothing, but what stands above the headline and is all links is a menu.
        for index in range(headlines[0]):
            marks[index] |= prose[index] <= _SEPARATORS
    if headlines and all(marks[index] for index in headlines):
        marks[headlines[-1]] = False
    return [False] * len(marks) if all(marks) else marks
