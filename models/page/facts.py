"""Looks up schema.org properties in a page's structured data."""

from collections.abc import Sequence
from html import unescape
from typing import Any

from models.page.schema import Thing, listed, top_things, types_of

# The endings of types, from those that a page is surely about. Any other type ranks second.
_SUBJECTS = ("Product", "ProductGroup", "Recipe", "Event", "JobPosting", "Course", "Book", "Movie")
_WRITINGS = ("Article", "Posting", "VideoObject", "Review", "Question")
_OWNERS = (
    "Organization",
    "Corporation",
    "Person",
    "OnlineStore",
    "Store",
    "LocalBusiness",
    "Brand",
)
_FRAMES = ("Page", "WebSite", "List", "ListItem", "ImageObject", "Element", "Action", "Blog")
# These hold other things, whose names and prices are not the entity's.
_ELSEWHERE = {"isrelatedto", "issimilarto", "ispartof", "itemlistelement", "mainentityofpage"}
_ELSEWHERE |= {"isaccessoryorsparepartfor", "review", "reviews", "comment", "breadcrumb"}
_OWN_ONLY = {"name", "description", "image", "@type", "@id"}
_SYNONYMS = {"name": "headline", "headline": "name", "price": "lowprice"}
_MAX_DEPTH = 4


def facts_of(structured: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    """Return each property of the page's main entity, or of what that holds. None if not stated.

    A name may be a path, such as "author.name". A thing stands as its name, URL or value.
    """
    things = list(top_things(structured))
    by_id = {str(thing["@id"]): thing for thing in things if "@id" in thing and len(thing) > 2}
    entities = _main_entity(things)
    facts = {}
    for name in names:
        values = (_plain(_at_path(entity, name.lower(), by_id), by_id) for entity in entities)
        facts[name] = next((value for value in values if value is not None), None)
    return facts


def _rank(thing: Thing) -> int:
    kinds = {0: _SUBJECTS, 2: _WRITINGS, 3: _OWNERS, 4: _FRAMES}
    ranks = (
        next((rank for rank, ends in kinds.items() if name.endswith(ends)), 1)
        for name in types_of(thing)
    )
    return min(ranks, default=4)


def _main_entity(things: list[Thing]) -> list[Thing]:
    """Return the statements of the main entity. Each syntax may give a part of it."""
    best = min(things, key=_rank, default=None)
    if best is None:
        return []

    def may_be_best(thing: Thing) -> bool:
        name, own = (str(one.get("name", "")).casefold() for one in (thing, best))
        return _rank(thing) == _rank(best) and (name in own or own in name)

    return [best, *(thing for thing in things if thing is not best and may_be_best(thing))]


def _at_path(entity: Thing, path: str, by_id: dict[str, Thing]) -> Any:
    first, *rest = path.split(".")
    value = _search(entity, first, by_id)
    if value is None and first in _SYNONYMS:
        value = _search(entity, _SYNONYMS[first], by_id)
    for name in rest:
        value = [_search(thing, name, by_id) for thing in _things_in(value, by_id)]
    return value


def _search(entity: Thing, name: str, by_id: dict[str, Thing]) -> Any:
    """Return a property of the entity, or else of the nearest thing that it holds."""
    level, seen = [entity], {id(entity)}
    for _ in range(1 if name in _OWN_ONLY else _MAX_DEPTH):
        pairs = [(key.lower(), value) for thing in level for key, value in thing.items()]
        for key, value in pairs:
            if key == name and value not in (None, "", []):
                return value
        held = (_things_in(value, by_id) for key, value in pairs if key not in _ELSEWHERE)
        distinct = {id(thing): thing for things in held for thing in things}
        level = [thing for key, thing in distinct.items() if key not in seen]
        seen.update(distinct)
    return None


def _things_in(value: object, by_id: dict[str, Thing]) -> list[Thing]:
    return [_resolved(thing, by_id) for thing in listed(value) if isinstance(thing, dict)]


def _resolved(thing: Thing, by_id: dict[str, Thing]) -> Thing:
    return by_id.get(str(thing.get("@id")), thing) if len(thing) <= 2 else thing


def _plain(value: Any, by_id: dict[str, Thing]) -> Any:
    """Return a value for a table's cell: a text, a number, a list, or else a whole thing."""
    if isinstance(value, list):
        values = [plain for one in value if (plain := _plain(one, by_id)) is not None]
        return values if len(values) > 1 else next(iter(values), None)
    if isinstance(value, dict):
        thing = _resolved(value, by_id)
        if "value" in thing:  # its unit is part of what it says
            return thing
        keys = ("@value", "text", "name", "url", "contentUrl")
        value = next((thing[key] for key in keys if isinstance(thing.get(key), str)), thing)
    return unescape(value).strip() or None if isinstance(value, str) else value
