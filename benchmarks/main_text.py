"""Compares our main text with trafilatura's: python -m benchmarks.main_text

No page here has a gold main text, so there are two indirect measures. Recipe ingredients are
content, and should be kept. Lines on most pages of one manual are its template, and should go.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from time import process_time

import trafilatura

from benchmarks.data import DATA, records
from models.page import segment
from models.page.urls import host_of

PAGES_OF_EACH_MANUAL = 20

EXTRACTORS: dict[str, Callable[[str], str]] = {
    "ours": lambda html: segment(html).text,
    "trafilatura": lambda html: trafilatura.extract(html) or "",
    "all visible text": lambda html: "\n".join(line.text for line in segment(html).lines),
}


def letters(text: str) -> str:
    return re.sub(r"\W+", "", text).lower()


def recipes() -> list[tuple[str, list[str]]]:
    cases = records(DATA / "objects/recipe/test.jsonl.xz")
    return [(case["html"], case["sentences"]) for case in cases if case["sentences"]]


def manuals() -> list[tuple[str, list[str]]]:
    """Return pages, each with its lines that most other pages of the same manual have too."""
    by_host = defaultdict(list)
    for record in records(DATA / "webs/manuals/pages.jsonl.xz"):
        by_host[host_of(record["url"])].append(record["html"])
    cases = []
    for pages in by_host.values():
        if step := len(pages) // PAGES_OF_EACH_MANUAL:
            sample = pages[::step][:PAGES_OF_EACH_MANUAL]
            lines = [{line.text for line in segment(html).lines} for html in sample]
            counts = Counter(text for page in lines for text in page if len(text) >= 20)
            template = {text for text, count in counts.items() if count >= 0.8 * len(sample)}
            cases += zip(sample, (sorted(page & template) for page in lines), strict=True)
    return cases


def kept(extract: Callable[[str], str], cases: list[tuple[str, list[str]]]) -> float:
    found = []
    for html, lines in cases:
        text = letters(extract(html))
        found += [letters(line) in text for line in lines]
    return sum(found) / len(found)


def main() -> None:
    content, templates = recipes(), manuals()
    print(f"{len(content)} recipe pages, {len(templates)} manual pages\n")
    print("| text | ingredient lines kept | template lines dropped | CPU ms a page |")
    print("|---|---|---|---|")
    for name, extract in EXTRACTORS.items():
        began = process_time()
        good, bad = kept(extract, content), kept(extract, templates)
        cost = 1000 * (process_time() - began) / (len(content) + len(templates))
        print(f"| {name} | {good:.2f} | {1 - bad:.2f} | {cost:.0f} |")


if __name__ == "__main__":
    main()
