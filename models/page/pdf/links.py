"""Reads the links of a PDF's page."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import raw

_MAX_URL_BYTES = 8192


class PdfLink(NamedTuple):
    """A link's URL, which may be relative, and its text."""

    url: str
    anchor: str


def links_of(page: Any, text: Any) -> list[tuple[int, PdfLink]]:
    """Return the clickable links and then the written ones, each with a character's index."""
    return [*_annotated_links(page, text), *_written_links(text)]


def _annotated_links(page: Any, text: Any) -> Iterator[tuple[int, PdfLink]]:
    """Yield each clickable link, with the index of a character under it."""
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    buffer = ctypes.create_string_buffer(_MAX_URL_BYTES)
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if 1 < raw.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer)) <= len(buffer):
            raw.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted([box.bottom, box.top])
            anchor = " ".join(text.get_text_bounded(box.left, bottom, box.right, top).split())
            middle = (box.left + box.right) / 2, (bottom + top) / 2
            index = raw.FPDFText_GetCharIndexAtPos(text, *middle, 20, 20)
            yield index, PdfLink(buffer.value.decode(errors="replace"), anchor)


def _written_links(text: Any) -> Iterator[tuple[int, PdfLink]]:
    """Yield each URL that is spelled out in the text, with the index of its first character."""
    links = raw.FPDFLink_LoadWebLinks(text)
    start, count = ctypes.c_int(), ctypes.c_int()
    buffer = (ctypes.c_ushort * _MAX_URL_BYTES)()
    for number in range(raw.FPDFLink_CountWebLinks(links)):
        length = raw.FPDFLink_GetURL(links, number, buffer, len(buffer))
        url = bytes(buffer)[: 2 * length].decode("utf-16-le", "replace").rstrip("\0")
        raw.FPDFLink_GetTextRange(links, number, start, count)
        yield start.value, PdfLink(url, url[-count.value :])
    raw.FPDFLink_CloseWebLinks(links)
