"""Segments every stored page. Any exception, a refusal too, ends the run.

python -m benchmarks.segmenting
"""

from benchmarks.data import DATA, records
from models.page import segment

if __name__ == "__main__":
    for path in sorted([*DATA.glob("objects/*/*.jsonl.xz"), *DATA.glob("webs/*/pages.jsonl.xz")]):
        lines = [len(segment(record["html"], record["url"]).lines) for record in records(path)]
        print(f"{path.relative_to(DATA)}: {len(lines):,} pages, {lines.count(0)} without text")
