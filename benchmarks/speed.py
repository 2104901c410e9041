"""CPU, memory and throughput, each as a ratio taken in one run. Needs Linux.

python -m benchmarks.speed {cost,blogs,cores,start,judge,rejudge}

A shared machine's speed drifts by a third within minutes, so what is compared runs side by side.
"""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import fmean, median

from parsel import Selector

from benchmarks.costs import main, run, run_focused, run_stock
from benchmarks.data import DATA, records
from benchmarks.support.commands import read_json_lines
from benchmarks.support.web import Web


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
    labelled = {kind: work / f"{kind}.jsonl" for kind in ("examples", "counterexamples")}
    labelled["topic"] = task["description"]
    objects = {"objects": DATA / "objects/recipe/examples.txt"}
    seeds = [f"http://{host}/index.html" for host in hosts]
    _against_stock(work, pages, seeds, {"focused": labelled, "with LSOD": labelled | objects})


def blogs(work: Path, count: int = 6) -> None:
    """Some whole blogs, spread evenly over the alphabet, from a topic alone and on one core."""
    pages = {r["url"]: r["html"] for r in records(DATA / "webs/blogs/pages.jsonl.xz")}
    task = json.loads((DATA / "webs/blogs/tasks.json").read_text())[0]
    homes = sorted(url for url in pages if not url.split("/", 3)[3] and url not in task["seeds"])
    seeds = homes[:: len(homes) // count][:count]
    _against_stock(work, pages, seeds, {"focused": {"topic": task["description"]}})


def _against_stock(work: Path, pages: dict, seeds: list[str], variants: dict[str, dict]) -> None:
    (work / "seeds.txt").write_text("\n".join(seeds))
    hosts, core = ",".join(url.split("/")[2] for url in seeds), min(os.sched_getaffinity(0))
    limits = {"FOCUS_BUDGET": 0, "FOCUS_ALLOWED_DOMAINS": hosts}
    with closing(Web(pages)) as web, ThreadPoolExecutor() as pool:
        stock = pool.submit(run_stock, work, web.url, "-a", f"domains={hosts}", core=core)
        crawls = {
            name: pool.submit(run_focused, work, web.url, name, core, **limits, **options)
            for name, options in variants.items()
        }
        for name, crawl in ({"stock": stock} | crawls).items():
            spent = crawl.result()
            print(
                f"{name}: {spent.pages:,} pages, {spent.ms_a_page:.1f} ms each, "
                f"{stock.result().ms_a_page / spent.ms_a_page:.2f} times the stock spider's speed"
            )


def cores(work: Path, pages: int = 2_000) -> None:
    """The first pages of all manuals by the clock, alone and with a parser process, in turns."""
    manuals = {r["url"]: r["html"] for r in records(DATA / "webs/manuals/pages.jsonl.xz")}
    hosts = sorted({url.split("/")[2] for url in manuals})
    (work / "seeds.txt").write_text("\n".join(f"http://{host}/index.html" for host in hosts))
    options = {"topic": "network protocols", "FOCUS_BUDGET": pages, "FOCUS_PATIENCE": 0}
    options |= {"FOCUS_ALLOWED_DOMAINS": "seeds"}
    with closing(Web(manuals)) as web:
        for turn, count in enumerate([0, 1, 1, 0]):
            spent = run_focused(work, web.url, f"job-{turn}", FOCUS_PROCESSES=count, **options)
            print(
                f"{count} parser processes: {spent.pages_a_second:.1f} pages a second, "
                f"{spent.ms_a_page:.1f} ms of CPU a page"
            )


def start(work: Path, runs: int = 5) -> None:
    """The time from the command to its first request, from a topic alone."""
    (work / "seeds.txt").write_text("http://host0.test/")
    waits = []
    for number in range(runs):
        with closing(Web(fallback=lambda url: "<p>Birds")) as web:
            began = run_focused(work, web.url, f"job-{number}", FOCUS_BUDGET=1).began
            waits.append(web.hits[0].time - began)
    print(f"first request: {median(waits):.1f} s ({min(waits):.1f} to {max(waits):.1f})")


def rejudge(work: Path, pages: int = 3_000, marks: int = 20) -> None:
    """Judging a crawl of the blogs again, with marks on an even sample of its results."""
    posts = {r["url"]: r["html"] for r in records(DATA / "webs/blogs/pages.jsonl.xz")}
    task = json.loads((DATA / "webs/blogs/tasks.json").read_text())[0]
    (work / "seeds.txt").write_text("\n".join(task["seeds"]))
    options = {"topic": task["description"], "FOCUS_BUDGET": pages, "FOCUS_PROCESSES": 0}
    with closing(Web(posts)) as web:
        crawl = run_focused(work, web.url, "job", **options)
    urls = [item["url"] for item in read_json_lines((work / "job.jsonl").read_text())]
    rows = (f"{url},{url in task['relevant']}\n" for url in urls[:: len(urls) // marks][:marks])
    (work / "marks.csv").write_text("".join(rows))
    spent = run("rejudge", work / "job", work / "marks.csv")
    print(
        f"{crawl.pages:,} pages: {spent.cpu:.1f} CPU seconds, "
        f"{spent.cpu / crawl.cpu:.2f} of their crawl's {crawl.cpu:.1f}"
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
    main(__doc__, cost, blogs, cores, start, judge, rejudge)
