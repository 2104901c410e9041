"""The evidence that `td` keeps of one link."""

import numpy as np

from models.value.td.addresses import FORM, RELATIONS
from models.value.td.groups import COLUMNS
from models.value.td.wording import MATCHES


def matches(*texts: str) -> list[str]:
    return [f"{text} {match}" for text in texts for match in MATCHES]


ADDRESS = (*FORM, *matches("name", "folder"))
"""Read from the address, once."""

PEAKS = (
    *("parent score", "page yield", "block yield", "trail", "near seed", "near root"),
    *("title ending", "title shape", "list anchor"),
    *matches("anchor", "context", "heading"),
)
"""The highest of any in-link. A yield is what the links beside it had earned by then."""

PLACE = (
    *("page size", "page new", "page tried", "page yield", "page words"),
    *("block size", "block new", "block tried", "block yield", "block words", "block folders"),
    *("position", "boilerplate", "alone", "listed", "anchor length", "capital", "merit"),
    *("parent score", "parent front page", "parent folders", "parent inside", "parent list"),
    *("parent prose", "grandparent score"),
    *matches("parent title", "parent anchor"),
    *RELATIONS,
)
"""Of the one most promising in-link."""

TOTALS = (
    *("in-links", "parent score", "score a link", "page yield", "block yield"),
    *("in main text", "from outside", "anchor words", "context words"),
)
"""Summed over the in-links."""

RECORD = np.dtype(
    [
        ("keys", "<u2", len(COLUMNS)),
        ("address", "<f2", len(ADDRESS)),
        ("peaks", "<f2", len(PEAKS)),
        ("place", "<f2", len(PLACE)),
        ("totals", "<f2", len(TOTALS)),
        ("meaning", "<f2"),
    ]
)
