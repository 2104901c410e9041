"""Reads microdata and OpenGraph's product data, in the form that JSON-LD gives schema.org's."""

import re
from itertools import repeat
from operator import contains
from typing import Any

import numpy as np

from models.page.parsing.characters import tidy
from models.page.parsing.elements import BREAK, Elements
from models.page.parsing.metadata import Metadata
from models.page.urls import resolve

Thing = dict[str, Any]

_SCHEMA = re.compile(r"^https?://(?:www\.)?schema\.org/")
_CONTEXT = {"@context": "https://schema.org"}
_FRAME_TYPES = re.compile(r"WP(?:Header|Footer|SideBar|AdBlock)|SiteNavigationElement")
_URL_ATTRIBUTES = {
    **dict.fromkeys(["a", "area", "link"], "href"),
    **dict.fromkeys(["audio", "embed", "iframe", "img", "source", "track", "video"], "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"time": "datetime", "data": "value", "meter": "value"}
_TEXT_PROPERTIES = ("name", "headline", "author", "brand", "keywords", "recipeCategory")
_MAX_PROPERTIES = 2_000
_MAX_DEPTH = 12
_MAX_PIECES = 400  # more is the page's body, which `text` has
_MAX_TEXT = 5_000
_AVAILABILITY = {
    "instock": "InStock",
    "outofstock": "OutOfStock",
    "oos": "OutOfStock",
    "preorder": "PreOrder",
    "discontinued": "Discontinued",
}


def microdata_of(elements: Elements, base: str) -> list[Thing]:
    """Return the page's top-level items, each with the items that it holds."""
    attributes = elements.attributes
    if not any(map(contains, attributes, repeat("itemscope"))):
        return []
    marked = [at for at, own in enumerate(attributes) if "itemprop" in own or "itemscope" in own]
    marked = marked[:_MAX_PROPERTIES]
    is_scope = np.zeros(len(attributes), np.bool_)
    is_scope[[at for at in marked if "itemscope" in attributes[at]]] = True
    owners = elements.nearest(is_scope)[elements.parents[marked]].tolist()
    things: dict[int, Thing] = {}
    depths, top = {0: 0}, []
    for at, owner in zip(marked, owners, strict=True):
        names = attributes[at].get("itemprop", "").split()[:5] if owner else []
        value: Any
        if is_scope[at]:
            depths[at] = depths[owner] + 1 if names else 0
            value = things[at] = _typed(attributes[at].get("itemtype", ""))
            if not names:
                top.append(value)
            names = names[:1]  # a thing that stood twice would double at every level
        else:
            value = names and _value(elements, at, names[0], base)
        if value != "" and depths[owner] < _MAX_DEPTH:
            for name in names:
                _add(things[owner], _SCHEMA.sub("", name), value)
    return [
        _CONTEXT | thing
        for thing in top
        if thing.keys() - {"@type"} and not _FRAME_TYPES.fullmatch(str(thing.get("@type")))
    ]


def open_graph_product(metadata: Metadata) -> list[Thing]:
    """Return the product that the page's OpenGraph tags give a price for, if they do."""

    def stated(*names: str) -> str:
        tags = (f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product"))
        return tidy(next(filter(None, map(metadata.get, tags)), ""))

    if not (price := stated("sale_price:amount", "price:amount")):
        return []
    availability = _AVAILABILITY.get(re.sub(r"[\W_]", "", stated("availability").lower()))
    offer = {
        "@type": "Offer",
        "price": price,
        "priceCurrency": stated("sale_price:currency", "price:currency"),
        "availability": availability and f"https://schema.org/{availability}",
    }
    product = {
        "@type": "Product",
        "name": stated("title"),
        "description": stated("description"),
        "image": stated("image") and resolve(metadata.base, stated("image")),
        "brand": stated("brand"),
        "sku": stated("retailer_item_id"),
        "offers": {name: value for name, value in offer.items() if value},
    }
    return [_CONTEXT | {name: value for name, value in product.items() if value}]


def _typed(item_type: str) -> Thing:
    types = [_SCHEMA.sub("", name).rstrip("/") for name in item_type.split()]
    return {"@type": types[0] if len(types) == 1 else types} if types else {}


def _value(elements: Elements, index: int, name: str, base: str) -> str:
    tag, own = elements.tags[index], elements.attributes[index]
    if stated := own.get("content") or own.get(_VALUE_ATTRIBUTES.get(tag, "")):
        return tidy(stated)
    # The standard takes a link's URL, but a site that marks a link as a name means its text.
    if tag in _URL_ATTRIBUTES and not (tag == "a" and name in _TEXT_PROPERTIES):
        href = own.get("data-src") or own.get(_URL_ATTRIBUTES[tag])
        return (href and resolve(base, href)) or ""
    first, stop = elements.opens[index], elements.closes[index]
    if stop - first > _MAX_PIECES or sum(map(len, elements.pieces[first:stop])) > _MAX_TEXT:
        return ""
    return tidy("".join(elements.pieces[first:stop]).replace(BREAK, " "))


def _add(thing: Thing, name: str, value: object) -> None:
    if name.startswith("@"):
        return
    if name not in thing:
        thing[name] = value
    elif isinstance(thing[name], list):
        thing[name].append(value)
    else:
        thing[name] = [thing[name], value]
