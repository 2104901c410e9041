"""Builds a page's links from its anchors."""

from collections.abc import Sequence

import numpy as np

from models.page.page import Link, PageError
from models.page.parsing.characters import tidy
from models.page.parsing.elements import BREAK, HEADINGS, LISTS, Elements, Integers
from models.page.parsing.lines import Lines
from models.page.urls import resolve

MAX_LINKS = 50_000
MAX_URL_CHARACTERS = 10_000_000  # a long base URL is repeated in every relative link
_CONTEXT = 80
_PATH_BLOCKS = 5
_URL_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}


class Anchors:
    """The elements that link to an HTTP URL, in document order.

    Attributes:
        indexes: The elements.
        urls: Where each leads.
        texts: The visible text of each.
        lines: The line of each: its own or else the next, which may not exist.

    Raises:
        PageError: If the page has too many links.
    """

    def __init__(self, elements: Elements, lines: Lines, base: str, encoding: str) -> None:
        self._elements, self._lines = elements, lines
        self.urls: list[str] = []
        resolved: dict[str, str | None] = {}
        indexes: list[int] = []
        room = MAX_URL_CHARACTERS
        for index in elements.find(" ".join(_URL_ATTRIBUTES)):
            href = elements.attributes[index].get(_URL_ATTRIBUTES[elements.tags[index]])
            if not href or href[0] == "#":
                continue
            if href not in resolved:
                resolved[href] = resolve(base, href, encoding)
            if url := resolved[href]:
                if len(indexes) == MAX_LINKS:
                    raise PageError("links", f"The page has over {MAX_LINKS:,} links.")
                if (room := room - len(url)) < 0:
                    raise PageError(
                        "links", f"The page's links have over {MAX_URL_CHARACTERS:,} characters."
                    )
                indexes.append(index)
                self.urls.append(url)
        self.indexes: Integers = np.array(indexes, np.intp)
        opens, closes = elements.opens[self.indexes], elements.closes[self.indexes]
        closes[:-1] = np.minimum(closes[:-1], opens[1:])  # an unclosed anchor ends at the next
        self.texts = [
            tidy("".join(elements.pieces[first:stop]).replace(BREAK, " "))
            for first, stop in zip(opens.tolist(), closes.tolist(), strict=True)
        ]
        # An anchor without text at the end of a block belongs to that block's last line.
        last_in_block = lines.lasts[elements.blocks[self.indexes]] - 1
        has_lines = last_in_block >= lines.firsts[elements.blocks[self.indexes]]
        own = lines.firsts[self.indexes]
        self.lines: Integers = np.where(has_lines, np.minimum(own, last_in_block), own)

    def by_line(self) -> list[tuple[str, ...]]:
        """Return the URLs that each line links to."""
        grouped: dict[int, list[str]] = {}
        for line, url in zip(self.lines.tolist(), self.urls, strict=True):
            grouped.setdefault(line, []).append(url)
        urls: list[tuple[str, ...]] = [()] * (len(self._lines.texts) + 1)
        for line, on_line in grouped.items():
            urls[line] = tuple(on_line)
        return urls[:-1]

    def links(
        self, xpaths: dict[int, str], boilerplate: Sequence[bool], own_url: str
    ) -> tuple[Link, ...]:
        """Return one link for each URL, from the anchor that says most about it."""
        elements, indexes, lines = self._elements, self.indexes.tolist(), self.lines.tolist()
        texts, is_content = [*self._lines.texts, ""], [*(not mark for mark in boilerplate), False]
        best: dict[str, tuple[tuple[bool, bool, bool], int]] = {}
        for number, url in enumerate(self.urls):
            rel = elements.attributes[indexes[number]].get("rel")
            is_followed = not rel or "nofollow" not in rel.lower()
            merit = is_followed, bool(self.texts[number]), is_content[lines[number]]
            if url not in best or merit > best[url][0]:
                best[url] = merit, number
        best.pop(own_url, None)
        blocks = elements.blocks[self.indexes]
        lists = elements.nearest(elements.has_tag(LISTS))[blocks]
        holders = np.where(lists > 0, lists, blocks).tolist()
        headings, paths = self._headings(), self._paths(blocks.tolist())
        return tuple(
            Link(
                url,
                (self.texts[number] or self._label(indexes[number]))[: 2 * _CONTEXT],
                _around(self.texts[number], texts[lines[number]]),
                headings[number],
                paths[number],
                xpaths[holders[number]],
                not in_content and lines[number] < len(boilerplate),
                not is_followed,
            )
            for url, ((is_followed, _, in_content), number) in best.items()
        )

    def _headings(self) -> list[str]:
        """Return the last heading that ends before each anchor."""
        elements, lines = self._elements, self._lines
        headings = (elements.has_tag(HEADINGS) & (lines.lasts > lines.firsts)).nonzero()[0]
        headings = headings[elements.closes[headings].argsort()]
        texts = ["", *(tidy(elements.text_of(index))[:_CONTEXT] for index in headings.tolist())]
        above = elements.closes[headings].searchsorted(elements.opens[self.indexes])
        return [texts[number] for number in above.tolist()]

    def _paths(self, blocks: list[int]) -> list[str]:
        """Return `Link.path` for links in these blocks. Shared blocks are described once."""
        elements = self._elements
        outer_blocks = elements.blocks[elements.parents].tolist()
        known: dict[int, tuple[str, ...]] = {0: ()}
        for block in blocks:
            unknown = []
            while block not in known:
                unknown.append(block)
                block = outer_blocks[block]
            steps = known[block]
            for index in reversed(unknown):
                tag, classes = elements.tags[index], elements.attributes[index].get("class")
                first = classes and classes.strip().partition(" ")[0][:40]
                step = f"{tag}.{first}" if first else tag
                steps = known[index] = (*steps[1 - _PATH_BLOCKS :], step)
        return [" ".join(known[block]) for block in blocks]

    def _label(self, index: int) -> str:
        """Return the title of an anchor without text, or the text of its image."""
        elements = self._elements
        inside = elements.attributes[index : min(elements.ends[index], index + 20)]
        image_text = next((own["alt"] for own in inside if own.get("alt")), "")
        return tidy(inside[0].get("title") or image_text)


def _around(anchor: str, line: str) -> str:
    if len(anchor) == len(line):
        return ""
    start = max(line.find(anchor, 0, 100_000), 0)
    stop = start + len(anchor)
    return f"{line[max(start - _CONTEXT, 0) : start]} {line[stop : stop + _CONTEXT]}".strip()
