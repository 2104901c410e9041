"""Pages with their types, for training and testing the page models.

WCXB's pages have reviewed labels. The others are labelled by rule: a page that a task wants is no
listing, and a blog's listings are told by their URLs.
"""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from benchmarks.data import DATA, records
from models.page.urls import host_of, site_of

_WCXB_TYPES = {"documentation": "article", "service": "other", "collection": "listing"}
_BLOG_LISTING = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|archives?|series|places)(?:/|\.html|$)"
    r"|/page/?\d+(?:/|\.html)?$|^(?:/\w\w)?/(?:index\d*\.html)?$|^/\d{4}(?:/\d\d){0,2}/?$"
)
_PAGES_OF_EACH_KIND = 40


class Labelled(NamedTuple):
    """A page of one of the data sets. Pages of one site are held out together."""

    source: str
    site: str
    url: str
    html: str
    page_type: str


def labelled_pages() -> Iterator[Labelled]:
    """Yield the pages of every source."""
    for case in records(DATA / "content/dev.jsonl.xz"):
        page_type = _WCXB_TYPES.get(case["type"], case["type"])
        yield Labelled("wcxb", site_in(case["url"]), case["url"], case["html"], page_type)
    yield from _blogs()
    yield from _wanted("wikipedia", "article", 4)
    yield from _wanted("manuals", "article", 4)
    yield from _wanted("universities", "other", 2)
    for domain, page_type in {
        "recipe": "article",
        "bibliography": "other",
        "camera": "product",
    }.items():
        for case in records(DATA / f"objects/{domain}/train.jsonl.xz"):
            if case["label"]:
                yield Labelled(domain, case["site"], "", case["html"], page_type)


def site_in(url: str) -> str:
    """Return the site of a URL, or the text itself if it is none."""
    return site_of(host_of(url)) if "://" in url else url


def _relevant(web: str) -> set[str]:
    tasks = json.loads((DATA / f"webs/{web}/tasks.json").read_text())
    return {url for task in tasks for url in task["relevant"]}


def _wanted(web: str, page_type: str, step: int) -> Iterator[Labelled]:
    relevant = _relevant(web)
    pages = (
        page for page in records(DATA / f"webs/{web}/pages.jsonl.xz") if page["url"] in relevant
    )
    for page in islice(pages, 0, None, step):
        yield Labelled(web, host_of(page["url"]), page["url"], page["html"], page_type)


def _blogs() -> Iterator[Labelled]:
    pages, relevant = list(records(DATA / "webs/blogs/pages.jsonl.xz")), _relevant("blogs")
    folders = Counter(
        "/".join(steps[:end]) + "/"
        for steps in (page["url"].rstrip("/").split("/") for page in pages)
        for end in range(3, len(steps))
    )
    kinds = defaultdict(list)
    for page in pages:
        url, site = page["url"], host_of(page["url"])
        is_index = folders[url.removesuffix("index.html").rstrip("/") + "/"] > 4
        is_listing = url not in relevant and (
            is_index or _BLOG_LISTING.search(url.partition(site)[2])
        )
        page_type = "listing" if is_listing else "article"
        kinds[site, page_type, is_index].append(
            Labelled("blogs", site, url, page["html"], page_type)
        )
    for kind in kinds.values():
        yield from random.Random(0).sample(kind, min(len(kind), _PAGES_OF_EACH_KIND))
