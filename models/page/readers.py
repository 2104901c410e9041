"""The reader for each media type, and which URLs and files are worth reading."""

import re
from collections.abc import Callable

from w3lib.encoding import html_to_unicode

from models.page.page import Page, PageError
from models.page.plain import markdown_to_html, text_to_html
from models.page.segment import segment, segment_document

_UNREADABLE = """
    7z aac aiff apk au avi bin bmp bz2 css csv deb dmg doc docx dvi eot eps epub exe flac flv gif gz
    ico iso jar jpeg jpg js json m4a m4v mid mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf
    pdf png pps ppt pptx ps psd rar rpm rtf svg swf tar tgz tif tiff ttf wasm wav webm webp whl wma
    wmv woff woff2 xls xlsx xz z zip zst
"""
UNREADABLE_EXTENSIONS = frozenset(_UNREADABLE.split())
FILE_TYPES = dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], "text/html")
"""The media type of a saved file, by its suffix in lower case."""
# Pages are called Node.js and File:Robin.jpg too; their headers will tell.
_MAY_BE_PAGE = re.compile(r"/wiki/|/blob/")
_MARKDOWN_URL = re.compile(r"^[^?]*\.(?:md|markdown)(?:\?|$)", re.IGNORECASE)


def read_page(body: bytes, url: str, content_type: str) -> Page:
    """Parse a response body or a file with the reader for its media type.

    Args:
        body: The content, already decompressed.
        url: Where it came from, or "" if that is unknown.
        content_type: The whole Content-Type header. An empty one means HTML.

    Raises:
        PageError: With the reason "not_html" if the type has no reader or the content is
            binary, or with the name of the limit that the page exceeds.
    """
    media_type = media_type_of(content_type)
    if media_type.endswith("/octet-stream") and _MARKDOWN_URL.search(url):
        media_type = "text/markdown"
    if not is_readable(media_type):
        raise PageError("not_html", f"not HTML: {media_type}")
    return _READERS[media_type](body, url, content_type)


def media_type_of(content_type: str) -> str:
    """Return a Content-Type header's media type, in lower case and without parameters."""
    return re.split("[;,]", content_type)[0].strip().lower()[:80]


def is_readable(media_type: str) -> bool:
    """Return whether `read_page` has a reader for a type that `media_type_of` gave."""
    return media_type in _READERS


def looks_like_page(url: str) -> bool:
    """Return whether a URL may lead to a readable page, to judge by its extension."""
    name, dot, extension = url.partition("?")[0].rpartition(".")
    if not dot or extension.lower() not in UNREADABLE_EXTENSIONS:
        return True
    return bool(_MAY_BE_PAGE.search(name))


def is_binary(text: str) -> bool:
    """Return whether decoded content is really an image, an archive or the like."""
    head = text[:1024]
    controls = len(re.findall(r"[\x00-\x08\x0e-\x1a]", head))
    return head.startswith(("%PDF-", "PK\x03\x04", "GIF8")) or controls > max(4, len(head) / 25)


def _decode(body: bytes, url: str, content_type: str) -> tuple[str, str]:
    """Return the encoding and the text, as a browser would find them."""
    encoding, text = html_to_unicode(content_type, body, url=url or None)
    if is_binary(text):
        raise PageError("not_html", "not HTML: binary")
    return encoding, text


def _read_html(body: bytes, url: str, content_type: str) -> Page:
    encoding, html = _decode(body, url, content_type)
    return segment(html, url, encoding)


def _read_text(body: bytes, url: str, content_type: str) -> Page:
    if _MARKDOWN_URL.search(url):
        return _read_markdown(body, url, content_type)
    return segment_document(text_to_html(_decode(body, url, content_type)[1]), url, "text/plain")


def _read_markdown(body: bytes, url: str, content_type: str) -> Page:
    html = markdown_to_html(_decode(body, url, content_type)[1])
    return segment_document(html, url, "text/markdown")


_READERS: dict[str, Callable[[bytes, str, str], Page]] = {
    **dict.fromkeys(["", "*/*", "text/html", "application/xhtml+xml"], _read_html),
    **dict.fromkeys(["text/markdown", "text/x-markdown"], _read_markdown),
    "text/plain": _read_text,
}
