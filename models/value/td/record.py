"""The layout of the features that `td` stores for one link."""

import numpy as np

from models.value.td.groups import BAG_SIZE, BAGS, GROUPS
from models.value.td.text import MATCHES
from models.value.td.urls import FORM, RELATIONS


def matches(*texts: str) -> list[str]:
    """Return the names of the features that match these texts with the topic."""
    return [f"{text} {match}" for text in texts for match in MATCHES]


URL = (*FORM, *matches("name", "folder"))
"""Read from the URL, once."""

PEAKS = (
    *("parent score", "page yield", "block yield", "trail", "near seed", "near root"),
    *("title ending", "title shape", "list anchor", "index anchor", "listing score", "breadcrumb"),
    *("parent meaning", "in a sitemap", "dated", "recency"),
    *matches("anchor", "context", "heading", "listing"),
)
"""The highest of any in-link. A yield is what the links beside it had earned by then. The
`listing` features match the name of a listing that holds the link."""

PLACE = (
    *("page size", "page new", "page tried", "page yield", "page words", "page meaning"),
    *("block size", "block new", "block tried", "block yield", "block words", "block meaning"),
    *("block folders", "best meaning", "position", "boilerplate", "alone", "listed"),
    *("anchor length", "capital", "number", "next page", "prior"),
    *("parent score", "parent front page", "parent folders", "parent inside", "parent list"),
    *("parent prose", "parent listing", "grandparent score", "parent sitemap"),
    *matches("parent title", "parent text", "parent anchor"),
    *RELATIONS,
)
"""Of the in-link with the best `prior`, which is the score of a best-first search."""

TOTALS = (
    *("in-links", "parent score", "score a link", "page yield", "block yield"),
    *("in main text", "from outside", "anchor words", "context words"),
    *("parent listing", "tag", "tag score"),
)
"""Summed over the in-links."""

FIELDS = {
    "keys": (*GROUPS, *(f"{bag} {n}" for bag in BAGS for n in range(BAG_SIZE))),
    "url": URL,
    "peaks": PEAKS,
    "place": PLACE,
    "totals": TOTALS,
}
"""The names of a record's numbers. A change needs a new format and a migration."""

RECORD = np.dtype([(f, "<u2" if f == "keys" else "<f2", (len(n),)) for f, n in FIELDS.items()])
