"""Times the segmenter against trafilatura: python -m benchmarks.segmenting

The extractors take turns on each page, so that a busy machine slows them alike.
"""

from collections.abc import Callable
from itertools import islice
from time import process_time
from typing import Any

import trafilatura

from benchmarks.data import DATA, records
from models.page import segment
from models.page.markdown import markdown_of

SAMPLES = {"content/dev": 25, "webs/blogs/pages": 150, "webs/manuals/pages": 200}
"""Each file, and the step at which its pages are taken."""

EXTRACTORS = (
    "`segment`",
    "`segment` and Markdown",
    "trafilatura, text",
    "trafilatura, Markdown and metadata",
)
IN_FULL = {"output_format": "markdown", "with_metadata": True, "include_links": True}


def timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """Return a call's result and its CPU seconds."""
    began = process_time()
    return function(*args, **kwargs), process_time() - began


def seconds(html: str, url: str) -> tuple[float, ...]:
    """Return the CPU time of each of `EXTRACTORS` for a page.

    The page is segmented once, as a second time would find its class names in the caches.
    """
    page, segmenting = timed(segment, html, url)
    return (
        segmenting,
        segmenting + timed(markdown_of, page)[1],
        timed(trafilatura.extract, html, url=url)[1],
        timed(trafilatura.extract, html, url=url, **IN_FULL)[1],
    )


def milliseconds(pages: list[dict[str, str]]) -> list[float]:
    """Return each extractor's mean CPU time for a page. The first page only loads the models."""
    _, *rows = [seconds(page["html"], page["url"]) for page in pages]
    return [1000 * sum(column) / len(rows) for column in zip(*rows, strict=True)]


if __name__ == "__main__":
    print(f"| CPU ms a page | {' | '.join(EXTRACTORS)} |\n|{'---|' * (len(EXTRACTORS) + 1)}")
    for source, step in SAMPLES.items():
        sample = list(islice(records(DATA / f"{source}.jsonl.xz"), 0, None, step))
        print(f"| {source} | {' | '.join(f'{ms:.1f}' for ms in milliseconds(sample))} |")
