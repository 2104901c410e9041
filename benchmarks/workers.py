"""Workers that share a job: their speed, a kill, their harvest, and what a page costs Redis.

python -m benchmarks.workers [speed] [kill] [cost] [harvest]
"""

import codecs
import resource
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote

from benchmarks.data import DATA, f1, records
from benchmarks.support.commands import crawl_words, read_json_lines, scrapy, start
from benchmarks.support.pages import site
from benchmarks.support.redis import RedisServer, wait_until
from benchmarks.support.web import Web
from benchmarks.webs import Task, tasks_of

TEAM = 4
SLOTS = 4
LATENCY = 2.5
DELAY = 0.5


class Crawl:
    """One job. The web answers only once every worker has joined, so that all take part."""

    def __init__(self, folder: Path, redis: RedisServer, pages: dict[str, bytes], latency: float):
        self.folder, self.redis = folder, redis
        self._gate = threading.Event()
        self.web = Web(
            fallback=lambda url: pages.get(unquote(url)) if self._gate.wait() else None,
            latency=latency,
        )

    def run(
        self,
        workers: int,
        shared: bool = True,
        kill_when: Callable[[], bool] | None = None,
        **options: object,
    ) -> None:
        self._job = ["job", "-s", f"FOCUS_REDIS_URL={self.redis.url}"]
        if shared:
            options |= {"FOCUS_REDIS_URL": self.redis.url, "FOCUS_JOB": "job"}
        else:
            options["JOBDIR"], self._job = self.folder / "job", [self.folder / "job"]
        words = crawl_words(FOCUS_PROGRESS_INTERVAL=0, **options)
        cpu = children_cpu()
        team = [
            start(*words, "-O", self.folder / f"{number}.feed.jsonl", proxy=self.web)
            for number in range(workers)
        ]
        try:
            if shared:
                wait_until(lambda: self.redis.client.zcard("focus:{job}:workers") == workers, 300)
            self._gate.set()
            if kill_when:
                wait_until(kill_when)
                team[0].kill()
            for worker in team[bool(kill_when) :]:
                _, said = worker.communicate()
                if worker.returncode:
                    sys.exit(said)
        finally:
            for worker in team:
                worker.kill()
                worker.wait()
        self.cpu = children_cpu() - cpu

    def exported(self) -> list[str]:
        return [item["url"] for item in scrapy("export", *self._job, "-").items]

    def feeds(self) -> list[list[str]]:
        paths = self.folder.glob("*.feed.jsonl")
        return [[item["url"] for item in read_json_lines(path.read_text())] for path in paths]


@contextmanager
def crawling(pages: dict[str, bytes], latency: float = 0.0) -> Iterator[Crawl]:
    with tempfile.TemporaryDirectory() as name, RedisServer(name) as redis:
        crawl = Crawl(Path(name), redis, pages, latency)
        with closing(crawl.web):
            yield crawl


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def made_up_web(hosts: int, size: int) -> tuple[list[str], dict[str, bytes]]:
    names = [f"http://host{number}.test" for number in range(hosts)]
    pages = {url: html.encode() for name in names for url, html in site(size, name).items()}
    return names, pages


def speed() -> None:
    print("| web | one worker, pages/s | four workers | ratio |\n|---|---|---|---|")
    for name, hosts, each in [("32 hosts, 1 request each", 32, 1), ("1 host, 16 requests", 1, 16)]:
        one, four = (rate(workers, hosts, each) for workers in (1, TEAM))
        print(f"| {name} | {one:.2f} | {four:.2f} | {four / one:.2f} |", flush=True)


def rate(workers: int, host_count: int, host_concurrency: int) -> float:
    """Over the crawl's second half, when the robots.txt files are in and the queue is full."""
    hosts, pages = made_up_web(host_count, 400)
    half = 10 * SLOTS * workers
    options = {"CONCURRENT_REQUESTS": SLOTS, "CONCURRENT_REQUESTS_PER_DOMAIN": host_concurrency}
    with crawling(pages, LATENCY) as crawl:
        crawl.run(workers, workers > 1, seeds=",".join(hosts), FOCUS_BUDGET=2 * half, **options)
    return half / (crawl.web.hits[-1].time - crawl.web.hits[-half - 1].time)


def kill() -> None:
    hosts, pages = made_up_web(20, 30)
    with crawling(pages, latency=0.3) as crawl:
        web = crawl.web
        crawl.run(
            TEAM,
            kill_when=lambda: len(web.fetched) >= len(pages) // 2,
            seeds=",".join(hosts),
            CONCURRENT_REQUESTS=4,
            DOWNLOAD_DELAY=DELAY,
            FOCUS_FILTER="off",
            FOCUS_PATIENCE=0,
            FOCUS_WORKER_TIMEOUT=10,
        )
        exported = Counter(crawl.exported())
        fed = Counter(url for feed in crawl.feeds() for url in feed)
    print("| pages | fetched again | lost | exported twice | in two feeds | least gap |")
    print("|---|---|---|---|---|---|")
    print(
        f"| {len(pages)} | {len(web.fetched) - len(set(web.fetched))} "
        f"| {len(pages.keys() - exported.keys())} | {exported.total() - len(exported)} "
        f"| {fed.total() - len(fed)} | {min(min(web.gaps(f'{host}/')) for host in hosts):.3f} s |"
    )


@cache
def stored_pages(web: str) -> dict[str, bytes]:
    pages = records(DATA / "webs" / web / "pages.jsonl.xz")
    return {unquote(page["url"]): page["html"].encode() for page in pages}


@contextmanager
def trained(task: Task) -> Iterator[dict[str, object]]:
    """The options of a crawl for this task, whose model has seen its labelled pages."""
    with tempfile.TemporaryDirectory() as name:
        words = ["--topic", task.description]
        for kind in ("examples", "counterexamples"):
            (folder := Path(name, kind)).mkdir()
            for number, url in enumerate(getattr(task, kind)):
                html = stored_pages(task.web)[unquote(url)]
                (folder / f"{number:03}.html").write_bytes(codecs.BOM_UTF8 + html)
            words += [f"--{kind}", str(folder)]
        scrapy("train", Path(name, "model"), *words)
        options = {"topic": None, "model": Path(name, "model"), "seeds": " ".join(task.seeds)}
        yield options | {"FOCUS_BUDGET": task.budget}


def harvest() -> None:
    print("| task | found by one | by four | filter F1, one | four | busiest worker's share |")
    print("|---|---|---|---|---|---|")
    for web in ("universities", "manuals"):
        rows = []
        for task in tasks_of(web):
            with trained(task) as options:
                one, four = (scores(task, workers, options) for workers in (1, TEAM))
            rows.append((one[0], four[0], one[1], four[1], four[2]))
            print(f"| {task.name} | {' | '.join(f'{x:.3f}' for x in rows[-1])} |", flush=True)
        means = map(fmean, zip(*rows, strict=True))
        print(f"| **{web}** | {' | '.join(f'**{x:.3f}**' for x in means)} |", flush=True)


def scores(task: Task, workers: int, options: dict[str, object]) -> tuple[float, float, float]:
    """The share of wanted pages fetched, the filter's F1, and the largest share of the results."""
    with crawling(stored_pages(task.web)) as crawl:
        crawl.run(workers, workers > 1, **options)
        feeds = crawl.feeds()
    assert len(crawl.web.fetched) <= task.budget
    fetched = task.wanted.intersection(map(unquote, crawl.web.fetched))
    kept = {unquote(url) for feed in feeds for url in feed}
    kept -= set(map(unquote, task.examples + task.counterexamples))
    busiest = max(map(len, feeds)) / max(sum(map(len, feeds)), 1)
    return (
        len(fetched) / len(task.wanted),
        f1(len(kept & fetched), len(kept), len(fetched)),
        busiest,
    )


def cost() -> None:
    print(
        "| web | workers | calls | Redis CPU, ms | workers' CPU, ms | kB | new links | B a link |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for web in ("universities", "manuals", "wikipedia"):
        task = max(tasks_of(web), key=lambda task: task.budget)
        with trained(task) as options:
            for workers in (1, TEAM, 2 * TEAM) if web == "manuals" else (1, TEAM):
                with crawling(stored_pages(web)) as crawl:
                    crawl.run(workers, **options)
                    print(f"| {web} | {workers} | {costs(crawl)} |", flush=True)


def costs(crawl: Crawl) -> str:
    """For each page. The model and the checkpoint do not grow with the job, and are left out."""
    client, pages = crawl.redis.client, len(crawl.web.fetched)
    info = client.info("all")
    sizes = {key.decode(): client.memory_usage(key, samples=0) for key in client.scan_iter()}
    del sizes["focus:{job}:entries"]
    links = client.hlen("focus:{job}:links")
    link_bytes = sum(
        size for key, size in sizes.items() if key.endswith(("links", "waiting")) or "parked" in key
    )
    redis_cpu = info["used_cpu_sys"] + info["used_cpu_user"]
    return (
        f"{info['cmdstat_evalsha']['calls'] / pages:.0f} | {1000 * redis_cpu / pages:.1f} | "
        f"{1000 * crawl.cpu / pages:.0f} | {sum(sizes.values()) / pages / 1000:.0f} | "
        f"{links / pages:.0f} | {link_bytes / links:.0f}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, kill, cost, harvest)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
