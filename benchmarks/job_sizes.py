"""The CPU time and memory of every command and Python call, on jobs of several sizes. Needs Linux.

python -m benchmarks.job_sizes commands [PAGES...]
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import generated_web
from benchmarks.costs import Cost, main, measure, run, run_focused

_HOSTS = 200
_MARKS = 20
_EXPORTS = {
    "JSON Lines": ["out.jsonl"],
    "CSV": ["out.csv"],
    "Parquet": ["out.parquet"],
    "chunks": ["out.jsonl", "--rows", "chunks"],
    "sites": ["out.csv", "--rows", "sites"],
    "a folder": ["corpus/"],
}
_CALLS = {
    "judge": "list(focused.judge(job, pages))",
    "export": "list(focused.export(job))",
    "report": "focused.report(job)",
    "rejudge": "focused.rejudge(job, exclude='herons')",
}


def commands(work: Path, *sizes: int) -> None:
    """Print a Markdown table, with a column for each size of job."""
    sizes = sizes or (300, 3_000, 30_000)
    columns = [dict(_costs(work / str(pages), pages)) for pages in sizes]
    print("| CPU seconds (MB) |", *(f"{pages:,} pages |" for pages in sizes))
    for name in columns[0]:
        print(f"| {name} |", *(f"{c[name].cpu:.1f} ({c[name].megabytes:.0f}) |" for c in columns))


def _costs(work: Path, pages: int) -> Iterator[tuple[str, Cost]]:
    work.mkdir()
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, _HOSTS) for n in range(20)))
    yield "`crawl`", _crawl(work, pages)
    yield from _costs_on_job(work, pages)


def _costs_on_job(work: Path, pages: int) -> Iterator[tuple[str, Cost]]:
    job, documents = work / "job", work / "pages.jsonl"
    yield "`crawl`, one page more", _crawl(work, pages + 1)
    for name, (target, *options) in _EXPORTS.items():
        yield f"`export`, {name}", run("export", job, f"{work}/{target}", *options)
    yield "`report`", run("report", job)
    with documents.open("w") as file:
        for number in range(pages):
            print(json.dumps({"html": generated_web.page(number, _HOSTS)}), file=file)
    yield "`judge`, as many pages", run("judge", job, documents)
    copy = shutil.copytree(job, work / "copy")
    yield f"`rejudge`, {_MARKS} marks", run("rejudge", job, _marks(work))
    yield "`crawl`, one page after that", _crawl(work, pages + 2)
    for name, call in _CALLS.items():
        program = f"import sys, focused; job, pages = sys.argv[1:]; {call}"
        yield f"`focused.{name}`", measure([sys.executable, "-c", program, copy, documents])


def _crawl(work: Path, budget: int) -> Cost:
    with generated_web.serving(_HOSTS) as proxy:
        return run_focused(work, proxy, "job", FOCUS_BUDGET=budget, FOCUS_PROCESSES=0)


def _marks(work: Path) -> Path:
    """Mark the first results, and reject those that speak of herons."""
    with (work / "job.jsonl").open() as feed, (work / "marks.csv").open("w") as marks:
        for _, line in zip(range(_MARKS), feed, strict=False):
            item = json.loads(line)
            print(item["url"], item["text"].count("heron") < 2, sep=",", file=marks)
    return work / "marks.csv"


if __name__ == "__main__":
    main(__doc__, commands)
