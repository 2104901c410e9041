"""Turns plain text and Markdown into simple HTML, so that they are read like any page."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_URL = re.compile(r"""(https?://(?:[^\s<>"()]|\([^\s<>"()]*\))+(?<![.,;:!?'\]]))""")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(\w.{0,5000}?)\n\1[ \t]*(?:\r?\n|$)", re.DOTALL)
_FIELD = re.compile(r"""^(title|author|date)[ \t]*[:=][ \t]*["']?(.*?)["']?\r?$""", re.MULTILINE)
_TITLE_LENGTH = 120


def text_to_html(text: str) -> str:
    """Return HTML with the text's paragraphs, line breaks and URLs. Its first line is the title."""
    title = text.lstrip()[:_TITLE_LENGTH].partition("\n")[0]
    pieces = _URL.split(text)
    pieces[::2] = map(escape, pieces[::2])
    pieces[1::2] = (f'<a href="{url}">{url}</a>' for url in map(escape, pieces[1::2]))
    lines = "".join(pieces).splitlines()
    body = "".join(f"{line}<br>" if line.strip() else "<p>" for line in lines)
    return f"<title>{escape(title)}</title><p>{body}"


def markdown_to_html(text: str) -> str:
    """Return the HTML of CommonMark with tables. Front matter gives the title, author and date."""
    head = ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        for name, value in _FIELD.findall(front[2]):
            template = (
                "<title>{1}</title>" if name == "title" else '<meta name="{0}" content="{1}">'
            )
            head += template.format(name, escape(value))
    return f"{head}<body>{_parser().render(text)}"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and most crawls meet no Markdown

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])
