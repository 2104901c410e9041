"""Writes the links, images, emphasis, code and formulas in a line. Other text is escaped."""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

# Every alternative starts with a plain character, which lets `re` skip all others quickly.
_SPECIAL = re.compile(r"\\|`|\*|\[|\]|<|~|&(?=#?\w*(?:;|$))|_(?<![^\W_]_)|_(?![^\W_])")
_SPECIAL_IN_URL = re.compile(r"\(|\)|&(?=#?\w+;)")
_STRIKE_MARK = re.compile(r"(?<!~)~~(?!~)")
_BLOCK_START = re.compile(r"\d+(?=[.)](?: |$))|(?=[#>+=|:-])")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "dt": "**"}
_BESIDE_EMPHASIS = frozenset(f" {string.punctuation}") - {"*"}
_WHOLES = ("img", "math", "del", "code")
_LINKS = frozenset(["a", "area", "frame", "iframe"])


class Span(NamedTuple):
    """An element, the range of its text, and its URL, language, number or extent."""

    tag: str
    start: int
    stop: int
    value: str


def inline(text: str, spans: Sequence[Span]) -> str:
    """Return Markdown for a text, given its spans by their place in it, in document order."""
    return _write(text, 0, len(text), list(reversed(spans)), frozenset())


def escape(text: str) -> str:
    """Return Markdown that shows the text as it is."""
    return _SPECIAL.sub(_with_backslash, text)


def escape_start(markdown: str) -> str:
    """Return a line so that its start is not read as a heading, a list or a quote."""
    start = _BLOCK_START.match(markdown)
    return f"{start[0]}\\{markdown[start.end() :]}" if start else markdown


def image(value: str) -> str:
    """Return the Markdown for an image span's value, which is its URL and then its text."""
    url, _, text = value.partition(" ")
    return f"![{escape(text)}]({_destination(url)})"


def backticks_for(code: str, least: int) -> str:
    """Return a run of backticks that is longer than any in the code."""
    return "`" * max(least, max(map(len, re.findall("`+", code)), default=0) + 1)


def _write(text: str, at: int, stop: int, waiting: list[Span], around: frozenset[str]) -> str:
    """Write a range of the text, and use up the waiting spans that start in it."""
    if not waiting or waiting[-1].start >= stop:
        return escape(text[at:stop])
    parts: list[tuple[str, str]] = []  # each with the emphasis that it should get
    while waiting and waiting[-1].start < stop:
        tag, start, end, value = waiting.pop()
        kind = "emphasis" if tag in _EMPHASIS else tag
        end = min(end, stop)
        if start < at or kind in around or (start >= end and tag != "img"):
            continue
        holds_link = bool(waiting) and waiting[-1].tag == "a" and waiting[-1].start < end
        if tag in _WHOLES and not (tag == "code" and holds_link):
            written = _whole(tag, text[start:end], value)
        elif tag in _EMPHASIS:
            written = _write(text, start, end, waiting, around | {kind})
        elif tag in _LINKS:
            anchor = _write(text, start, end, waiting, around | _LINKS)
            written = f"[{anchor}]({_destination(value)})"
        else:
            continue
        if at < start:
            parts.append((escape(text[at:start]), ""))
        parts.append((written, _EMPHASIS.get(tag, "")))
        at = end
    if at < stop:
        parts.append((escape(text[at:stop]), ""))
    return _join(parts)


def _whole(tag: str, text: str, value: str) -> str:
    """Return the Markdown of an element within which no other counts."""
    if tag == "img":
        return image(value)
    if tag == "math":  # in GitHub's form, which is code to any other reader
        return f"${_code(text.strip('$') or '$')}$"
    if tag == "del":
        return "~~".join(map(escape, _STRIKE_MARK.split(text)))
    return _code(text)


def _join(parts: list[tuple[str, str]]) -> str:
    """Join parts so that none changes the meaning of its neighbour."""
    written: list[str] = []
    before = " "
    for following, (part, mark) in enumerate(parts, 1):
        after = parts[following][0][0] if mark and following < len(parts) else " "
        if mark and _can_border_emphasis(before, part[0]) and _can_border_emphasis(after, part[-1]):
            part = f"{mark}{part}{mark}"
        elif before == "!" and part[0] == "[":
            written[-1] = f"{written[-1][:-1]}\\!"
        elif before == "`" and part[0] == "`":
            part = f" {part}"
        written.append(part)
        before = part[-1]
    return "".join(written)


def _can_border_emphasis(outside: str, inside: str) -> bool:
    """Return whether asterisks between two characters count. In "**Note:**text" they would show."""
    return outside in _BESIDE_EMPHASIS or (outside.isalnum() and inside.isalnum())


def _code(text: str) -> str:
    if "`" not in text:
        return f"`{text}`"
    ticks = backticks_for(text, 1)
    return f"{ticks} {text} {ticks}"


def _destination(url: str) -> str:
    return _SPECIAL_IN_URL.sub(_with_backslash, url)


def _with_backslash(special: re.Match[str]) -> str:
    return f"\\{special[0]}"
