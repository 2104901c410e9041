"""Cuts a page's Markdown into chunks at its headings, for a search index or a language model.

Each chunk is Markdown by itself: it opens its own lists, quotes, fences and table headers. So what
was text or code in the page is never markup in a chunk.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from models.page.content.candidates import letters
from models.page.markdown.inline import backticks_for, escape, escape_start

_BLOCKS = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable("inline")
)
_INLINE = MarkdownIt("commonmark")
_LEAVES = {"paragraph_open", "heading_open", "table_open", "fence", "code_block", "hr"}
_CUTS = [re.compile(cut) for cut in (r"[.!?] |[。！？]", " ")]  # the best first
_KEY_LENGTH = 40
_TEXT_TOKENS = ("text", "code_inline")
# An escape and a link's URL may hold a backtick that opens nothing.
_CODE_SPAN = re.compile(r"\\.|\]\((?:\\.|[^\s\\)])*+\)|(?<!`)(`++)(?P<code>.+?)(?<!`)\1(?!`)")


class Chunk(NamedTuple):
    """A part of a page, and the headings that it stands under, from the outermost in."""

    headings: list[str]
    markdown: str
    anchor: str | None = None
    """The URL fragment that leads to its section, or to the nearest one around it that has one."""


class _Container(NamedTuple):
    """A list item or a quote."""

    token_number: int
    marker: str


class _Block(NamedTuple):
    """A paragraph, heading, table, rule or code block, without the markers of its containers."""

    token: Token
    lines: list[str]
    containers: Sequence[_Container]
    is_tight: bool
    """Whether it follows the block before without a blank line."""


def split_markdown(
    markdown: str, size: int, anchors: Sequence[tuple[str, str]] = ()
) -> list[Chunk]:
    """Return a chunk for each section, or several for one of more than `size` characters.

    A heading stays with what follows it, and alone it is no chunk. Code and tables that are
    cut stay code and tables. `anchors` has each heading's text and URL fragment, in order.
    """
    chunks: list[Chunk] = []
    outline, text, has_body = _Outline(anchors), "", False
    previous: Sequence[_Container] = ()
    for block in _blocks(markdown):
        is_heading = block.token.type == "heading_open" and not block.containers
        room = size if has_body else max(size - len(text) - 2, size // 2)
        pieces = list(_pieces(block, room))
        for piece in pieces:
            joined = f"{text}\n{_written(piece, previous)}" if text else ""
            if (is_heading and has_body) or len(joined) > size:
                _add(chunks, outline.chunk(text), has_body, size)
                joined = ""
            text = joined or _written(piece._replace(is_tight=True), ())
            has_body, previous = not is_heading or len(pieces) > 1, block.containers
        if is_heading:
            outline.enter(int(block.token.tag[1]), _plain(block.lines[0].lstrip("# "))[:size])
    if text:
        _add(chunks, outline.chunk(text), has_body, size)
    return chunks


def _add(chunks: list[Chunk], chunk: Chunk, has_body: bool, size: int) -> None:
    """Add a chunk. Headings alone end the one before, unless they are so long as to be prose."""
    if has_body or len(chunk.markdown) > size // 2:
        chunks.append(chunk)
    elif chunks and len(joined := f"{chunks[-1].markdown}\n\n{chunk.markdown}") <= size:
        chunks[-1] = chunks[-1]._replace(markdown=joined)


class _Outline:
    """The headings above a place in the page, and their anchors."""

    def __init__(self, anchors: Sequence[tuple[str, str]]) -> None:
        self._path: dict[int, tuple[str, str | None]] = {}  # by level
        self._anchors: dict[str, deque[str]] = defaultdict(deque)
        for heading, anchor in anchors:
            self._anchors[letters(heading)[:_KEY_LENGTH]].append(anchor)

    def enter(self, level: int, heading: str) -> None:
        waiting = self._anchors[letters(heading)[:_KEY_LENGTH]]
        self._path = {above: step for above, step in self._path.items() if above < level}
        self._path[level] = heading, waiting.popleft() if waiting else None

    def chunk(self, markdown: str) -> Chunk:
        steps = self._path.values()
        anchor = next((anchor for _, anchor in reversed(steps) if anchor), None)
        return Chunk([heading for heading, _ in steps], markdown, anchor)


def _blocks(markdown: str) -> Iterator[_Block]:
    source, tokens = re.split(r"\r\n?|\n", markdown), _BLOCKS.parse(markdown)
    containers: list[_Container] = []
    for number, token in enumerate(tokens):
        if token.type in ("list_item_open", "blockquote_open"):
            containers.append(_Container(number, f"{token.info}{token.markup} "))
        elif token.type in ("list_item_close", "blockquote_close"):
            containers.pop()
        elif token.type in _LEAVES and token.map:
            start, stop = token.map
            is_tight = bool(containers) and bool(source[start - 1].strip("> "))
            lines = _lines_of(token, tokens[number + 1 : number + 2], source[start:stop])
            yield _Block(token, lines, tuple(containers), is_tight)


def _lines_of(token: Token, following: list[Token], source: list[str]) -> list[str]:
    match token.type:
        case "paragraph_open":
            return following[0].content.split("\n")
        case "heading_open":
            return [f"{'#' * int(token.tag[1])} {' '.join(following[0].content.splitlines())}"]
        case "table_open":
            return [re.sub(r"^(?:[\s>]|(?:[-+*]|\d+[.)]) )*", "", line) for line in source]
        case "hr":
            return ["___"]
    fence = backticks_for(token.content, 3)
    return [fence + token.info.replace("`", ""), *token.content.split("\n")[:-1], fence]


def _written(block: _Block, opened: Sequence[_Container]) -> str:
    """Return a block's Markdown, after a block that stands in the containers `opened`."""
    first = rest = gap = ""
    for container in block.containers:
        indent = container.marker if container.marker == "> " else " " * len(container.marker)
        gap += indent if container in opened else ""
        first += indent if container in opened else container.marker
        rest += indent
    lines = [
        first + block.lines[0],
        *(rest + line if line else rest.rstrip() for line in block.lines[1:]),
    ]
    return "\n".join(lines if block.is_tight else [gap.rstrip(), *lines])


def _pieces(block: _Block, size: int) -> Iterator[_Block]:
    """Cut a long block. Each piece repeats a table's header, or the fences of code."""
    indent = sum(len(container.marker) for container in block.containers)

    def length(lines: list[str]) -> int:
        return sum(indent + len(line) + 1 for line in lines)

    if length(block.lines) <= size + 1:
        yield block
        return
    is_code = block.token.type in ("fence", "code_block")
    head, body, tail = block.lines[:0], block.lines, block.lines[:0]
    if is_code:
        head, body, tail = body[:1], body[1:-1], body[-1:]
    elif block.token.type == "table_open" and length(body[:2]) < size / 2:
        head, body = body[:2], body[2:]
    room = max(size - length(head + tail), indent + size // 8)
    cut = _cut if is_code else _cut_prose
    piece: list[str] = []
    used = 0
    for part in (part for line in body for part in cut(line, room - indent)):
        if piece and used + indent + len(part) > room:
            yield block._replace(lines=head + piece + tail)
            block, piece, used = block._replace(is_tight=False), [], 0
        piece.append(part)
        used += length([part])
    yield block._replace(lines=head + piece + tail)


def _cut_prose(line: str, size: int) -> Iterator[str]:
    """Cut a line that is no code. Its code spans become text, since a cut would expose them."""
    if len(line) <= size:
        yield line
        return
    line = _CODE_SPAN.sub(lambda span: escape(span["code"]) if span["code"] else span[0], line)
    for number, part in enumerate(_cut(line, size - 1)):
        yield escape_start(part.strip()) if number else part.rstrip()


def _cut(line: str, size: int) -> Iterator[str]:
    """Yield parts of at most `size` characters that end with a sentence or a word if they can."""
    start = 0
    while len(line) - start > size:
        ends = ([found.end() for found in cut.finditer(line, start, start + size)] for cut in _CUTS)
        part = line[start : next(filter(None, ends), [start + size])[-1]]
        if (len(part) - len(part.rstrip("\\"))) % 2:  # an escape stays whole
            part = part[:-1]
        yield part
        start += len(part)
    yield line[start:]


def _plain(inline: str) -> str:
    tokens = _INLINE.parseInline(inline)[0].children or []
    return "".join(token.content for token in tokens if token.type in _TEXT_TOKENS)
