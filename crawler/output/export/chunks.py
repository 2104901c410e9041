"""Cuts a page's Markdown into chunks at its headings, for a search index or a language model."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_LEAVES = {"paragraph_open", "heading_open", "table_open", "fence", "code_block", "hr"}
_CUTS = [re.compile(cut) for cut in (r"\n", r"[.!?] |[。！？]", " ")]  # the best first
_TEXT_TOKENS = ("text", "code_inline")


class Chunk(NamedTuple):
    """A part of a page, and the headings that it stands under, from the outermost in."""

    headings: list[str]
    markdown: str


def split_markdown(markdown: str, size: int) -> list[Chunk]:
    """Return a chunk for each section, or several for one of more than `size` characters.

    A heading stays with what follows it. Code and tables that are cut stay code and tables.
    """
    chunks: list[Chunk] = []
    path: dict[int, str] = {}  # by level
    text, has_body = "", False

    def finish() -> None:
        if text.strip():
            chunks.append(Chunk(list(path.values()), text.strip("\n")))

    for token, title, block in _blocks(markdown):
        is_heading = token.type == "heading_open" and token.level == 0
        room = size if has_body else max(size - len(text), size // 2)
        for piece in _pieces(token, block, room):
            if (is_heading and has_body) or len(text) + len(piece.rstrip("\n")) > size:
                finish()
                text = ""
            text, has_body = text + piece, not is_heading
        if is_heading:
            level = int(token.tag[1])
            path = {above: name for above, name in path.items() if above < level}
            path[level] = _plain(title)[:size]
    finish()
    return chunks


def _blocks(markdown: str) -> Iterator[tuple[Token, str, str]]:
    """Yield each innermost block's token, its inline content, and its source up to the next."""
    lines = re.split(r"\r\n?|\n", markdown)
    tokens = _BLOCKS.parse(markdown)
    leaves = [(at, t.map[0]) for at, t in enumerate(tokens) if t.type in _LEAVES and t.map]
    starts = [0, *(start for _, start in leaves[1:]), len(lines)]
    for (at, _), start, stop in zip(leaves, starts, starts[1:], strict=False):
        title = tokens[at + 1].content if tokens[at].type == "heading_open" else ""
        yield tokens[at], title, "\n".join(lines[start:stop]) + "\n"


def _pieces(token: Token, block: str, size: int) -> list[str]:
    """Cut a long block. Each piece repeats a table's header, or the fences of code."""
    body = block.rstrip("\n")
    if len(body) <= size:
        return [block]
    lines, head, tail = body.split("\n"), "", ""
    if token.type == "fence" and len(lines) > 2 and lines[-1].endswith(token.markup):
        head, body, tail = f"{lines[0]}\n", "\n".join(lines[1:-1]), f"\n{lines[-1]}"
    elif token.type == "table_open" and len(lines[0]) + len(lines[1]) < size / 2:
        head, body = f"{lines[0]}\n{lines[1]}\n", "\n".join(lines[2:])
    room = max(size - len(head) - len(tail), size // 4)
    return [f"{head}{part}{tail}\n\n" for part in _cut(body, room)]


def _cut(text: str, size: int) -> Iterator[str]:
    """Yield parts of at most `size` characters that end with a line, a sentence or a word."""
    start = 0
    while len(text) - start > size:
        ends = ([found.end() for found in cut.finditer(text, start, start + size)] for cut in _CUTS)
        stop = next(filter(None, ends), [start + size])[-1]
        yield text[start:stop].removesuffix("\n")
        start = stop
    yield text[start:]


def _plain(inline: str) -> str:
    tokens = _INLINE.parseInline(inline)[0].children or []
    return "".join(token.content for token in tokens if token.type in _TEXT_TOKENS)
