"""Converts a PDF to simple HTML: headings, paragraphs, code and links.

PDFium gives the printed lines. Running headers are dropped, the rest is put in reading order, and
lines are joined into blocks. PDFium is native code that a bad file can crash or hang, so call this
in a process of its own.
"""

import re
from contextlib import closing
from html import escape
from typing import Any

import pypdfium2
from pypdfium2 import raw

from models.page.page import PageError
from models.page.pdf.blocks import Block, blocks_of
from models.page.pdf.lines import TextLine, lines_of

MAX_CHARACTERS = 10_000_000

_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LEAST_CHARACTERS = 20  # on average for a page; a scan may still carry page numbers as text
# Programs put the file's name in the title, and the name of the account in the author.
_NO_TITLE = re.compile(
    r"(?i)(?:untitled|microsoft \w+ - ).*|.*\.[a-z]{2,4}|(?:slide|document|layout|title) ?\d*"
    r"|powerpoint presentation|\S*[_\\]\S*|[\W\d]*"
)
_NO_AUTHOR = re.compile(r"(?i)(?:[\w ]* )?(?:user|owner)\d*|admin\w*|unknown|anonymous|author|\W*")
_WORD = re.compile(r"[^\W\d]{3,}")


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
            pages.append(lines_of(page, text))
    if not any(pages) or (has_images and characters < _LEAST_CHARACTERS * len(pages)):
        raise PageError("scanned", "PDF: scanned, with no text")
    return _readable(pages)


def _readable(pages: list[list[TextLine]]) -> list[list[TextLine]]:
    """Drop the lines whose font names no letters for its glyphs, unless they spell words anyway."""
    unmapped = " ".join(line.text for page in pages for line in page if line.is_unmapped)
    # The codes of older TeX fonts are ASCII. Other codes seldom fall on its small vowels.
    if sum(map(unmapped.count, "aeiou")) >= 0.2 * len(unmapped):
        return pages
    if 2 * len(unmapped) > sum(len(line.text) for page in pages for line in page):
        raise PageError("scanned", "PDF: no readable letters")
    return [[line for line in page if not line.is_unmapped] for page in pages]


def _html(blocks: list[Block], stated: dict[str, str]) -> str:
    head = [f"<title>{escape(_title(blocks, stated['Title'].strip()))}</title>"]
    if not _NO_AUTHOR.fullmatch(stated["Author"].strip()):
        head.append(f'<meta name="author" content="{escape(stated["Author"])}">')
    if date := re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", stated["CreationDate"]):
        head.append(f'<meta name="dcterms.issued" content="{"-".join(date.groups())}">')
    body = [f"<{block.tag}>{_linked(block)}</{block.tag}>" for block in blocks]
    return "\n".join(["<html><head>", *head, "</head><body>", *body])


def _title(blocks: list[Block], stated: str) -> str:
    """Return the stated title, unless it is a file's name or is left over from another document."""
    largest = max(blocks[:10], key=lambda block: block.size, default=None)
    if largest is None:
        return stated
    if not _NO_TITLE.fullmatch(stated):
        text = " ".join(block.text for block in blocks[:200]).lower()
        if largest.tag != "h1" or any(word in text for word in _WORD.findall(stated.lower())):
            return stated
    return largest.text[:200]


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
