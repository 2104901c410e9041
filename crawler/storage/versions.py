"""The versions of pages that earlier jobs saw, by which a recrawl tells what has changed."""

import json
from typing import NamedTuple

from scrapy.http import Headers

from crawler.storage.base import Store, load_json, to_json
from crawler.storage.records import Fetch, Outcome, Part
from models.page import Page
from models.page.urls import text_key

_ENTRY = "page_versions"
_MAX_VALIDATOR = 200  # characters


class Version(NamedTuple):
    """A page, sitemap or feed as it was last fetched."""

    etag: str = ""
    last_modified: str = ""
    digest: int | None = None
    """Of the main text. Jobs of format 1 have none."""
    is_result: bool = False
    """Whether any job has exported the page."""
    is_sitemap: bool = False
    checked_at: str = ""


def version_part(headers: Headers, page: Page) -> bytes:
    """Return the `Part.VERSION` of a response."""
    values = ((headers.get(name) or b"").decode("latin-1") for name in ("ETag", "Last-Modified"))
    usable = (v if len(v) <= _MAX_VALIDATOR and v.isprintable() else "" for v in values)
    return to_json([*usable, digest_of(page)])


def digest_of(page: Page) -> int:
    """Return a number that changes with the main text, and not with menus or advertisements."""
    return text_key(page.text)


def inherited_versions(store: Store) -> dict[str, Version]:
    """Return, by URL, the versions that the job was started with."""
    return {url: Version(*fields) for url, fields in load_json(store, _ENTRY, {}).items()}


def save_versions(store: Store, versions: dict[str, Version]) -> None:
    """Save what `inherited_versions` returns."""
    store.save({_ENTRY: to_json(versions)})


def latest_versions(store: Store) -> dict[str, Version]:
    """Return the job's inherited versions, brought up to date with its own fetches."""
    versions = inherited_versions(store)
    for fetch, parts in store.journal(parts=[Part.VERSION]):
        if parts or fetch.found or fetch.url in versions:
            versions[fetch.url] = _updated(versions.get(fetch.url, Version()), fetch, parts)
    return versions


def _updated(known: Version, fetch: Fetch, parts: dict[Part, bytes]) -> Version:
    is_result = known.is_result or fetch.found
    known = known._replace(checked_at=fetch.fetched_at)
    try:
        etag, last_modified, digest = json.loads(parts[Part.VERSION])
    except (KeyError, TypeError, ValueError):  # no page came, or the record is damaged
        return known._replace(is_result=is_result)
    if known.is_result and fetch.outcome == Outcome.OLD and digest != known.digest:
        return known  # the change was not exported, so a later job must still see it
    is_sitemap = fetch.outcome == Outcome.SITEMAP
    return Version(etag, last_modified, digest, is_result, is_sitemap, fetch.fetched_at)
