"""Which of a job's pages are exported, and their rows."""

import logging
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from crawler.items import PageItem, item_from_bytes
from crawler.output.damage import skip_if_damaged
from crawler.output.export.chunks import split_markdown
from crawler.output.export.markdown import markdown_of, page_id
from crawler.output.export.tables import Columns, Row
from crawler.storage.base import Store, readable
from crawler.storage.changes import Changes
from crawler.storage.records import Fetch, Outcome, Part
from crawler.utils.caller import command, flag, given
from crawler.workflows.jobs import is_since_job, job_options, stored_detector
from models.errors import FocusError
from models.lsod.layout import without_bullet
from models.page import Page
from models.page.facts import facts_of
from models.verdict import UNWANTED_TYPES, Verdict

if TYPE_CHECKING:
    from models.lsod import ObjectDetector

logger = logging.getLogger(__name__)

PAGE_COLUMNS: Columns = {
    "url": str,
    "title": str,
    "text": str,
    "markdown": str,
    "headline": str,
    "author": str,
    "canonical_url": str,
    "content_hash": str,
    "media_type": str,
    "page_type": str,
    "relevant": bool,
    "score": float,
    "objects": list,
    "language": str,
    "published": str,
    "structured": list,
    "license": str,
    "opt_outs": list,
    "votes": dict,
    "fetched_at": str,
    "depth": int,
    "referrer": str,
    "priority": float,
}
OBJECT_COLUMNS: Columns = {
    "url": str,
    "title": str,
    "score": float,
    "group": int,
    "text": str,
    "rule": str,
    "xpath": str,
    "links": list,
}
CHANGE_COLUMNS: Columns = {"url": str, "change": str}
RECORD_COLUMNS: Columns = {"url": str, "name": str, "score": float, "lines": list}
_METADATA = ["url", "title", "headline", "author", "published", "language", "canonical_url"]
_METADATA += ["content_hash", "media_type", "page_type", "score", "fetched_at"]
_METADATA += ["license", "opt_outs"]
CHUNK_COLUMNS: Columns = {
    "id": str,
    "page_id": str,
    "chunk": int,
    "chunks": int,
    "headings": list,
    "anchor": str,
    "markdown": str,
    **{name: PAGE_COLUMNS[name] for name in _METADATA},
}
_EXPORTABLE = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.OLD)


class Selection(NamedTuple):
    """Which pages to export: by default, the job's results."""

    min_score: float | None = None
    """Takes the place of the verdict, so a low one brings rejected pages back."""
    everything: bool = False
    """Also duplicates, old pages and unwanted types. Pages marked noindex are never exported."""
    permitted: frozenset[str] = frozenset()
    """The uses that a page must not refuse."""
    only: str | None = None
    """The URL of the one page to take."""

    def admits(self, fetch: Fetch) -> bool:
        if fetch.outcome not in (_EXPORTABLE if self.everything else [Outcome.PAGE]):
            return False
        if self.only not in (None, fetch.url):
            return False
        if self.min_score is None:
            return fetch.found or self.everything
        is_unwanted = not fetch.found and fetch.detail in UNWANTED_TYPES.values()
        return fetch.score >= self.min_score and (self.everything or not is_unwanted)


def selected(
    store: Store, selection: Selection, parts: Iterable[Part] = ()
) -> Iterator[tuple[Fetch, PageItem, dict[Part, bytes]]]:
    """Yield the selected pages, each with its item and those of `parts` that it has."""
    wanted, detector, threshold = [Part.ITEM, *parts], None, 1.0
    replaced: set[int] = set()
    unknown = 0
    if selection != Selection():
        replaced = _replaced(store)
        wanted.append(Part.PAGE)
        detector, threshold = stored_detector(store), job_options(store)["FOCUS_THRESHOLD"]
    for fetch, kept in store.journal(parts=wanted):
        was_dropped = fetch.found and Part.ITEM not in kept  # by one of the user's pipelines
        if fetch.number in replaced:
            continue
        if not selection.admits(fetch) or (was_dropped and not selection.everything):
            continue
        if (item := _item_of(fetch, kept, detector, threshold)) is None:
            continue
        opt_outs = _opt_outs(kept) if selection.permitted else ()
        unknown += opt_outs is None
        if opt_outs is not None and selection.permitted.isdisjoint(opt_outs):
            if selection.everything:
                item["left_out"] = "dropped by a pipeline" if was_dropped else _why_left_out(fetch)
            yield fetch, item, kept
    if unknown:
        logger.warning("%d pages are left out: their crawl did not record opt-outs yet.", unknown)


def _item_of(
    fetch: Fetch, parts: dict[Part, bytes], detector: "ObjectDetector | None", threshold: float
) -> PageItem | None:
    """Return the stored item, or else one made from the page. None if the record is damaged."""
    with skip_if_damaged(fetch):
        if Part.ITEM in parts:
            return item_from_bytes(parts[Part.ITEM])
        page = Page.from_bytes(parts[Part.PAGE])
        relevant = fetch.found if fetch.outcome == Outcome.PAGE else fetch.score >= threshold
        verdict = Verdict(relevant, fetch.score, detector.detect(page) if detector else None)
        return PageItem.judged(page, verdict, fetch)
    return None


def _opt_outs(parts: dict[Part, bytes]) -> Sequence[str] | None:
    """Return the uses that a page refuses. Its item may have lost them in a user's pipeline."""
    page = readable(Page.from_bytes, parts.get(Part.PAGE))
    return page.opt_outs if page else None


def withdrawn(store: Store, selection: Selection) -> list[str]:
    """Return the URLs of the job's own results that a rejudge has rejected."""
    is_withdrawn = {}
    for fetch, parts in store.journal(parts=[Part.WITHDRAWN]):
        if fetch.found or (parts and fetch.detail != UNWANTED_TYPES["error"]):
            is_withdrawn[fetch.url] = not (fetch.found or selection.admits(fetch))
    return [url for url in is_withdrawn if is_withdrawn[url]]


def departed(store: Store, selection: Selection) -> list[str]:
    """Return the URLs of the results that have moved or gone, or that refuse a permitted use."""
    urls: list[str] = []
    changed: Container[str] = ()
    if is_since_job(store):
        changes = Changes(store)
        urls = changes.departed + changes.departed_before  # those jobs may not have been pruned
        changed = changes.by_url
    for fetch, parts in store.journal(parts=[Part.PAGE]) if selection.permitted else ():
        is_result = fetch.found or fetch.url in changed
        if is_result and not selection.permitted.isdisjoint(_opt_outs(parts) or ()):
            urls.append(fetch.url)
    return urls


def change_rows(store: Store) -> Iterator[Row]:
    """Return a row for each page that is new, changed, moved or gone since the earlier job."""
    if not is_since_job(store):
        since = given("FOCUS_SINCE", "JOB")
        raise FocusError(f"The job follows no earlier one, so it has no changes: see {since}.")
    return ({"url": url, "change": change.value} for url, change in Changes(store).by_url.items())


def _replaced(store: Store) -> set[int]:
    """Return the numbers of pages that were fetched again, such as those that a block stood for."""
    pages = [fetch for fetch, _ in store.journal() if fetch.outcome in _EXPORTABLE]
    latest = {fetch.url: fetch.number for fetch in pages}
    return {f.number for f in pages if not f.found and f.number != latest[f.url]}


def _why_left_out(fetch: Fetch) -> str | None:
    """Return why a page is not among the job's results, or None if it is."""
    if fetch.found:
        return None
    if fetch.outcome == Outcome.DUPLICATE:
        return f"a copy of {fetch.detail}"
    if fetch.outcome == Outcome.OLD:
        return "too old, or known to an earlier job"
    return fetch.detail or "not relevant"


def _left_out(item: Row) -> dict[str, object]:
    """Return the field that `Selection.everything` adds to a page, for the rows made from it."""
    return {"left_out": item["left_out"]} if "left_out" in item else {}


def page_rows(store: Store, selection: Selection) -> Iterator[Row]:
    """Yield the items as they are stored."""
    return (item for _, item, _ in selected(store, selection))


def pages_with_url(store: Store, selection: Selection) -> Iterator[Row]:
    """Yield the items, each with its `url` even if a user's pipeline has removed that."""
    for fetch, item, _ in selected(store, selection):
        yield item if item.get("url") else item | {"url": fetch.url}


def chunk_rows(store: Store, selection: Selection, size: int) -> Iterator[Row]:
    """Yield each page's chunks of at most `size` characters, with the page's metadata."""
    for fetch, stored, parts in selected(store, selection, [Part.PAGE]):
        item = stored if stored.get("url") else stored | {"url": fetch.url}
        page = readable(Page.from_bytes, parts.get(Part.PAGE))
        anchors = [(page.lines[at].text, anchor) for at, anchor in page.anchors] if page else []
        name, chunks = page_id(item["url"]), split_markdown(markdown_of(item), size, anchors)
        metadata = {field: item.get(field) for field in _METADATA} | _left_out(item)
        for number, chunk in enumerate(chunks):
            place = {"id": f"{name}-{number}", "page_id": name, "chunk": number}
            yield place | {"chunks": len(chunks)} | chunk._asdict() | metadata


def field_rows(store: Store, selection: Selection, fields: Sequence[str]) -> Iterator[Row]:
    """Yield each page's URL, and what its structured data says of some schema.org properties."""
    for item in pages_with_url(store, selection):
        facts = facts_of(item.get("structured") or [], fields)
        yield {"url": item["url"]} | facts | _left_out(item)


def object_rows(store: Store, selection: Selection) -> Iterator[Row]:
    """Yield a row for each object line."""
    for item in _pages_with_objects(store, selection):
        for line in item["objects"]:
            fields = {**item, **line}
            yield {name: fields.get(name) for name in OBJECT_COLUMNS} | _left_out(item)


def record_rows(store: Store, selection: Selection) -> Iterator[Row]:
    """Yield a row for each page with objects: its name and their lines."""
    for item in _pages_with_objects(store, selection):
        yield {
            "url": item["url"],
            "name": item.get("headline") or item.get("title"),
            "score": item.get("score"),
            "lines": [without_bullet(line["text"]) for line in item["objects"]],
            **_left_out(item),
        }


def _pages_with_objects(store: Store, selection: Selection) -> Iterator[Row]:
    if stored_detector(store) is None:
        rejudge = command("rejudge", "JOB", options=(flag("objects", "FILE"),))
        raise FocusError(f"The job has no objects: `{rejudge}` finds them.")
    return (item for item in pages_with_url(store, selection) if item.get("objects"))
