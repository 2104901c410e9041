"""The features that are read from a URL alone."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from models.page.urls import origin_of
from models.value.td.groups import bag, key
from models.value.td.spelling import names_index, promises_list, shape, spaced, terms

FORM = (
    *("folders", "front page", "root", "query", "digits", "other file", "length", "list name"),
    *("index name", "index folder", "number name", "sitemap"),
)
RELATIONS = ("same folder", "below", "above", "same host", "other host")

_FRONT_PAGES = frozenset(["", "index", "default", "home", "welcome", "main"])
_PAGE_TYPES = frozenset(["", "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "cfm"])
_SEPARATORS = re.compile(r"[\W_]+")
_SITEMAP = re.compile(r"sitemap[^/.]*\.(?:txt|php)$|\.xml(?:\.gz)?$", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_MAX_NAME = 200


class UrlFeatures(NamedTuple):
    keys: tuple[int, ...]
    """Of `URL_GROUPS`, `ANCESTORS` and the bag of URL words."""
    form: tuple[float, ...]
    """See `FORM`."""
    name_text: str
    folder_text: str


class _Folder(NamedTuple):
    text: str
    name: str
    terms: tuple[str, ...]
    depth: int
    is_in_index: bool
    keys: tuple[int, ...]


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]


def describe(url: str) -> UrlFeatures:
    """Return a URL's groups, form and readable text."""
    path, _, query = url.partition("?")
    base, _, file = path.rpartition("/")
    folder = _folder(base)
    name, dot, extension = file.rpartition(".")
    if not dot or len(extension) > 5 or not extension[:1].isalpha():
        name, extension = file, ""
    # A folder's front page goes by the folder's name.
    is_front = not query and (name.lower() in _FRONT_PAGES or name == folder.name)
    name = folder.name if is_front else f"{name} {query}".strip()[:_MAX_NAME]
    text = _readable(name)
    words = terms(text) or ("",)
    host, top, area, own, parent, above, two_above = folder.keys
    keys = (
        *(host, top, area, own),
        key("cousins", f"{above or host} {is_front} {not above}"),
        key("shape", f"{host} {folder.depth} {is_front} {shape(name)} {extension}"),
        key("prefix", f"{(above or host) if is_front else own} {words[0]}"),
        key("ending", f"{words[-1]} {extension}"),
        *(parent, above, two_above),
        *bag("url word", (*words[:2], words[-1], *folder.terms)),
    )
    form = (
        min(folder.depth, 6) / 3,
        is_front,
        is_front and not folder.depth,
        bool(query),
        bool(_NUMBER.search(text)),
        extension.lower() not in _PAGE_TYPES,
        min(len(words), 6) / 3,
        promises_list(text),
        len(words) <= 2 and names_index(text),
        folder.is_in_index,
        text.strip().isdigit(),
        bool(_SITEMAP.search(path)),
    )
    return UrlFeatures(keys, form, text, folder.text)


def readable_groups(url: str) -> list[tuple[str, str]]:
    """Return the kind and name of those groups of a URL that a person would recognise."""
    place, features = folder_of(url).partition("//")[2], describe(url)
    words = (*terms(features.name_text)[:4], *_folder(folder_of(url)).terms[:4])
    named = [("host", place.partition("/")[0]), ("folder", place)]
    return named + [("url word", word) for word in words]


@lru_cache(maxsize=1_024)
def relation(base: str, folder: str) -> int:
    """Return where one folder lies as seen from another, as an index into `RELATIONS`."""
    if folder == base:
        return 0
    if folder.startswith(f"{base}/"):
        return 1
    if base.startswith(f"{folder}/"):
        return 2
    return 3 if origin_of(folder) == origin_of(base) else 4


@lru_cache(maxsize=4_096)
def _folder(url: str) -> _Folder:
    host, *names = parts = url.partition("//")[2].split("/")
    depth = len(names)
    keys = (
        key("host", host),
        key("top", parts[:2]),
        key("area", parts[:3]),
        key("folder", "/".join(parts)),
        key("parent", _NUMBER.sub("0", names[-1])) if names else 0,
        key("folder", "/".join(parts[:-1])) if depth > 0 else 0,
        key("folder", "/".join(parts[:-2])) if depth > 1 else 0,
    )
    text = _readable(" ".join([host.rpartition(".")[0], *names])[-_MAX_NAME:])
    inner_first = terms(_readable(" ".join(reversed(names))[:_MAX_NAME]))
    is_in_index = names_index(" ".join(names[:3])[:_MAX_NAME])
    return _Folder(text, names[-1] if names else "", inner_first, depth, is_in_index, keys)


def _readable(part: str) -> str:
    return spaced(_SEPARATORS.sub(" ", unquote(part)))
