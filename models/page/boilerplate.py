"""Marks the lines of menus, footers and other boilerplate.

The walk reports the regions whose markup hints at a role. A hint is believed only if what it
leaves of the page still looks like the page: sites put "sidebar" on the wrapper of everything.
"""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple


class Role(IntEnum):
    """What markup says that a block is for. Of two roles, the one listed first wins."""

    MAIN = auto()
    BOILERPLATE = auto()
    HEADER = auto()


class Region(NamedTuple):
    """A range of lines with a role."""

    role: Role
    start: int
    stop: int


_BOILERPLATE = {"nav", "footer", "aside", "menu", "dialog", "navigation", "contentinfo", "search"}
_BOILERPLATE |= {"complementary", "menubar"}
_HEADER = {"header", "banner", "masthead"}
_ROLES = {"main": Role.MAIN} | dict.fromkeys(_BOILERPLATE, Role.BOILERPLATE)
_ROLES |= dict.fromkeys(_HEADER, Role.HEADER)
_WRAPPERS = frozenset(["html", "body", "section", "article"])
_BOILERPLATE_NAME = re.compile(
    r"(?:nav|navbar|navigation|menu|menubar|footer|sidebar|breadcrumbs?)(?![a-z])"
    r"|(?<![a-z])(?:nav(?:header|footer)|cookies?-(?:banner|notice|bar)|consent|share|sharing"
    r"|social|related|comments|newsletter|advert\w*|ads|popup|modal|skip|copyright)(?![a-z])"
)
_SEPARATORS = 3


def role_of(tag: str, attributes: Mapping[str, str]) -> Role | None:
    """Return the role that an element's tag, ARIA role, class or id suggests."""
    role = _ROLES.get(tag)
    if not attributes:
        return role
    if "role" in attributes:
        stated = _ROLES.get(attributes["role"])
        role = min(role, stated) if role and stated else role or stated
    if role and role is not Role.HEADER:
        return role
    if tag in _WRAPPERS:
        return None
    id_ = attributes.get("id")
    if _names_boilerplate(attributes.get("class", "")) or (id_ and _names_boilerplate(id_)):
        return Role.BOILERPLATE
    return Role.HEADER if id_ and id_.lower() in _HEADER else role


@lru_cache(maxsize=16_384)
def _names_boilerplate(names: str) -> bool:
    # Lists of classes seldom repeat between sites, but single ones do, so those are cached.
    several = names.split()
    if len(several) > 1:
        return any(map(_names_boilerplate, several))
    return bool(_BOILERPLATE_NAME.search(names.lower()))


def mark(prose: Sequence[int], headlines: Sequence[int], regions: Sequence[Region]) -> list[bool]:
    """Return whether each line is boilerplate.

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
