"""Tells the documents among a user's files from lists of URLs and from notes."""

import re
from itertools import islice
from pathlib import Path

from crawler.inputs import files
from crawler.parsing.formats import PDF, SUFFIX_TYPES, Formats, is_housekeeping, is_pdf
from models.errors import FocusError

_URL = re.compile(r"://|^\W*(?:localhost|[\d.]{7,15}|[\w-]+(?:\.[\w-]{2,})+)(?:[/\s,;:]|$)")
_SAMPLE_LINES = 200
# With more words, a URL is a link in a text.
_WORDS_IN_AN_ENTRY = 40
_WORDS_FOR_A_URL = 12


def is_saved_document(path: Path, formats: Formats) -> bool:
    """Return whether a file in a folder is a PDF or a text to read, and no note about the rest."""
    media_type = SUFFIX_TYPES.get(path.suffix.lower())
    if not media_type or not formats.reads(media_type):
        return False
    is_note = path.stem.lower() == "readme" or is_housekeeping(path.name)
    return media_type == PDF or not (is_note or lists_urls(path))


def lists_urls(path: Path) -> bool:
    """Return whether most of a text file's lines, or many of its words, are URLs."""
    try:
        content = (line for line in files.lines(path) if not files.is_blank_or_comment(line))
        sample = list(islice(content, _SAMPLE_LINES))
    except FocusError:
        return False
    urls = [len(_URL.findall(line)) for line in sample]
    words = [len(line.split()) for line in sample]
    entries = sum(n > 0 and size <= _WORDS_IN_AN_ENTRY for n, size in zip(urls, words, strict=True))
    return 2 * entries > len(sample) or 0 < sum(words) <= _WORDS_FOR_A_URL * sum(urls)


def starts_as_pdf(path: Path) -> bool:
    """Return whether a file is a PDF, whatever its name."""
    try:
        with path.open("rb") as file:
            return is_pdf(file.read(1024))
    except OSError:
        return False
