"""CPU, memory and throughput, each as a ratio taken in one run. Needs Linux.

python -m benchmarks.speed {cost,cores,scale,latency,judge}

A shared machine's speed drifts by a third within minutes, so what is compared runs side by side.
"""

import argparse
import json
import os
import shutil
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import fmean

from parsel import Selector

from benchmarks import generated_web
from benchmarks.costs import Cost, run, run_focused, run_stock
from benchmarks.data import DATA, records
from benchmarks.support.commands import ROOT
from benchmarks.support.web import Web

INGREDIENTS = ROOT / "examples" / "ingredients.txt"
_LONG_PAUSE = 100  # milliseconds


def cost(work: Path) -> None:
    """Two whole manuals, on one core: the stock spider, ours, and ours with LSOD and RAP."""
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
    objects, core = DATA / "objects/recipe/examples.txt", min(os.sched_getaffinity(0))
    with closing(Web(pages)) as web, ThreadPoolExecutor() as pool:
        crawls = [
            pool.submit(run_stock, work, web.url, "-a", f"domains={','.join(hosts)}", core=core),
            pool.submit(run_focused, work, web.url, "topic", core, **options),
            pool.submit(run_focused, work, web.url, "objects", core, objects=objects, **options),
        ]
        stock, ours, both = (crawl.result().ms_a_page for crawl in crawls)
    print(f"stock: {stock:.1f} ms a page")
    print(f"focused: {ours:.1f} ms, {stock / ours:.2f} times its speed")
    print(f"with LSOD and RAP: {both:.1f} ms, {both / ours:.2f} times the cost")


def cores(work: Path, pages: int = 4_000) -> None:
    """The first pages of all manuals by the clock, alone and with a further process, in turns."""
    manuals = {r["url"]: r["html"] for r in records(DATA / "webs/manuals/pages.jsonl.xz")}
    hosts = sorted({url.split("/")[2] for url in manuals})
    (work / "seeds.txt").write_text("\n".join(f"http://{host}/index.html" for host in hosts))
    options = {"topic": "network protocols", "FOCUS_BUDGET": pages, "FOCUS_PATIENCE": 0}
    options |= {"FOCUS_ALLOWED_DOMAINS": "seeds"}
    with closing(Web(manuals)) as web:
        for turn, count in enumerate([0, 1, 1, 0]):
            spent = run_focused(work, web.url, f"job-{turn}", FOCUS_PROCESSES=count, **options)
            print(
                f"{count} further processes: {spent.pages_a_second:.1f} pages a second, "
                f"{spent.ms_a_page:.1f} ms of CPU a page"
            )


def scale(work: Path, pages: int = 100_000, hosts: int = 10_000) -> None:
    """Every stage on, over a generated web: one crawl, and beside it crawls a tenth its size."""
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(100)))

    def crawl(job: str, budget: int) -> Cost:
        options = {"objects": INGREDIENTS, "FOCUS_BUDGET": budget, "STOPWATCH_PAUSES": True}
        with generated_web.serving(hosts) as proxy:
            return run_focused(work, proxy, job, **options)

    with ThreadPoolExecutor() as pool:
        running, small = pool.submit(crawl, "large", pages), list[Cost]()
        while not running.done():
            small.append(crawl("small", pages // 10))
            shutil.rmtree(work / "small")
        large = running.result()
    resumed = crawl("large", pages + 20)
    with closing(sqlite3.connect(work / "large/job.sqlite")) as database:
        links, asked, found = database.execute(
            "SELECT (SELECT count(*) FROM links), (SELECT count(*) FROM hosts), found FROM totals"
        ).fetchone()
    for each in (*small, large):
        print(f"{each.pages:,} pages: {each.ms_a_page:.2f} ms a page, {each.megabytes:.0f} MB")
    ratio = large.ms_a_page / fmean(each.ms_a_page for each in small)
    print(f"ratio {ratio:.2f}; {links:,} links, {asked:,} hosts asked")
    print(
        f"resuming {(work / 'large/job.sqlite').stat().st_size / 1e9:.1f} GB with {found:,} "
        f"results: {resumed.first - resumed.began:.1f} s to the first page, {resumed.wall:.1f} s "
        f"for all {resumed.pages}"
    )
    for label, (wall, cpu) in large.longest.items():
        print(f"longest slice of {label}: {1000 * wall:.0f} ms, {1000 * cpu:.0f} ms of CPU")
    long_pauses = [(ms, count) for ms, count in large.pauses if ms > _LONG_PAUSE]
    print(f"of {sum(count for _, count in large.pauses):,} timers, these ran late: {long_pauses}")


def latency(work: Path, pages: int = 3_000, hosts: int = 200) -> None:
    """200 ms for each answer, from hosts that are all alike, with 16 requests at a time."""
    (work / "seeds.txt").write_text("\n".join(generated_web.url_of(n, hosts) for n in range(hosts)))
    for obeys in (True, False):
        with generated_web.serving(hosts, latency=0.2) as proxy, ThreadPoolExecutor() as pool:
            words = ["-s", f"CLOSESPIDER_PAGECOUNT={pages}", "-s", f"ROBOTSTXT_OBEY={obeys}"]
            stock = pool.submit(run_stock, work, proxy, *words)
            ours = run_focused(work, proxy, f"job-{obeys}", FOCUS_BUDGET=pages)
            theirs, own = stock.result().pages_a_second, ours.pages_a_second
        print(
            f"stock, {'obeying' if obeys else 'ignoring'} robots.txt: {theirs:.1f} pages a second; "
            f"focused: {own:.1f}, {own / theirs:.0%}, at {ours.ms_a_page:.1f} ms of CPU a page"
        )


def judge(work: Path) -> None:
    """The recipe test pages, four and sixteen times over."""
    domain = DATA / "objects/recipe"

    def write(name: str, pages: list[str]) -> Path:
        with (work / name).open("w") as file:
            file.writelines(f"{json.dumps({'html': html})}\n" for html in pages)
        return work / name

    wanted = (record["html"] for record in records(domain / "train.jsonl.xz") if record["label"])
    examples = write("examples.jsonl", list(wanted))
    run("train", work / "model", "--objects", domain / "examples.txt", "--examples", examples)
    pages = [record["html"] for record in records(domain / "test.jsonl.xz")]
    for times in (4, 16):
        count, before = times * len(pages), _parsel_rate(pages)
        spent = run("judge", work / "model", write("pages.jsonl", pages * times))
        print(
            f"{count:,} pages: {count / spent.cpu:.0f} a CPU second, {count / spent.wall:.0f} a "
            f"second on {spent.cpu / spent.wall:.1f} cores, {spent.megabytes:.0f} MB; parsel gets "
            f"the text of {fmean([before, _parsel_rate(pages)]):.0f} a CPU second"
        )


def _parsel_rate(pages: list[str]) -> float:
    """A measure of the machine."""
    began = time.process_time()
    for html in pages:
        Selector(html).xpath("//text()").getall()
    return len(pages) / (time.process_time() - began)


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (cost, cores, scale, latency, judge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=benchmarks)
    parser.add_argument("sizes", type=int, nargs="*", help="for scale and latency: pages and hosts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.name](Path(folder), *args.sizes)
