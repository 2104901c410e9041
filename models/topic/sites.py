"""What the crawl has seen of each site: its recurring text, and what its listings hold."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self
from urllib.parse import unquote

import numpy as np

from models.page import Page
from models.page.tokens import words
from models.page.urls import host_of, url_key
from models.storage import State
from models.topic.terms import term_of

_TITLE_SEPARATOR = re.compile(r"\s[|·•»–—:-]+\s|\s?[|·•»]\s?")
_NOT_WORDS = re.compile(r"\.\w{3,5}$|[\W_]+")
_MAX_HOSTS, _MAX_TEXTS, _MAX_LISTED = 300, 200, 20_000
_MAX_ENTRIES = 5_000
"""Of one listing, so that it cannot displace all others."""
_MAX_LINES, _END_LINES = 400, 10
_SHORTEST_LINE = 30
"""Shorter lines, such as the heading "Ingredients", recur because of the topic."""
_RECURRING = 0.5
"""The share of a host's pages from which a text counts as part of its template."""
_MENU_SIZE, _MENU_SHARE = 3, 0.8
"""So many tags that stand on this share of a host's tagged pages are a menu of its categories."""
_PAGES, _TAGGED = 1, 3
"""The entries that count a host's pages, and those with tags. No text has an odd hash."""
_FEWEST_ENTRIES, _ENTRY_SHARE = 10, 1 / 3
"""In a table of contents, so many lines start with a link. Others are headings and summaries."""
_EXAMPLES = 1
"""The host under which the examples are counted."""


@dataclass
class Sites:
    """Every table is bounded, and forgets its oldest entries first."""

    counts: dict[int, dict[int, int]] = field(default_factory=dict)
    """By host and text, the number of pages that had the text."""
    listed: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By URL, how well the best listing that holds it matches what is wanted, and excluded."""

    def own_content(self, page: Page) -> Page:
        """Return the page without boilerplate, bare links, and what recurs across its host."""
        counts = self.counts.get(host_key(page), {})
        least = max(2, _RECURRING * counts.get(_PAGES, 0))
        anchors = set() if page.page_type == "listing" else {link.anchor for link in page.links}
        kept = [
            line
            for line in page.main_lines[:_MAX_LINES]
            if not (line.links and line.text in anchors)
        ]
        ends = _end_lines(page)
        recurring = {t for t in _title_parts(page) + ends if counts.get(term_of(t), 0) >= least}
        given = self.counts.get(_EXAMPLES, {})
        shared = max(_MENU_SIZE, _RECURRING * given.get(_PAGES, 0))
        recurring |= {text for text in ends if given.get(term_of(text), 0) >= shared}
        parts = [part for part in _TITLE_SEPARATOR.split(page.title) if part not in recurring]
        own = tuple(line for line in kept if line.text not in recurring)
        least = max(_MENU_SIZE, _MENU_SHARE * counts.get(_TAGGED, 0))
        menu = {tag for tag in page.tags if counts.get(_tag_key(tag.text), 0) >= least}
        tags = tuple(tag for tag in page.tags if len(menu) < _MENU_SIZE or tag not in menu)
        # In the manual of a product, most sections have that product in their name.
        site_name = _site_name(page, parts) if page.breadcrumbs else set()
        crumbs = tuple(c._replace(text=_without(site_name, c.text)) for c in page.breadcrumbs)
        return replace(
            page,
            title=" | ".join(parts),
            lines=own,
            tags=tags,
            breadcrumbs=crumbs,
            links=(),
            code=(),
        )

    def about(self, url: str) -> "Sites":
        """Return a copy of all that `own_content` needs for the page at this URL."""
        hosts = {term_of(host_of(url)), _EXAMPLES}
        return Sites({host: self.counts[host].copy() for host in hosts & self.counts.keys()})

    def observe(self, page: Page) -> None:
        """Count the page's texts for its host."""
        if not (host := host_key(page)):
            return
        counts = self.counts[host] = self.counts.pop(host, {})
        tags = [*(_tag_key(tag.text) for tag in page.tags), *[_TAGGED] * bool(page.tags)]
        texts = _title_parts(page) + _end_lines(page)
        for key in dict.fromkeys([*map(term_of, texts), *tags, _PAGES]):
            counts[key] = counts.pop(key, 0) + 1
        _trim(counts, _MAX_TEXTS)
        _trim(self.counts, _MAX_HOSTS)

    def observe_examples(self, pages: Sequence[Page]) -> None:
        """Count the examples' lines as if of one host, since saved pages have none."""
        counts = Counter(
            term_of(text) for page in pages for text in dict.fromkeys(_end_lines(page))
        )
        self.counts[_EXAMPLES] = dict(counts.most_common(_MAX_TEXTS)) | {_PAGES: len(pages)}

    def add_listing(self, urls: Iterable[str], wanted: float, excluded: float) -> None:
        """Pass the match of a listing's name on to the pages that it holds."""
        for url in islice(urls, _MAX_ENTRIES) if wanted or excluded else ():
            earlier = self.listed.pop(key := url_key(url), (0.0, 0.0))
            self.listed[key] = max(earlier[0], wanted), max(earlier[1], excluded)
        _trim(self.listed, _MAX_LISTED)

    def forget_exclusions(self) -> None:
        self.listed = {key: (wanted, 0.0) for key, (wanted, _) in self.listed.items()}

    def to_state(self) -> State:
        rows = [(host, *pair) for host, counts in self.counts.items() for pair in counts.items()]
        return {
            "counts": np.array(rows, np.uint32),
            "urls": np.array(list(self.listed), np.int64),
            "matches": np.array(list(self.listed.values())),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        matches = map(tuple, state["matches"].tolist())
        sites = cls(listed=dict(zip(state["urls"].tolist(), matches, strict=True)))
        for host, key, count in state["counts"].tolist():
            sites.counts.setdefault(host, {})[key] = count
        return sites


def host_key(page: Page) -> int:
    """Return a hash of the page's host, or 0 if it has no URL."""
    return term_of(host_of(page.url)) if "://" in page.url else 0


def names_of(page: Page) -> list[str]:
    """Return the names under which the site files a page: its tags and breadcrumbs.

    A listing has its path and title in place of tags, which would be those of its entries. A home
    page has no name but the site's.
    """
    names = [category.text for category in page.breadcrumbs]
    if page.page_type != "listing":
        names += [tag.text for tag in page.tags]
    elif not _is_home(page):
        names += [*_segments(page), page.title[:200]]
    return _usable(names)


def folders_of(page: Page) -> list[str]:
    """Return the names of the folders in the URL of a page that is no listing."""
    return [] if page.page_type == "listing" else _usable(_segments(page)[:-1])


def contents_of(page: Page) -> list[str]:
    """Return the entries' URLs if the page is a table of contents, whatever its type."""
    # A home page's title is the site's, and says nothing of the pages that it links to.
    if len(page.links) < _FEWEST_ENTRIES or _is_home(page):
        return []
    lines = page.main_lines
    # Further lines that lead to one page are its sections, and count for nothing.
    first = {line.links[0]: line.text for line in reversed(lines) if line.links}
    others = sum(not line.links for line in lines)
    least = max(_FEWEST_ENTRIES, _ENTRY_SHARE * (len(first) + others))
    entries = [k.url for k in page.links if k.anchor and first.get(k.url, "").startswith(k.anchor)]
    return entries if len(entries) >= least else []


def own_title(page: Page, content: Page) -> str:
    """Return the title of a page's own content, without the words of the site's name.

    It is empty while the title keeps several parts: one may be that name, not yet seen to recur.
    """
    parts = _TITLE_SEPARATOR.split(content.title)
    return _without(_site_name(page, parts), parts[0][:200]) if len(parts) == 1 else ""


def _site_name(page: Page, own_parts: list[str]) -> set[str]:
    """Return the words of those parts of the page's title that are not its own."""
    return set(words(" ".join(part for part in _title_parts(page) if part not in own_parts)))


def _is_home(page: Page) -> bool:
    return _segments(page) in ([], ["index"])


def _segments(page: Page) -> list[str]:
    path = unquote(page.url[:500]).split("/")[3:]
    return [_NOT_WORDS.sub(" ", segment).strip() for segment in path if segment]


def _usable(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name and not name.isdigit()]


def _without(unwanted: set[str], text: str) -> str:
    return " ".join(word for word in text.split() if not unwanted.issuperset(words(word)))


def _title_parts(page: Page) -> list[str]:
    return _TITLE_SEPARATOR.split(page.title[:500])[:_END_LINES]


def _end_lines(page: Page) -> list[str]:
    """Return the first and last lines of the main text, where a template could have put them."""
    lines = [line.text for line in page.main_lines if len(line.text) >= _SHORTEST_LINE]
    del lines[_END_LINES:-_END_LINES]
    return lines


def _tag_key(name: str) -> int:
    return term_of(f"#{name}")


def _trim(table: dict[int, Any], size: int) -> None:
    for key in list(islice(table, max(len(table) - size, 0))):
        del table[key]
