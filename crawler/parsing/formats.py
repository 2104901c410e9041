"""Decides which format a response or file has, and which links lead to documents worth reading."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self
from urllib.parse import urlsplit

from scrapy.utils.misc import load_object

from crawler.options import Options
from models.page import Page
from models.page.readers import is_readable, looks_like_page

PDF = "application/pdf"
SUFFIX_TYPES = {
    ".pdf": PDF,
    ".txt": "text/plain",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
}
"""The media type of a document, by its file name."""

_NAMES = {PDF: "pdf", "text/plain": "text", "text/markdown": "markdown"}
_ALIASES = {"application/x-pdf": PDF, "text/pdf": PDF, "text/x-markdown": "text/markdown"}
# What servers send when they do not know a type, or want the browser to save the file.
_GENERIC = re.compile(r"text/plain|\w+/(x-)?(octet-?stream|(force-)?download|binary|unknown)")
_FILE_NAME = re.compile(r"filename\*?\s*=\s*\"?([^\";]+)", re.I)
_HOUSEKEEPING = re.compile(
    r"(robots|humans|(app-)?ads|security|llms-full|requirements([-_].*)?|(.*[-_.])?licen[cs]es?"
    r"|license[-_.].*|copying.*|copyright|notice|[al]?gpl[-\d.v]*|.*(md5|sha\d+|check)sums?)\.txt"
    r"|(licen[cs]e|copying)\.md",
    re.I,
)
_PAGE_ENDING = re.compile(r"(/index)?(\.(s?html?|txt|md|markdown|rst))*/?$", re.I)
_LEAST_COPIED = 1000  # characters; a shorter page may only announce the file of its name


class PdfLimits(NamedTuple):
    """FOCUS_PDF_PAGES, FOCUS_PDF_TIMEOUT and FOCUS_PDF_MEMORY."""

    pages: int
    seconds: float
    megabytes: int


class PdfReader(Protocol):
    """Converts one PDF at a time."""

    def to_html(self, data: bytes) -> str:
        """Return the PDF as HTML, or raise a `PageError` that says why it cannot be read."""

    def close(self) -> None:
        """Release what the reader holds."""


@dataclass(frozen=True)
class Formats:
    """The formats that are read besides HTML."""

    names: frozenset[str]
    """FOCUS_DOCUMENTS."""
    pdf_limits: PdfLimits
    pdf_reader: str
    """The import path of a `PdfReader`."""

    @classmethod
    def from_options(cls, options: Options) -> Self:
        """Return the formats that these settings ask for."""
        limits = (options[f"FOCUS_PDF_{name}"] for name in ("PAGES", "TIMEOUT", "MEMORY"))
        return cls(frozenset(options.documents), PdfLimits(*limits), options.extras["pdf"])

    def open_pdf_reader(self) -> PdfReader:
        """Return a reader of PDFs, which the caller closes."""
        reader: PdfReader = load_object(self.pdf_reader)(self.pdf_limits)
        return reader

    def reads(self, media_type: str) -> bool:
        """Return whether a type that `document_type` gave is read."""
        name = _NAMES.get(media_type)
        return name in self.names if name else is_readable(media_type)

    def reason_to_skip(self, url: str, source: Page) -> str | None:
        """Return why a link on the page `source` is not worth a request, to judge by its URL."""
        path = url.partition("?")[0]
        if path[-4:].lower() == ".pdf" and self.reads(PDF):
            return None
        if not looks_like_page(url):
            return f"a .{path.rpartition('.')[2].lower()} file"
        if not path[-9:].lower().endswith((".txt", ".md", ".markdown", ".rst")):
            return None
        if is_housekeeping(path.rpartition("/")[2]):
            return "a licence or a file for programs"
        return "the source of a page" if _is_source_of(path, source) else None


def document_type(media_type: str, url: str, disposition: str = "") -> str:
    """Return a response's real media type. Where the stated one is generic, the name decides.

    Args:
        media_type: From the Content-Type header.
        url: The response's URL.
        disposition: The Content-Disposition header.
    """
    if _GENERIC.fullmatch(media_type):
        named = _FILE_NAME.search(disposition)
        name = named[1].strip() if named else url.partition("?")[0]
        return SUFFIX_TYPES.get(f".{name.rpartition('.')[2].lower()}", media_type)
    return _ALIASES.get(media_type, media_type)


def is_document(media_type: str | None) -> bool:
    """Return whether a media type is one of those that FOCUS_DOCUMENTS can name."""
    return media_type in _NAMES


def is_pdf(content: bytes) -> bool:
    """Return whether the content starts as a PDF does."""
    return content[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


def is_housekeeping(file_name: str) -> bool:
    """Return whether a text file is, by convention, a licence or meant for programs."""
    return bool(_HOUSEKEEPING.fullmatch(file_name))


def _is_source_of(url: str, page: Page) -> bool:
    """Return whether a text file is what a page was built from, as manuals offer it."""
    if "/_sources/" in url:
        return True
    paths = {_PAGE_ENDING.sub("", urlsplit(each).path) for each in (url, page.url)}
    return len(paths) == 1 and len(page.text) >= _LEAST_COPIED
