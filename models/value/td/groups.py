"""Hashes the groups of a link (its folder, its list, its words) to slots of one table."""

from collections.abc import Iterable
from functools import cache
from itertools import islice
from zlib import crc32

import numpy as np

BAG_SIZE = 5

URL_GROUPS = ("host", "top", "area", "folder", "cousins", "shape", "prefix", "ending", "parent")
ANCESTORS = ("above", "two above")
"""The folders above a link. It reads what their pages earned, but is not one of those pages."""
PLACE_GROUPS = (
    *("page", "block", "section", "path", "relation", "reach"),
    *("anchor shape", "anchor ending"),
)
"""The pages of one listing count as one page. `reach` is whether a link leaves its host, names a
file, and stands on a seed."""
OTHER_PLACES = ("first page", "first block", "last page", "last block")
GROUPS = (*URL_GROUPS, *ANCESTORS, *PLACE_GROUPS, *OTHER_PLACES)
BAGS = ("url word", "anchor word", "heading word")
COLUMNS = (*GROUPS, *(name for name in BAGS for _ in range(BAG_SIZE)))

# A key takes two bytes in the store, and its column says which bank of the table it points into.
_BANK = 1 << 16
_BANKS = {
    **dict.fromkeys((*URL_GROUPS, *ANCESTORS), 0),
    **dict.fromkeys((*PLACE_GROUPS, *OTHER_PLACES), 1),
    **dict.fromkeys(("url word", "heading word"), 2),
    "anchor word": 3,
}
SLOTS = 4 * _BANK
OFFSETS = np.array([_BANKS[column] * _BANK for column in COLUMNS], np.intp)


def key(kind: str, name: object) -> int:
    """Return a group's 16-bit hash. It is never 0, which stands for no group."""
    kind = "address word" if kind == "url word" else kind  # as stored jobs have hashed it
    return crc32(f"{kind} {name}".encode(errors="replace")) % (_BANK - 1) + 1


def slot(kind: str, name: object) -> int:
    """Return a group's row in the table."""
    return _BANKS[kind] * _BANK + key(kind, name)


def bag(kind: str, words: Iterable[str]) -> list[int]:
    """Return the keys of the first few distinct words."""
    keys = [key(kind, word) for word in islice(dict.fromkeys(words), BAG_SIZE)]
    return keys + [0] * (BAG_SIZE - len(keys))


@cache
def columns(first: str, last: str = "") -> slice:
    """Return the columns from the first of one group to the last of another."""
    return slice(COLUMNS.index(first), len(COLUMNS) - COLUMNS[::-1].index(last or first))
