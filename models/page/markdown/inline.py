"""Writes the links, images, emphasis and code within a line. All other text is escaped."""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

_SPECIAL = re.compile(r"[\\`*\[\]<~]|&(?=#?\w*(?:;|$))|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=|:-]))")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_BESIDE_EMPHASIS = frozenset(f" {string.punctuation}") - {"*"}
_LINKS = ("a", "area", "frame", "iframe")


class Span(NamedTuple):
    """An element, the range of its text, and its URL, language or column span."""

    tag: str
    start: int
    stop: int
    value: str


def inline(text: str, spans: Sequence[Span]) -> str:
    """Return Markdown for a text, given its spans by their place in it, in document order."""
    return _write(text, 0, len(text), list(reversed(spans)), frozenset())


def escape_start(markdown: str) -> str:
    """Return a line so that its start is not read as a heading, a list or a quote."""
    return _BLOCK_START.sub(r"\g<0>\\", markdown)


def image(value: str) -> str:
    """Return the Markdown for an image span's value, which is its URL and then its text."""
    url, _, text = value.partition(" ")
    return f"![{_escape(text)}]({_destination(url)})"


def backticks_for(code: str, least: int) -> str:
    """Return a run of backticks that is longer than any in the code."""
    return "`" * max(least, max(map(len, re.findall("`+", code)), default=0) + 1)


def _write(text: str, at: int, stop: int, waiting: list[Span], around: frozenset[str]) -> str:
    """Write a range of the text, and use up the waiting spans that start in it."""
    parts: list[tuple[str, str]] = []  # each with the emphasis that it should get
    while waiting and waiting[-1].start < stop:
        tag, start, end, value = waiting.pop()
        kind = "emphasis" if tag in _EMPHASIS else tag
        end = min(end, stop)
        if start < at or kind in around or (start >= end and tag != "img"):
            continue
        if tag == "img":
            written = image(value)
        elif tag == "code" and not (waiting and waiting[-1].tag == "a" and waiting[-1].start < end):
            written = _code(text[start:end])
        elif tag in _EMPHASIS:
            written = _write(text, start, end, waiting, around | {kind})
        elif tag in _LINKS:
            written = (
                f"[{_write(text, start, end, waiting, around | {*_LINKS})}]({_destination(value)})"
            )
        else:
            continue
        parts += [(_escape(text[at:start]), ""), (written, _EMPHASIS.get(tag, ""))]
        at = end
    return _join([part for part in [*parts, (_escape(text[at:stop]), "")] if part[0]])


def _join(parts: list[tuple[str, str]]) -> str:
    """Join parts so that none changes the meaning of its neighbour."""
    written: list[str] = []
    for number, (part, mark) in enumerate(parts):
        before = written[-1][-1] if written else " "
        after = parts[number + 1][0][0] if number + 1 < len(parts) else " "
        # CommonMark would show the asterisks of "**Note:**text".
        opens = before in _BESIDE_EMPHASIS or (before.isalnum() and part[0].isalnum())
        closes = after in _BESIDE_EMPHASIS or (after.isalnum() and part[-1].isalnum())
        if mark and opens and closes:
            part = f"{mark}{part}{mark}"
        elif before == "!" and part[0] == "[":
            written[-1] = f"{written[-1][:-1]}\\!"
        elif before == "`" and part[0] == "`":
            part = f" {part}"
        written.append(part)
    return "".join(written)


def _code(text: str) -> str:
    ticks, space = backticks_for(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _destination(url: str) -> str:
    return re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", url)
