"""CPU, memory and throughput, each as a ratio taken in one run.

python -m benchmarks.speed {cost,scale,latency,judge}
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks import generated_web
from benchmarks.data import DATA, records
from tests.support.commands import ROOT, SCRAPY, crawl_words, environment
from tests.support.web import Web

INGREDIENTS = ROOT / "examples" / "ingredients.txt"


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The largest process."""
    pages: int = 0
    seconds: float = 0.0
    longest: dict | None = None

    @property
    def ms_a_page(self) -> float:
        return 1000 * self.cpu / self.pages


def run(work: Path, *words: object, proxy: str = "", cwd: Path = ROOT) -> Cost:
    watch = work / "stopwatch.json"
    watch.unlink(missing_ok=True)
    env = environment(PYTHONPATH=str(ROOT), http_proxy=proxy, https_proxy=proxy)
    if proxy:
        words += ("-s", 'EXTENSIONS={"benchmarks.probes.Stopwatch": 99}')
        words += ("-s", f"STOPWATCH_FILE={watch}", "-s", "FOCUS_PROGRESS_INTERVAL=120")
    began = time.monotonic()
    child = subprocess.Popen(
        [SCRAPY, *map(str, words)], cwd=cwd, env=env, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"scrapy {words[0]} failed")
    watched = json.loads(watch.read_text()) if watch.exists() else {}
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - began
    return Cost(cpu, wall, usage.ru_maxrss / 1024, **watched)


def run_stock(work: Path, proxy: str, *words: str) -> Cost:
    quiet = ["LOG_LEVEL=WARNING", "TELNETCONSOLE_ENABLED=0", "REMOTE_CONTROL_ENABLED=0"]
    settings = [word for setting in quiet for word in ("-s", setting)]
    spider = ROOT / "benchmarks" / "probes.py"
    seeds = f"seeds={work / 'seeds.txt'}"
    return run(work, "runspider", spider, "-a", seeds, *settings, *words, proxy=proxy, cwd=work)


def run_focused(work: Path, proxy: str, job: str, **options: object) -> Cost:
    words = crawl_words(seeds=work / "seeds.txt", JOBDIR=work / job, **options)
    return run(work, *words, "-O", work / "pages.jsonl", proxy=proxy)


def cost(work: Path) -> None:
    """Two whole manuals: the stock spider, ours, and ours with LSOD and RAP as well."""
    hosts = ("python.test", "postgresql.test")
    tasks = json.loads((DATA / "webs/manuals/tasks.json").read_text())
    task = next(task for task in tasks if task["name"] == "sql-commands")
    given = {url: kind for kind in ("examples", "counterexamples") for url in task[kind]}
    pages = {}
    for record in records(DATA / "webs/manuals/pages.jsonl.xz"):
        if record["url"].split("/")[2] in hosts:
            pages[record["url"]] = record["html"]
        if kind := given.get(record["url"]):
            with (work / f"{kind}.jsonl").open("a") as file:
                print(json.dumps({"html": record["html"]}), file=file)
    (work / "seeds.txt").write_text("\n".join(f"http://{host}/index.html" for host in hosts))
    options = {kind: work / f"{kind}.jsonl" for kind in ("examples", "counterexamples")}
    options |= {"topic": task["description"], "FOCUS_BUDGET": 0, "FOCUS_ALLOWED_DOMAINS": "seeds"}
    with closing(Web(pages)) as web:
        stock = run_stock(work, web.url, "-a", f"domains={','.join(hosts)}")
        ours = run_focused(work, web.url, "topic", **options)
        objects = DATA / "objects/recipe/examples.txt"
        both = run_focused(work, web.url, "objects", objects=objects, **options)
    print(f"stock: {stock.ms_a_page:.1f} ms a page")
    print(
        f"focused: {ours.ms_a_page:.1f} ms, {stock.ms_a_page / ours.ms_a_page:.2f} times its speed"
    )
    growth = both.ms_a_page / ours.ms_a_page
    print(f"with LSOD and RAP: {both.ms_a_page:.1f} ms, {growth:.2f} times the cost")


def scale(work: Path, pages: int = 100_000, hosts: int = 10_000) -> None:
    """Every stage on, over a generated web: a tenth of the pages against all of them."""
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(100)))
    # A machine's speed drifts, so the small crawl runs before the large one and after it.
    runs = [
        ("before", pages // 10),
        ("large", pages),
        ("large", pages + 20),
        ("after", pages // 10),
    ]
    with generated_web.serving(hosts) as proxy:
        before, large, resumed, after = (
            run_focused(work, proxy, job, objects=INGREDIENTS, FOCUS_BUDGET=budget)
            for job, budget in runs
        )
    with closing(sqlite3.connect(work / "large/job.sqlite")) as database:
        links, asked, found = database.execute(
            "SELECT (SELECT count(*) FROM links), (SELECT count(*) FROM hosts), found FROM totals"
        ).fetchone()
    size = (work / "large/job.sqlite").stat().st_size / 1e9
    for crawl in (before, large, after):
        print(f"{crawl.pages:,} pages: {crawl.ms_a_page:.2f} ms a page, {crawl.megabytes:.0f} MB")
    ratio = 2 * large.ms_a_page / (before.ms_a_page + after.ms_a_page)
    print(f"ratio {ratio:.2f}; {links:,} links, {asked:,} hosts asked")
    print(f"resuming {size:.1f} GB, {found:,} results: {resumed.wall:.1f} s, CPU {resumed.cpu:.1f}")
    for label, seconds in large.longest.items():
        print(f"longest slice of {label}: {1000 * seconds:.0f} ms")


def latency(work: Path, pages: int = 2_000, hosts: int = 200) -> None:
    """200 ms for each answer, from hosts that are all alike, with 16 requests at a time."""
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(hosts)))
    with generated_web.serving(hosts, latency=0.2) as proxy:
        stock = run_stock(work, proxy, "-s", f"CLOSESPIDER_PAGECOUNT={pages}")
        ours = run_focused(work, proxy, "job", FOCUS_BUDGET=pages)
    theirs, own = (crawl.pages / crawl.seconds for crawl in (stock, ours))
    print(f"stock {theirs:.1f} pages a second, focused {own:.1f}: {own / theirs:.0%}")


def judge(work: Path) -> None:
    """The recipe test pages, twice and eight times over."""
    domain = DATA / "objects/recipe"

    def write(name: str, split: str, times: int = 1, label: int = 0) -> int:
        lines = [
            json.dumps({"html": r["html"]}) for r in records(domain / split) if r["label"] >= label
        ]
        with (work / name).open("w") as file:
            file.writelines(f"{line}\n" for line in lines * times)
        return len(lines) * times

    write("examples.jsonl", "train.jsonl.xz", label=1)
    inputs = ["--objects", domain / "examples.txt", "--examples", work / "examples.jsonl"]
    run(work, "train", work / "model", *inputs)
    for times in (2, 8):
        count = write("pages.jsonl", "test.jsonl.xz", times)
        spent = run(work, "judge", work / "model", work / "pages.jsonl")
        print(
            f"{count:,} pages: {count / spent.cpu:.0f} a CPU second, {count / spent.wall:.0f} a "
            f"second on {spent.cpu / spent.wall:.1f} cores, {spent.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (cost, scale, latency, judge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=benchmarks)
    parser.add_argument("sizes", type=int, nargs="*", help="for scale and latency: pages and hosts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.name](Path(folder), *args.sizes)
