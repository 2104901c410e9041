"""Parses HTML into a flat table of elements.

The parser calls Python for every element, so it builds no tree and does no more than append to
lists. All else is worked out from the table, with one array operation for all elements at once.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import count
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from models.page import limits
from models.page.parsing.styles import acting_tags

Attributes = Mapping[str, str]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]

HEADINGS = "h1 h2 h3 h4 h5 h6"
LISTS = "ul ol dl dir menu table"
# The paper (Barbosa and Freire, section 3) breaks lines at p, dt, dd, tr, li, br and headings.
# Today's pages are built from divs, so every block element breaks a line here.
BLOCKS = (
    f"{HEADINGS} {LISTS} li tr html body p dt dd div main section article aside nav header footer"
    " address blockquote center pre form fieldset figure figcaption caption details summary dialog"
    " legend"
)
_UNSEEN = "title script style template svg select textarea noframes noembed datalist iframe"
_INLINE = "a area frame br hr td th img b strong i em code s del button label input time noscript"
TAGS = ("", *f"{BLOCKS} {_UNSEEN} {_INLINE} sup sub strike math q rt meta link base wbr".split())
"""The tags that `Elements.codes` tells apart. All others have the code 0."""
BREAK = "\0"  # no parsed text has it

_CODES = {tag: code for code, tag in enumerate(TAGS)}
_OPENING = dict.fromkeys(f"{BLOCKS} br hr".split(), BREAK) | {"td": " ", "th": " "}
_CLOSING = dict.fromkeys(BLOCKS.split(), BREAK)
_NO_ATTRIBUTES: Attributes = {}
_MAX_DEPTH = limits.NESTING.most  # a call for every element would slow the parser
_START_LENGTH = 10_000
_NOTICE_LENGTH = 400
_FALLBACK_LENGTH = 80


class Elements:
    """The elements of a page in document order. Element 0 is the document itself.

    Attributes:
        pieces: The visible text, with a piece of its own for every start tag and end tag.
            That piece is `BREAK` where a line ends, and otherwise empty or a space.
        source_pieces: The pieces before any rewriting.
        opens: The piece of each element's start tag.
        closes: The piece of each element's end tag.
        ends: For each element, the first element after its descendants.
        depths: How many ancestors each element has.
        is_seen: Whether the element's text is part of the page's text.
        is_blank: Whether `blank` has removed its text.
        in_notice: Whether it is unseen only for standing in a <noscript> that has little to say.
        distinct_tags: The page's tags, each once.
        tag_numbers: The place of each element's tag in `distinct_tags`.
        distinct_classes, class_numbers: The same for the `class` attributes. The first is "".
        codes: The place in `TAGS` of each element's tag, or of the one that it acts as.

    Raises:
        PageError: If the page has too many tags or is nested too deep.
    """

    def __init__(self, html: str) -> None:
        limits.TAGS.check(html.count("<"))
        recorder: Any = _Recorder()  # lxml's stubs want methods that a target may leave out
        parser = etree.HTMLParser(target=recorder, encoding="utf-8", huge_tree=True)
        etree.fromstring(html.encode(errors="replace").replace(b"\0", b"") or b" ", parser)
        self._all_pieces: list[str] = recorder.pieces.copy()
        self.tags: list[str] = recorder.tags.copy()
        self.attributes: list[Attributes] = recorder.attributes.copy()
        self.parents, self.opens = integers(recorder.parents), integers(recorder.opens)
        self.closes = integers(recorder.closes)
        # The parser is part of a cycle, so what it can reach would wait for the garbage collector.
        for name in ("pieces", "tags", "attributes", "parents", "opens", "closes"):
            getattr(recorder, name).clear()
        self.ends = self.opens.searchsorted(self.closes)
        closed_before = np.sort(self.closes).searchsorted(self.opens)
        self._numbers = np.arange(len(self.tags))
        self.depths = self._numbers - closed_before
        self._rounds = int(self.depths.max()).bit_length()
        numbers: dict[str, int] = defaultdict(count().__next__)
        self.tag_numbers = integers(map(numbers.__getitem__, self.tags))
        self.distinct_tags = list(numbers)
        self.codes = integers([_CODES.get(tag, 0) for tag in numbers])[self.tag_numbers]
        classes: dict[str, int] = defaultdict(count().__next__)
        names = [own.get("class", "") for own in self.attributes]
        self.class_numbers = integers(map(classes.__getitem__, names))
        self.distinct_classes = list(classes)
        self._all_classes = " ".join(classes)
        self._by_class: dict[re.Pattern[str], Booleans] = {}
        for index, tag in acting_tags(self.tags, self.attributes, self._all_classes).items():
            self.codes[index] = _CODES[tag]
            self._all_pieces[self.opens[index]] = _OPENING.get(tag, "")
            self._all_pieces[self.closes[index]] = _CLOSING.get(tag, "")
        self._seen_codes = self.codes.copy()
        self.pieces = self._all_pieces.copy()
        self.is_seen = np.ones(len(self.tags), np.bool_)
        self.is_blank = np.zeros(len(self.tags), np.bool_)
        self._hide(self.find(_UNSEEN))
        seen_before = self.is_seen.copy()
        if "noscript" in numbers:
            self._hide_notices()
        self.in_notice = seen_before & ~self.is_seen
        self._space_touching_elements()
        self.source_pieces = self.pieces.copy()

    def has_tag(self, tags: str) -> Booleans:
        """Return which elements are seen and have one of some space-separated tags."""
        return _tag_table(tags).take(self._seen_codes)

    def has_class(self, pattern: re.Pattern[str]) -> Booleans:
        """Return which elements have a `class` attribute with a pattern, which has no spaces."""
        if pattern not in self._by_class:
            found = np.zeros(len(self.distinct_classes), np.bool_)
            if starts := [match.start() for match in pattern.finditer(self._all_classes)]:
                ends = np.add.accumulate(integers(map(len, self.distinct_classes)) + 1)
                found[ends.searchsorted(starts, "right")] = True
            self._by_class[pattern] = found.take(self.class_numbers)
        return self._by_class[pattern]

    def find(self, tags: str, *, unseen_too: bool = False) -> list[int]:
        """Return the elements that have one of some space-separated tags."""
        found = _tag_table(tags)[self.codes] if unseen_too else self.has_tag(tags)
        indexes: list[int] = found.nonzero()[0].tolist()
        return indexes

    def outermost(self, tags: str) -> list[int]:
        """Return the elements with one of some tags that lie in no other such element."""
        found, stop = [], 0
        for index in self.find(tags):
            if index >= stop:
                found.append(index)
                stop = self.ends[index]
        return found

    def children(self, index: int) -> list[int]:
        """Return the elements that lie directly in an element."""
        found, child = [], index + 1
        while child < self.ends[index]:
            found.append(child)
            child = int(self.ends[child])
        return found

    def count_within(self, chosen: Booleans) -> Integers:
        """Return how many of each element's descendants are chosen."""
        before = totals_before(chosen)
        return before.take(self.ends) - before[1:]

    def nearest(self, chosen: Booleans) -> Integers:
        """Return for each element itself if chosen, else its nearest chosen ancestor, else 0."""
        found = chosen.nonzero()[0]
        if not len(found):
            return np.zeros(len(chosen), np.intp)
        nearest = self.parents.copy()
        nearest[found] = found
        for _ in range(self._rounds):  # each round doubles the distance covered
            nearest = nearest.take(nearest)
        return nearest

    def within(self, chosen: Booleans) -> Booleans:
        """Return which elements are chosen or lie in a chosen one."""
        return np.maximum.accumulate(self.ends * chosen) > self._numbers

    @cached_property
    def blocks(self) -> Integers:
        """The innermost block element at or around each element."""
        return self.nearest(self.has_tag(BLOCKS))

    @cached_property
    def in_code(self) -> Booleans:
        """Whether each element lies within a <pre> or a <code>."""
        return self.within(self.has_tag("pre code")).take(self.parents)

    def text_of(self, index: int) -> str:
        """Return an element's raw text, whether it is seen or not."""
        return "".join(self._all_pieces[self.opens[index] : self.closes[index]]).replace(BREAK, " ")

    def start_of(self, index: int, max_pieces: int = 64) -> str:
        """Return the start of `text_of`. Its cost is bounded, as nested elements share text."""
        first = self.opens[index]
        return _start(self._all_pieces[first : min(self.closes[index], first + max_pieces)])

    def blank(self, indexes: Iterable[int]) -> None:
        """Remove the text of some elements, given in order. Their line breaks and links stay."""
        for index in indexes:
            if not self.is_blank[index]:
                inside = slice(self.opens[index] + 1, self.closes[index])
                self.pieces[inside] = [BREAK * (p[:1] == BREAK) for p in self.pieces[inside]]
                self.is_blank[index : self.ends[index]] = True

    def make_inline(self, indexes: list[int]) -> None:
        """Keep some elements from breaking lines."""
        self._seen_codes[indexes] = 0
        for piece in (*self.opens[indexes].tolist(), *self.closes[indexes].tolist()):
            self.pieces[piece] = ""

    def _hide(self, indexes: list[int]) -> None:
        """Blank the text of some elements, which stay seen, and mark their descendants unseen."""
        hidden_until = 0
        columns = self.opens[indexes], self.closes[indexes], self.ends[indexes]
        for index, first, stop, end in zip(indexes, *(c.tolist() for c in columns), strict=True):
            if index >= hidden_until:
                self.pieces[first:stop] = [""] * (stop - first)
                if end > index + 1:
                    self.is_seen[index + 1 : end] = False
                hidden_until = end
        self._seen_codes *= self.is_seen

    def _hide_notices(self) -> None:
        """Hide each <noscript> that holds a mere notice or a tracking image."""
        self._hide([at for at in self.outermost("noscript") if not self._is_fallback(at)])

    def _is_fallback(self, noscript: int) -> bool:
        raw = "".join(self.pieces[self.opens[noscript] : self.closes[noscript]][:2_000])
        text = " ".join(raw.replace(BREAK, " ").split())
        return len(text) > (_NOTICE_LENGTH if "javascript" in text.lower() else _FALLBACK_LENGTH)

    def _space_touching_elements(self) -> None:
        """Make <span>1</span><span>cup</span> two words. <b>B</b>ird and code stay as typed."""
        pieces = self.pieces
        is_close = np.zeros(len(pieces), np.bool_)
        is_close[self.closes] = True
        touching = is_close[self.opens - 1] & self.is_seen & ~self.has_tag(BLOCKS)
        touching &= ~self.in_code & ~self.has_tag("wbr meta link script sup sub")
        touching[1:] &= ~self.has_tag("sub")[:-1]  # as in H<sub>2</sub><b>O</b>
        after = 0
        for at in self.opens[touching].tolist():
            if at < after:
                continue
            before, after = at - 1, at
            while not pieces[before]:
                before -= 1
            while not pieces[after]:
                after += 1
            if pieces[before][-1].isalnum() and pieces[after][0].isalnum():
                pieces[at] = " "


class _Recorder:
    """A target for lxml's parser. Its methods are closures, which find their lists faster."""

    def __init__(self) -> None:
        pieces, tags, attributes = self.pieces, self.tags, self.attributes = (
            [" "],
            [""],
            [_NO_ATTRIBUTES],
        )
        parents, opens, closes = self.parents, self.opens, self.closes = [0], [0], [0]
        open_elements, opening, closing = [0], _OPENING.get, _CLOSING.get

        def start(tag: str, own: Attributes) -> None:
            if len(open_elements) > _MAX_DEPTH:
                limits.NESTING.check(len(open_elements))
            parents.append(open_elements[-1])
            open_elements.append(len(tags))
            tags.append(tag)
            attributes.append(own or _NO_ATTRIBUTES)
            opens.append(len(pieces))
            closes.append(0)
            pieces.append(opening(tag, ""))

        def end(tag: str) -> None:
            closes[open_elements.pop()] = len(pieces)
            pieces.append(closing(tag, ""))

        def close() -> None:
            while open_elements:
                end(tags[open_elements[-1]])
            pieces.append(" ")

        self.start, self.end, self.close = start, end, close
        self.data = pieces.append  # so text costs no Python call


def _start(pieces: list[str]) -> str:
    text = ""
    for piece in pieces:
        text += piece[: _START_LENGTH - len(text)]
    return text.replace(BREAK, " ")


def integers(values: Iterable[int]) -> Integers:
    """Return numbers that are not negative as an array, faster than `np.array` does."""
    listed = values if isinstance(values, list) else list(values)
    return np.frombuffer(array("Q", listed), np.int64).astype(np.intp, copy=False)


def totals_before(amounts: Booleans | Integers) -> Integers:
    """Return the sum of the amounts before each, and then the sum of all."""
    totals = np.zeros(len(amounts) + 1, np.intp)
    totals[1:] = amounts
    return np.add.accumulate(totals)


@cache
def _tag_table(tags: str) -> Booleans:
    table = np.zeros(len(TAGS), np.bool_)
    table[[_CODES[tag] for tag in tags.split()]] = True
    return table
