"""Walks schema.org data, in the form of JSON-LD."""

from collections.abc import Iterable, Iterator
from typing import Any

Thing = dict[str, Any]

_MAX_STRINGS = 50


def top_things(values: Iterable[Any]) -> Iterator[Thing]:
    """Yield the things at the top level and in graphs, each after the main entity that it names."""
    for thing in values:
        if isinstance(thing, dict):
            yield from top_things(listed(thing.get("mainEntity")))
            yield from top_things(listed(thing.get("@graph")))
            if thing.keys() - {"@context", "@graph"}:
                yield thing


def types_of(thing: Thing) -> list[str]:
    """Return the names of a thing's types, without the vocabulary's URL."""
    return [name.rpartition("/")[2] for name in strings(thing.get("@type"))]


def strings(value: object) -> list[str]:
    """Return the first texts in a value, which may be one or a list of them."""
    return [item for item in listed(value)[:_MAX_STRINGS] if isinstance(item, str)]


def listed(value: object) -> list[Any]:
    """Return a value as a list, as it may stand for a list of one."""
    return value if isinstance(value, list) else [value]
