"""Updates the features of a link with each page that links to it."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from models.page import Page
from models.value.policy import Floats, LinkFeatures, Visit
from models.value.td.groups import BAG_SIZE, COLUMNS, bag, columns, key
from models.value.td.record import PEAKS, PLACE, RECORD, TOTALS, URL, matches
from models.value.td.spelling import spaced, terms
from models.value.td.text import MATCHES, STYLE, TextFeatures
from models.value.td.urls import RELATIONS, describe, folder_of, relation

_URL_KEYS = np.r_[columns("host", "two above"), columns("url word")]
_PLACE_KEYS = np.r_[columns("page", "anchor ending"), columns("anchor word", "heading word")]
ANCHOR_SHARE, LEAD_LENGTH = 0.6, 1_000
"""A best-first search weighs a link's own words so much, and else so much of its page's text."""
PRIOR = PLACE.index("prior")
_REACHES = ("page", "file", "outside page", "outside file")
_ITEMS = frozenset(["li", "tr", "dt", "dd"])
_MAX_CONTEXTS = 32  # they never repeat, so they are the dearest texts to match
_NOTABLE = 0.01  # of a cosine; half precision alone makes smaller differences
_MAX_TOTAL = 2_000  # half precision counts no further


def blank(urls: Sequence[str], text: TextFeatures) -> LinkFeatures:
    """Return the features of URLs without in-links."""
    link_features = np.zeros(len(urls), RECORD)
    if urls:
        keys, forms, names, folders = zip(*map(describe, urls), strict=True)
        link_features["keys"][:, _URL_KEYS] = keys
        link_features["url"] = np.hstack([forms, *text.matches(names, folders)])
    return link_features


def page_terms(page: Page) -> list[str]:
    """Return the first words of a page's title and of its tags."""
    tags = terms(" ".join(tag.text for tag in page.tags)[:200])
    return [word[:30] for word in (*_title_terms(page)[:BAG_SIZE], *tags[:BAG_SIZE])]


def update_features(visit: Visit, text: TextFeatures) -> LinkFeatures:
    """Return the features of the links not yet fetched, with this page as one more in-link."""
    link_features, new = visit.waiting()
    if not len(link_features):
        return link_features
    urls = [link.url for link in compress(visit.links, visit.is_new.tolist())]
    as_bytes(link_features)[new] = as_bytes(blank(urls, text))
    seen = _PageLinks(visit, text, link_features)
    first = link_features["totals"][:, 0] == 0

    def highest(old: NDArray[Any], latest: Floats) -> Floats:
        return np.where(first, latest.T, np.maximum(old, latest).T).T

    link_features["totals"] = np.minimum(link_features["totals"] + seen.table(TOTALS), _MAX_TOTAL)
    link_features["peaks"] = highest(link_features["peaks"], seen.table(PEAKS))
    place, keys = seen.table(PLACE), seen.keys
    better = np.flatnonzero(first | (place[:, PRIOR] > link_features["place"][:, PRIOR] + _NOTABLE))
    link_features["place"][better] = place[better]
    link_features["keys"][better[:, None], _PLACE_KEYS] = keys[better]
    link_features["keys"][first, columns("first page", "first block")] = keys[first, :2]
    link_features["keys"][:, columns("last page", "last block")] = keys[:, :2]
    return link_features


class _PageLinks:
    """Computes the features that one page gives its waiting links, by name."""

    def __init__(self, visit: Visit, text: TextFeatures, link_features: LinkFeatures) -> None:
        self._visit, self._page = visit, visit.page or Page()
        self._waiting = ~visit.is_fetched
        self._links = list(compress(visit.links, self._waiting.tolist()))
        self._score = float(closeness(visit.score))
        self._seen: dict[str, Any] = {}
        self._keys: dict[str, ArrayLike] = {}
        self._read_parent()
        self._read_texts(text)
        self._read_lists(link_features["keys"][:, COLUMNS.index("folder")])
        self._read_places(link_features["url"][:, URL.index("other file")] > 0)
        self._read_filing()
        self._read_dates()
        seen, names = self._seen, link_features["url"][:, URL.index("name meaning")]
        own = np.maximum(seen["anchor meaning"], names)
        seen["parent meaning"] = np.maximum(seen["parent text meaning"], seen["listing meaning"])
        seen["prior"] = ANCHOR_SHARE * own + (1 - ANCHOR_SHARE) * seen["parent meaning"]

    def table(self, names: Sequence[str]) -> Floats:
        rows = np.empty((len(names), len(self._links)), np.float32)
        for row, name in zip(rows, names, strict=True):
            row[:] = self._seen[name]
        return rows.T

    @property
    def keys(self) -> NDArray[np.intp]:
        order = ("page", "block", "section", "path", "relation", "reach", "anchor", "heading")
        return np.column_stack([self._keys[name] for name in order])

    def _read_parent(self) -> None:
        visit, record = self._visit, self._visit.link_features.reshape(1)[0]
        url = dict(zip(URL, record["url"].tolist(), strict=True))
        peaks = dict(zip(PEAKS, record["peaks"].tolist(), strict=True))
        place = dict(zip(PLACE, record["place"].tolist(), strict=True))
        names = [max(peaks[f"anchor {match}"], url[f"name {match}"]) for match in MATCHES]
        self._page_key = key("page", visit.key)
        if place["next page"]:  # the same listing goes on
            names = [peaks[name] for name in matches("listing")]
            self._page_key = int(record["keys"][COLUMNS.index("page")])
        self._names = dict(zip(matches("listing"), names, strict=True))
        linked = sum([len(link.anchor) for link in visit.links])
        self._seen |= {f"parent {name}": peaks[name] for name in matches("anchor")}
        self._seen |= {
            "in-links": 1,
            "parent score": self._score,
            "score a link": self._score / len(visit.links) ** 0.5,
            "trail": max(self._score, 0.6 * peaks["trail"]),
            "near seed": 1 / (1 + visit.depth),
            "near root": max(url["root"], visit.depth == 0, peaks["near root"] / 2),
            "parent front page": url["front page"],
            "parent folders": url["folders"],
            "parent inside": place["same folder"] + place["below"],
            "parent list": peaks["list anchor"],
            "parent prose": min(np.log1p(len(self._page.text) / (linked + 50)) / 3, 2),
            "parent listing": self._page.listing_probability or 0,
            "grandparent score": place["parent score"],
            **dict.fromkeys(["parent sitemap", "in a sitemap"], not self._page.lines),
        }

    def _read_texts(self, text: TextFeatures) -> None:
        links = self._links
        texts, keys, styles = zip(*[text.anchor(link.anchor) for link in links], strict=True)
        self._keys["anchor"] = np.array(keys)
        self._seen.update(zip(STYLE, np.array(styles, np.float32).T, strict=True))
        in_prose = [n for n, link in enumerate(links) if link.context and not link.boilerplate]
        contexts = [""] * len(links)
        for index in in_prose[:_MAX_CONTEXTS]:
            contexts[index] = links[index].context
        batches = {
            "anchor": texts,
            "context": contexts,
            "heading": [link.heading for link in links],
            "parent title": [self._page.title[:200]],
            "parent text": [f"{self._page.title[:200]} {self._page.text[:LEAD_LENGTH]}"],
        }
        for name, rows in zip(batches, text.matches(*batches.values()), strict=True):
            self._seen.update(zip(matches(name), rows.T, strict=True))
        self._seen["best meaning"] = self._seen["anchor meaning"].max()

    def _read_lists(self, folders: NDArray[np.uint16]) -> None:
        """Measure what the other links of the page, and of the same block, have earned."""
        visit, seen = self._visit, self._seen
        blocks, names = _numbered(link.block for link in visit.links)
        tried = ~np.isnan(visit.link_rewards)
        earned = closeness(np.where(tried, visit.link_rewards, 0))
        for name, group in (("page", np.zeros_like(blocks)), ("block", blocks)):
            own = group[self._waiting]
            size, tries = np.bincount(group)[own], np.bincount(group, tried)[own]
            waiting = np.bincount(own)[own]
            seen[f"{name} size"] = np.log(size) / 3
            seen[f"{name} new"] = np.bincount(group, visit.is_new)[own] / size
            seen[f"{name} tried"] = np.log1p(tries) / 2
            seen[f"{name} yield"] = np.bincount(group, earned)[own] / (tries + 1)
            for match in ("words", "meaning"):
                seen[f"{name} {match}"] = np.bincount(own, seen[f"anchor {match}"])[own] / waiting
        seen["block folders"] = np.bincount(np.unique(own << 16 | folders) >> 16)[own] / waiting
        self._keys["page"] = np.full(len(own), self._page_key)
        self._keys["block"] = _keys(f"block {self._page_key}", names)[own]

    def _read_places(self, is_file: NDArray[np.bool_]) -> None:
        visit, links, seen = self._visit, self._links, self._seen
        base = folder_of(visit.url)
        relations = np.array([relation(base, folder_of(link.url)) for link in links])
        paths, path_names = _numbered(link.path for link in links)
        headings, heading_names = _numbered(link.heading or link.date[:4] for link in links)
        boilerplate = np.array([link.boilerplate for link in links])
        seen |= {name: relations == number for number, name in enumerate(RELATIONS)}
        seen |= {
            "boilerplate": boilerplate,
            "in main text": ~boilerplate,
            "from outside": seen["same host"] | seen["other host"],
            "near root": seen["near root"] * ~seen["other host"],
            "position": np.flatnonzero(self._waiting) / len(self._waiting),
            "alone": [len(link.context) < 4 for link in links],
            "listed": np.array(list(map(_is_item, path_names)))[paths],
        }
        title = _title_terms(self._page)
        bags = [bag("heading word", terms(heading)[:3] + title) for heading in heading_names]
        kind = f"relation {self._score > 0.5} {seen['parent front page']}"
        self._keys |= {
            "section": _keys(f"section {visit.key}", heading_names)[headings],
            "path": _keys(f"path {base.split('/')[2]}", path_names)[paths],
            "relation": _keys(kind, RELATIONS)[relations],
            "reach": _keys(f"reach {visit.depth == 0}", _REACHES)[2 * seen["other host"] + is_file],
            "heading": np.array(bags)[headings],
        }

    def _read_filing(self) -> None:
        """Note how the site files its pages: by listings, tags and breadcrumbs."""
        page, seen, urls = self._page, self._seen, [link.url for link in self._links]
        tags, crumbs = ({name.url for name in names} for names in (page.tags, page.breadcrumbs))
        is_listing, is_inside = seen["parent listing"], ~seen["other host"]
        seen["tag"] = np.array([url in tags for url in urls])
        seen["tag score"] = seen["tag"] * self._score
        seen["breadcrumb"] = [url in crumbs for url in urls]
        seen["next page"] = np.array([url == page.next_page for url in urls]) & (is_listing > 0.5)
        holds = is_listing * (seen["in main text"] & is_inside | seen["next page"])
        seen["listing score"] = holds * self._score
        seen |= {name: holds * match for name, match in self._names.items()}

    def _read_dates(self) -> None:
        """Rank a sitemap's or feed's entries by their dates. Each year is a section of it, too."""
        self._seen |= {"dated": 0, "recency": 0}
        if any(dates := [link.date for link in self._links]):
            distinct_dates, ranks = np.unique(dates, return_inverse=True)
            self._seen |= {"dated": list(map(bool, dates)), "recency": ranks / len(distinct_dates)}


def closeness(score: ArrayLike) -> Floats:
    """Return how near the topic pages are. A chance of one in ten is already a good sign."""
    return np.asarray(np.sqrt(score), np.float32)


def as_bytes(link_features: LinkFeatures) -> LinkFeatures:
    """View records as plain bytes, which NumPy copies many times faster than fields."""
    return link_features.view(f"V{RECORD.itemsize}")


def _title_terms(page: Page) -> tuple[str, ...]:
    return terms(spaced(page.title[:200]))


def _numbered(names: Iterable[str]) -> tuple[NDArray[np.intp], list[str]]:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names]), list(numbers)


def _keys(kind: str, names: Iterable[str]) -> NDArray[np.intp]:
    return np.array([key(kind, name) for name in names])


def _is_item(path: str) -> bool:
    return any(step.partition(".")[0] in _ITEMS for step in path.split()[-2:])
