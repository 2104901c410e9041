"""Converts a PDF to simple HTML: headings, paragraphs and links.

PDFium is native code that a bad file can crash or hang, so call this in a process of its own.
"""

import ctypes
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from html import escape
from typing import Any

import pypdfium2
from pypdfium2 import raw

from models.page.page import PageError
from models.page.pdf_layout import Block, PdfLink, TextLine, blocks_of

MAX_CHARACTERS = 10_000_000

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LEAST_CHARACTERS = 20  # on average for a page; a scan may still carry page numbers as text
_MAX_URL_BYTES = 8192
# Word processors put the file's name in the title.
_NO_TITLE = re.compile(r"(?i)untitled.*|microsoft \w+ - .*|.*\.(docx?|pdf|dvi|tex|indd|odt|rtf)")


def pdf_to_html(data: bytes, max_pages: int) -> str:
    """Return the text and links of a PDF as HTML, with its title, author and date.

    Raises:
        PageError: With the reason "encrypted", "scanned" or "broken", or with "pages" or "size"
            if the file has over `max_pages` pages or `MAX_CHARACTERS` characters.
    """
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > max_pages:
                raise PageError("pages", f"PDF: more than {max_pages:,} pages")
            return _html(blocks_of(_pages(document)), document.get_metadata_dict())
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        reason = "encrypted" if getattr(error, "err_code", None) in _LOCKED else "broken"
        raise PageError(reason, f"PDF: {reason}") from error


def _pages(document: Any) -> list[list[TextLine]]:
    pages, characters, has_images = [], 0, False
    for page in document:
        with closing(page), closing(page.get_textpage()) as text:
            count = text.count_chars()
            characters += count
            if characters > MAX_CHARACTERS:
                raise PageError("size", f"PDF: more than {MAX_CHARACTERS:,} characters")
            if count < _LEAST_CHARACTERS and not has_images:
                has_images = any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            pages.append(_lines(page, text))
    if not any(pages) or (has_images and characters < _LEAST_CHARACTERS * len(pages)):
        raise PageError("scanned", "PDF: scanned, with no text")
    return pages


def _lines(page: Any, text: Any) -> list[TextLine]:
    lines, starts, offset = [], [], 0
    for content in text.get_text_range(errors="replace").split("\r\n"):
        length = _utf16_length(content)
        if content.strip():
            indent = len(content) - len(content.lstrip())
            first, last = offset + indent, offset + _utf16_length(content.rstrip()) - 1
            starts.append(raw.FPDFText_GetCharIndexFromTextIndex(text, first))
            end = raw.FPDFText_GetCharIndexFromTextIndex(text, last)
            lines.append(_line(text, content, starts[-1], end))
        offset += length + 2
    for index, link in (*_annotated_links(page, text), *_written_links(text)) if lines else ():
        lines[max(bisect_right(starts, index) - 1, 0)].links.append(link)
    return lines


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _line(text: Any, content: str, first: int, last: int) -> TextLine:
    # PDFium joins a word that was split between two lines, and leaves a mark for the hyphen.
    words = re.sub("[\x02\ufffe]", "", content).split()
    size = max(_font_size(text, first), _font_size(text, last))
    return TextLine(" ".join(words), size, _baseline(text, first), _baseline(text, last))


def _font_size(text: Any, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    scale = abs(complex(matrix.c, matrix.d))
    return float(round(abs(raw.FPDFText_GetFontSize(text, index)) * scale, 1))


def _baseline(text: Any, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    return y.value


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


def _html(blocks: list[Block], stated: dict[str, str]) -> str:
    title = stated["Title"].strip()
    if not title or _NO_TITLE.fullmatch(title):
        title = max(blocks[:10], key=lambda block: block.size).text[:200]
    head = [f"<title>{escape(title)}</title>"]
    if stated["Author"]:
        head.append(f'<meta name="author" content="{escape(stated["Author"])}">')
    if date := re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", stated["CreationDate"]):
        head.append(f'<meta name="dcterms.issued" content="{"-".join(date.groups())}">')
    body = [f"<{block.tag}>{_linked(block)}</{block.tag}>" for block in blocks]
    return "\n".join(["<html><head>", *head, "</head><body>", *body])


def _linked(block: Block) -> str:
    """Return the block's text with its links. One whose anchor is not found goes at the end."""
    text, pieces, done, unplaced = block.text, [], 0, []
    distinct = {link.url: link for link in reversed(block.links)}  # a clickable one comes first
    for link in sorted(distinct.values(), key=lambda link: text.find(link.anchor)):
        start, opening = text.find(link.anchor, done), f'<a href="{escape(link.url)}">'
        if start < 0:
            unplaced.append(f"{opening}</a>")
        else:
            pieces += [escape(text[done:start]), opening, escape(link.anchor), "</a>"]
            done = start + len(link.anchor)
    return "".join([*pieces, escape(text[done:]), *unplaced])
