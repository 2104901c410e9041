"""Finds pages that the job already has under another URL."""

from typing import NamedTuple, Self

import numpy as np

from crawler.storage.base import Store
from crawler.storage.records import Flag
from models.page import Page
from models.page.shingles import SKETCH_SIZE, Sketch, similarity
from models.page.urls import host_of, normalise, site_of, text_key, url_key

# Pages from one template differ in little but their titles, and are not copies.
_ALIKE_WITH_SAME_TITLE = 0.85
_ALIKE_WITH_OTHER_TITLE = 0.97
_BANDS = 8
_BAND_SIZE = 4


class _Indexed(NamedTuple):
    sketch: Sketch
    url: str
    title: str

    def to_bytes(self) -> bytes:
        text = f"{self.url} {self.title}".encode(errors="replace")
        return self.sketch.astype("<u2").tobytes() + text

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        url, _, title = data[2 * SKETCH_SIZE :].decode().partition(" ")
        return cls(np.frombuffer(data, "<u2", SKETCH_SIZE), url, title)


def original_of(page: Page, sketch: Sketch, relevant: bool, store: Store) -> str | None:
    """Return the URL of the page that this one repeats, if any, and index this one.

    Only pages with the same verdict are compared, so a rejected page never hides a wanted one.
    The first copy of a page that has moved or gone takes its place.
    """
    index = str(relevant)
    while (original := _original_in(index, page, sketch, store)) and _has_departed(original, store):
        index += f" after {original}"
    return original


def _has_departed(url: str, store: Store) -> bool:
    return any(row.flags & Flag.DEPARTED for row in store.lookup([url_key(url)]).values())


def _original_in(index: str, page: Page, sketch: Sketch, store: Store) -> str | None:
    own = _Indexed(sketch, page.url, page.title[:200])
    numbers = sketch.tolist()
    bands = [numbers[n * _BAND_SIZE : (n + 1) * _BAND_SIZE] for n in range(_BANDS)]
    names = [_identity(page)]
    names += [f"{n} {band}" for n, band in enumerate([numbers, *bands]) if any(band)]
    if any(numbers):
        names.append(f"{numbers} {own.title}")
    held = store.register(own.to_bytes(), [text_key(f"{index} {name}") for name in names])
    for position, data in enumerate(held):
        try:
            other = _Indexed.from_bytes(data) if data else own
            if normalise(other.url) == normalise(own.url):
                continue
        except (ValueError, TypeError):  # damaged
            continue
        is_namesake, has_same_identity = other.title == own.title, position == 0
        if is_namesake and has_same_identity and not (own.sketch.any() or other.sketch.any()):
            return other.url
        # A template may give every page one canonical URL, so that counts no more than a title.
        is_akin = is_namesake or has_same_identity
        least = _ALIKE_WITH_SAME_TITLE if is_akin else _ALIKE_WITH_OTHER_TITLE
        if similarity(own.sketch, other.sketch) >= least:
            return other.url
    return None


def _identity(page: Page) -> str:
    """Return the canonical URL, unless it is another site's or, a common slip, the front page."""
    canonical = page.canonical
    if not canonical or site_of(host_of(canonical)) != site_of(host_of(page.url)):
        return normalise(page.url)
    path = normalise(page.url).split("/", 3)[3]
    is_slip = (
        not canonical.split("/", 3)[3] and path and not path.startswith(("index.", "default."))
    )
    return normalise(page.url if is_slip else canonical)
