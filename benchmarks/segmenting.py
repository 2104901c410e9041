"""Times the segmenter against trafilatura: python -m benchmarks.segmenting

The extractors take turns on each page, so that a busy machine slows them alike.
"""

from collections import Counter
from functools import partial
from itertools import islice
from time import process_time

import trafilatura

from benchmarks.data import DATA, records
from models.page import segment
from models.page.markdown import markdown_of

SAMPLES = {"content/dev": 25, "webs/blogs/pages": 150, "webs/manuals/pages": 200}
"""Each file, and the step at which its pages are taken."""

EXTRACTORS = {
    "`segment`": segment,
    "`segment` and Markdown": lambda html, url: markdown_of(segment(html, url)),
    "trafilatura, text": trafilatura.extract,
    "trafilatura, Markdown and metadata": partial(
        trafilatura.extract, output_format="markdown", with_metadata=True, include_links=True
    ),
}


def milliseconds(pages: list[dict[str, str]]) -> list[float]:
    """Return each extractor's mean CPU time for a page."""
    seconds: Counter[str] = Counter()
    for extract in EXTRACTORS.values():
        extract(pages[0]["html"], url=pages[0]["url"])  # loads its models
    for page in pages[1:]:
        for name, extract in EXTRACTORS.items():
            began = process_time()
            extract(page["html"], url=page["url"])
            seconds[name] += process_time() - began
    return [1000 * total / (len(pages) - 1) for total in seconds.values()]


if __name__ == "__main__":
    print(f"| CPU ms a page | {' | '.join(EXTRACTORS)} |\n|{'---|' * (len(EXTRACTORS) + 1)}")
    for source, step in SAMPLES.items():
        sample = list(islice(records(DATA / f"{source}.jsonl.xz"), 0, None, step))
        print(f"| {source} | {' | '.join(f'{ms:.1f}' for ms in milliseconds(sample))} |")
