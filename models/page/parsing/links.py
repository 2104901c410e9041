"""Builds a page's links from its anchors."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from models.page import limits
from models.page.page import Link, from_rows
from models.page.parsing.characters import tidy
from models.page.parsing.elements import (
    BREAK,
    HEADINGS,
    LISTS,
    Booleans,
    Elements,
    Integers,
    integers,
)
from models.page.parsing.lines import Lines
from models.page.urls import resolve

_CONTEXT = 80
_PATH_BLOCKS = 5
_URL_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}


class Anchors:
    """The elements that link to an HTTP URL, in document order.

    Attributes:
        indexes: The elements.
        urls: Where each leads.
        texts: The text of each, with any that is only for screen readers.
        jumps: The other links, which lead to a place on the page or run a script.
        relations: The `rel` attribute of each, or "".
        lines: The line of each: its own or else the next, which may not exist.

    Raises:
        PageError: If the page has too many links.
    """

    def __init__(self, elements: Elements, lines: Lines, base: str, encoding: str) -> None:
        self._elements, self._lines = elements, lines
        linking = elements.find(" ".join(_URL_ATTRIBUTES))
        targets = _targets(elements, linking, base, encoding)
        others = (at for at in linking if at not in targets)
        self.jumps = integers(at for at in others if "href" in elements.attributes[at])
        indexes, self.urls = list(targets), list(targets.values())
        self.indexes: Integers = integers(indexes)
        self.relations = [elements.attributes[index].get("rel", "") for index in indexes]
        self._is_nofollow = np.array(["nofollow" in rel.lower() for rel in self.relations], bool)
        opens, closes = elements.opens[self.indexes], elements.closes[self.indexes]
        closes[:-1] = np.minimum(closes[:-1], opens[1:])  # an unclosed anchor ends at the next
        self.texts = [
            tidy("".join(elements.source_pieces[first:stop]).replace(BREAK, " "))
            for first, stop in zip(opens.tolist(), closes.tolist(), strict=True)
        ]
        # An anchor without text at the end of a block belongs to that block's last line.
        blocks = elements.blocks[self.indexes]
        last_in_block = lines.lasts[blocks] - 1
        has_lines = last_in_block >= lines.firsts[blocks]
        own = lines.firsts[self.indexes]
        self.lines: Integers = np.where(has_lines, np.minimum(own, last_in_block), own)

    def by_line(self) -> list[tuple[str, ...]]:
        """Return the URLs that each line links to."""
        urls: list[tuple[str, ...]] = [()] * (len(self._lines.texts) + 1)
        grouped: dict[int, list[str]] = {}
        for line, url in zip(self.lines.tolist(), self.urls, strict=True):
            grouped.setdefault(line, []).append(url)
        for line, on_line in grouped.items():
            urls[line] = tuple(on_line)
        return urls[:-1]

    def links(
        self, xpaths: dict[int, str], in_template: Booleans, own_url: str
    ) -> tuple[Link, ...]:
        """Return one link for each URL, from the anchor that says most about it."""
        elements, line_texts = self._elements, [*self._lines.texts, ""]
        best = self._best(in_template)
        best.pop(own_url, None)
        numbers = integers(best.values())
        indexes, lines = self.indexes[numbers], self.lines[numbers]
        texts = [self.texts[number] for number in best.values()]
        blocks = elements.blocks[indexes]
        lists = elements.nearest(elements.has_tag(LISTS))[blocks]
        columns: list[Iterable[Any]] = [
            best,
            [
                (text or _label(elements, index))[: 2 * _CONTEXT]
                for text, index in zip(texts, indexes.tolist(), strict=True)
            ],
            map(_around, texts, [line_texts[line] for line in lines.tolist()]),
            self._headings(indexes),
            self._paths(blocks),
            [xpaths[holder] for holder in np.where(lists > 0, lists, blocks).tolist()],
            np.append(in_template, False)[lines].tolist(),
            self._is_nofollow[numbers].tolist(),
            [""] * len(texts),
        ]
        return from_rows(Link, zip(*columns, strict=True))

    def _best(self, in_template: Booleans) -> dict[str, int]:
        """Return each URL's first best anchor: one to follow, then with text, then in content."""
        has_text = integers(map(bool, self.texts))
        in_content = np.append(~in_template, False)[self.lines]
        merits = (4 * ~self._is_nofollow + 2 * has_text + in_content).tolist()
        best: dict[str, int] = {}
        for number, url in enumerate(self.urls):
            if merits[number] > merits[best.setdefault(url, number)]:
                best[url] = number
        return best

    def _headings(self, anchors: Integers) -> list[str]:
        """Return the last heading that ends before each of some anchors."""
        elements, lines = self._elements, self._lines
        headings = (elements.has_tag(HEADINGS) & (lines.lasts > lines.firsts)).nonzero()[0]
        headings = headings[elements.closes[headings].argsort()]
        ended = elements.closes[headings].searchsorted(elements.opens[anchors]).tolist()
        texts = {n: tidy(elements.start_of(headings[n - 1]))[:_CONTEXT] for n in set(ended) - {0}}
        return [texts.get(count, "") for count in ended]

    def _paths(self, blocks: Integers) -> list[str]:
        """Return `Link.path` for links in these blocks. Shared blocks are described once."""
        elements, levels = self._elements, []
        for _ in range(_PATH_BLOCKS):
            levels.append(blocks.tolist())
            blocks = elements.blocks[elements.parents[blocks]]
        steps = {}
        for index in set().union(*levels):
            tag, classes = elements.tags[index], elements.attributes[index].get("class")
            first = classes and classes.strip().partition(" ")[0][:40]
            steps[index] = f"{tag}.{first}" if first else tag
        columns = [map(steps.__getitem__, level) for level in reversed(levels)]
        return [" ".join(path).lstrip() for path in zip(*columns, strict=True)]


def notice_links(elements: Elements, base: str, encoding: str) -> list[Link]:
    """Return the links in <noscript> elements whose text is too slight to be part of the page.

    Raises:
        PageError: If there are too many.
    """
    if not elements.in_notice.any():
        return []
    linking = elements.find(" ".join(_URL_ATTRIBUTES), unseen_too=True)
    shown = [at for at in linking if elements.in_notice[at] and not _is_pixel(elements, at)]
    links = []
    for index, url in _targets(elements, shown, base, encoding).items():
        anchor = (tidy(elements.start_of(index)) or _label(elements, index))[: 2 * _CONTEXT]
        nofollow = "nofollow" in elements.attributes[index].get("rel", "").lower()
        links.append(Link(url, anchor, path="noscript", nofollow=nofollow))
    return links


def _targets(elements: Elements, indexes: list[int], base: str, encoding: str) -> dict[int, str]:
    """Return the URL of each of some elements that links to one."""
    resolved: dict[str, str | None] = {}
    targets, characters = {}, 0
    for index in indexes:
        href = elements.attributes[index].get(_URL_ATTRIBUTES[elements.tags[index]])
        if not href or href[0] == "#":
            continue
        if href not in resolved:
            resolved[href] = resolve(base, href, encoding)
        if url := resolved[href]:
            targets[index] = url
            characters += len(url)
            limits.LINKS.check(len(targets))
            limits.URL_CHARACTERS.check(characters)
    return targets


def _is_pixel(elements: Elements, index: int) -> bool:
    """Return whether a frame is too small to be seen, as those of trackers are."""
    return elements.attributes[index].get("height") in ("0", "1")


def _label(elements: Elements, index: int) -> str:
    """Return the title of an anchor without text, the text of its image, or its label."""
    inside = elements.attributes[index : min(elements.ends[index], index + 20)]
    image_text = next((own["alt"] for own in inside if own.get("alt")), "")
    return tidy(inside[0].get("title") or image_text or inside[0].get("aria-label", ""))


def _around(anchor: str, line: str) -> str:
    if len(anchor) >= len(line):
        return ""
    start = max(line.find(anchor, 0, 100_000), 0)
    stop = start + len(anchor)
    return f"{line[max(start - _CONTEXT, 0) : start]} {line[stop : stop + _CONTEXT]}".strip()
