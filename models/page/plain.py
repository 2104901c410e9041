"""Turns plain text and Markdown into simple HTML, so that they are read like any page.

The limits are checked on the source, since a few bytes of it can make a great deal of HTML.
"""

import re
import string
from html import escape

import pyromark

from models.page import limits
from models.page.urls import MAX_URL_LENGTH

_URL = re.compile(
    rf"""(https?://(?:[^\s<>"()]|\([^\s<>"()]*\)){{1,{MAX_URL_LENGTH}}}(?<![.,;:!?'\]]))"""
)
_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # those of `str.splitlines`
_TITLE_LENGTH = 120

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(\w.{0,5000}?)\n\1[ \t]*(?:\r?\n|$)", re.DOTALL)
_FIELD = re.compile(r"""^(title|author|date)[ \t]*[:=][ \t]*["']?(.*?)["']?\r?$""", re.MULTILINE)
_EXTENSIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_NESTING_MARKS = re.compile(rb"(?:[ \t]*+(?:>|(?:[-+*]|\d{1,9}[.)])(?![^ \t])))*+")
_TABLE_RULE = re.compile(rb"[-:|>\s]+")


def text_to_html(text: str) -> str:
    """Return HTML with the text's paragraphs, line breaks and URLs. Its first line is the title.

    Raises:
        PageError: If the text has too many lines or URLs.
    """
    limits.LINES.check(sum(map(text.count, _LINE_BREAKS)) - text.count("\r\n"))
    title = text.lstrip()[:_TITLE_LENGTH].partition("\n")[0]
    pieces = _URL.split(text, maxsplit=limits.LINKS.most + 1)
    limits.LINKS.check(len(pieces) // 2)
    pieces[::2] = (escape(piece, quote=False) for piece in pieces[::2])
    pieces[1::2] = (f'<a href="{url}">{url}</a>' for url in map(escape, pieces[1::2]))
    lines = "".join(pieces).splitlines()
    body = "".join(f"{line}<br>" if line.strip() else "<p>" for line in lines)
    return f"<title>{escape(title)}</title><p>{body}"


def markdown_to_html(text: str) -> str:
    """Return the HTML of CommonMark with tables. Front matter gives the title, author and date.

    Raises:
        PageError: If the text has too much markup or too many table cells, or nests too deep.
    """
    _check_markdown(text)
    head = ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        for name, value in _FIELD.findall(front[2]):
            template = (
                "<title>{1}</title>" if name == "title" else '<meta name="{0}" content="{1}">'
            )
            head += template.format(name, escape(value))
    return f"{head}<body>{pyromark.html(text, options=_EXTENSIONS)}"


def _check_markdown(text: str) -> None:
    limits.MARKUP.check(sum(map(text.count, f"{string.punctuation}\r\n")) - text.count("\r\n"))
    cells = columns = 0
    for line in text.encode().splitlines():
        if marks := _NESTING_MARKS.match(line):
            limits.NESTING.check(len(marks[0].expandtabs(4)))  # each level takes a column or more
        if not line.strip(b" \t"):
            columns = 0
        elif _TABLE_RULE.fullmatch(line):
            columns = max(columns, len(re.findall(b"-+", line)))
        cells += columns  # a short row is filled up with empty cells
    limits.CELLS.check(cells)
