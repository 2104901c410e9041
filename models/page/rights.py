"""Reads what a page's markup says about its use: its licence, and the uses that it refuses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from models.page.page import Page
from models.page.parsing.layout import Layout
from models.page.parsing.metadata import Metadata
from models.page.schema import listed, strings, types_of
from models.page.urls import resolve

TRAINING = "train-ai"
USES = (TRAINING, "ai-input", "search")

_MAX_LENGTH = 500
# What a page embeds may be licensed otherwise than its text.
_OTHER_WORKS = frozenset(["ImageObject", "VideoObject", "AudioObject", "MediaObject"])


def license_of(layout: Layout) -> str | None:
    """Return the URL or name of the main content's licence, if the page states one."""
    metadata = layout.metadata
    stated = metadata.related("license") or _structured_license(metadata) or _linked_license(layout)
    return stated[:_MAX_LENGTH] if stated else None


def tdm_reservation_of(value: str) -> bool | None:
    """Return what a `tdm-reservation` says. Under TDMRep, only 1 and 0 say anything."""
    return {"1": True, "0": False}.get(value.strip())


def opt_outs_in(metadata: Metadata) -> tuple[str, ...]:
    """Return the uses that the meta tags refuse."""
    is_reserved = tdm_reservation_of(metadata.get("tdm-reservation"))
    return (TRAINING,) if is_reserved or "noai" in metadata.robots else ()


def refusing(page: Page, uses: Iterable[str]) -> Page:
    """Return the page with these uses among its `opt_outs`. A refusal from any source counts."""
    refused = {*(page.opt_outs or ()), *uses}
    opt_outs = tuple(use for use in USES if use in refused)
    return page if opt_outs == page.opt_outs else replace(page, opt_outs=opt_outs)


def _structured_license(metadata: Metadata) -> str | None:
    works = [t for t in metadata.things if _OTHER_WORKS.isdisjoint(types_of(t))]
    values = (value for work in works for value in listed(work.get("license")))
    return next(filter(None, (_name_of(value, metadata) for value in values)), None)


def _name_of(value: Any, metadata: Metadata) -> str | None:
    """Return the URL or name in a schema.org `license`, which is a text or a CreativeWork."""
    if isinstance(value, dict):
        names = [name for key in ("url", "name", "@id") for name in strings(value.get(key))]
        value = names[0] if names else None
    if not isinstance(value, str):
        return None
    name = " ".join(value.split())
    return resolve(metadata.base, name) if name.startswith(("/", "#")) else name


def _linked_license(layout: Layout) -> str | None:
    """Return the first anchor with rel="license", but not the credit of a picture."""
    anchors, elements = layout.anchors, layout.elements
    found = [
        n for n, rel in enumerate(anchors.relations) if rel and "license" in rel.lower().split()
    ]
    if not found:
        return None
    figures = elements.nearest(elements.has_tag("figure"))
    return next((anchors.urls[n] for n in found if not figures[anchors.indexes[n]]), None)
