"""Which of a job's pages are exported, and their rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.items import PageItem, item_from_bytes
from crawler.output.damage import skip_if_damaged
from crawler.output.export.tables import Columns, Row
from crawler.runtime.jobs import job_options, stored_model
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from models.errors import FocusError
from models.page import Page
from models.verdict import Verdict

PAGE_COLUMNS: Columns = {
    "url": str,
    "title": str,
    "text": str,
    "relevant": bool,
    "score": float,
    "objects": list,
    "language": str,
    "published": str,
    "structured": list,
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
_EXPORTABLE = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.OLD)


class Selection(NamedTuple):
    """Which pages to export: by default, the job's results."""

    min_score: float | None = None
    """Takes the place of the verdict, so a low one brings rejected pages back."""
    everything: bool = False
    """Also duplicates and old pages. Pages marked noindex are never exported."""

    def admits(self, fetch: Fetch) -> bool:
        if fetch.outcome not in (_EXPORTABLE if self.everything else [Outcome.PAGE]):
            return False
        if self.min_score is None:
            return fetch.found or self.everything
        return fetch.score >= self.min_score


def selected(
    store: Store, selection: Selection, parts: Iterable[Part] = ()
) -> Iterator[tuple[Fetch, PageItem, dict[Part, bytes]]]:
    """Yield the selected pages. One without a stored item gets an item made from the page."""
    wanted, detector, threshold = [Part.ITEM, *parts], None, 1.0
    if selection != Selection():
        wanted.append(Part.PAGE)
        detector, threshold = stored_model(store).detector, job_options(store)["FOCUS_THRESHOLD"]
    for fetch, kept in store.journal(parts=wanted):
        was_dropped = fetch.found and Part.ITEM not in kept  # by one of the user's pipelines
        if not selection.admits(fetch) or (was_dropped and not selection.everything):
            continue
        item = page = None
        with skip_if_damaged(fetch):
            if Part.ITEM in kept:
                item = item_from_bytes(kept[Part.ITEM])
            else:
                page = Page.from_bytes(kept[Part.PAGE])
        if page:
            relevant = fetch.found if fetch.outcome == Outcome.PAGE else fetch.score >= threshold
            verdict = Verdict(relevant, fetch.score, detector.detect(page) if detector else None)
            item = PageItem.judged(page, verdict, fetch)
        if item is not None:
            yield fetch, item, kept


def page_rows(store: Store, selection: Selection) -> Iterator[Row]:
    return (item for _, item, _ in selected(store, selection))


def object_rows(store: Store, selection: Selection) -> Iterator[Row]:
    if stored_model(store).detector is None:
        raise FocusError("The job has no objects: it was crawled without -a objects=FILE.")
    for _, item, _ in selected(store, selection):
        for line in item.get("objects", ()):
            fields = item | line
            yield {name: fields.get(name) for name in OBJECT_COLUMNS}
