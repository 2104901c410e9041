"""The versions of pages that earlier jobs saw, by which a recrawl tells what has changed."""

import json
from collections.abc import Mapping, Sequence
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
    """Whether a job has exported the page, and no later one has seen it move or go."""
    is_sitemap: bool = False
    checked_at: str = ""
    opt_outs: Sequence[str] | None = None
    is_gone: bool = False
    """Whether it was a result once. It may come back."""
    is_moved: bool = False
    """Whether it was a result once, and then redirected to another."""


def version_part(headers: Headers, page: Page) -> bytes:
    """Return the `Part.VERSION` of a response."""
    values = ((headers.get(name) or b"").decode("latin-1") for name in ("ETag", "Last-Modified"))
    usable = (v if len(v) <= _MAX_VALIDATOR and v.isprintable() else "" for v in values)
    return to_json([*usable, digest_of(page), page.opt_outs])


def digest_of(page: Page) -> int:
    """Return a number that changes with the main text, and not with menus or advertisements."""
    return text_key(page.text)


def differs(known: Version, parts: Mapping[Part, bytes]) -> bool:
    """Return whether a fetch with these parts has brought another text, or other opt-outs."""
    if (fetched := _version_in(parts)) is None:
        return False
    are_known = known.opt_outs is not None
    return fetched.digest != known.digest or (are_known and fetched.opt_outs != known.opt_outs)


def results_by_age(versions: Mapping[str, Version]) -> list[str]:
    """Return the URLs of the results, those checked longest ago first, and then the gone ones."""
    due = (
        (v.is_gone, v.checked_at, url) for url, v in versions.items() if v.is_result or v.is_gone
    )
    return [url for *_, url in sorted(due)]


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
    if is_result:
        known = known._replace(is_gone=False, is_moved=False)
    if (fetched := _version_in(parts)) is None:
        return known._replace(is_result=is_result)
    if known.is_result and not fetch.found and differs(known, parts):
        return known  # the change was not exported, so a later job must still see it
    return fetched._replace(
        is_result=is_result,
        is_sitemap=fetch.outcome == Outcome.SITEMAP,
        checked_at=fetch.fetched_at,
        is_gone=known.is_gone,
        is_moved=known.is_moved,
    )


def _version_in(parts: Mapping[Part, bytes]) -> Version | None:
    try:
        etag, last_modified, digest, *rest = json.loads(parts[Part.VERSION])
    except (KeyError, TypeError, ValueError):  # no page came, or the record is damaged
        return None
    return Version(etag, last_modified, digest, opt_outs=rest[0] if rest else None)
