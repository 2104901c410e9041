"""Running the real commands, with the system's own account of what they cost."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.support.commands import ROOT, SCRAPY, crawl_words, environment


@dataclass
class Cost:
    began: float
    wall: float
    cpu: float
    megabytes: float
    """The largest process."""
    pages: int = 0
    first: float = 0.0
    last: float = 0.0
    """When the first and the last page came."""
    cpu_while_crawling: float = 0.0
    """Of the crawl's own process, between those pages."""
    longest: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By kind of work, its longest slice by the clock and in CPU time."""
    pauses: list[tuple[int, int]] = field(default_factory=list)
    """Milliseconds, and how often the event loop paused that long."""
    laps: list[tuple[float, float]] = field(default_factory=list)
    """After every `probes.LAP` pages, the CPU seconds and the most megabytes so far."""

    @property
    def ms_a_page(self) -> float:
        return 1000 * self.cpu / self.pages

    @property
    def ms_while_crawling(self) -> float:
        return 1000 * self.cpu_while_crawling / self.pages

    @property
    def pages_a_second(self) -> float:
        return self.pages / (self.last - self.first)


def measure(
    command: list[object], proxy: str = "", cwd: Path = ROOT, core: int | None = None
) -> Cost:
    """Run a program, with its child processes counted in."""
    env = environment(PYTHONPATH=str(ROOT), http_proxy=proxy, https_proxy=proxy)
    began = time.monotonic()
    child = subprocess.Popen([*map(str, command)], cwd=cwd, env=env, stdout=subprocess.DEVNULL)
    if core is not None:
        os.sched_setaffinity(child.pid, {core})
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[:2]} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.monotonic() - began
    return Cost(began, wall, cpu, usage.ru_maxrss / 1024)


def run(*words: object, proxy: str = "", cwd: Path = ROOT, core: int | None = None) -> Cost:
    """Run a Scrapy command. With `proxy` it is a crawl, all of whose requests go there."""
    with tempfile.NamedTemporaryFile() as watch:
        if proxy:
            words += ("-s", 'EXTENSIONS={"benchmarks.probes.Stopwatch": 99}')
            words += ("-s", f"STOPWATCH_FILE={watch.name}", "-s", "LOG_LEVEL=ERROR")
        cost = measure([SCRAPY, *words], proxy, cwd, core)
        return replace(cost, **json.loads(watch.read() or "{}"))


def run_stock(work: Path, proxy: str, *words: str, core: int | None = None) -> Cost:
    words += ("-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0")
    spider, seeds = ROOT / "benchmarks" / "probes.py", f"seeds={work / 'seeds.txt'}"
    return run("runspider", spider, "-a", seeds, *words, proxy=proxy, cwd=work, core=core)


def run_focused(
    work: Path, proxy: str, job: str, core: int | None = None, **options: object
) -> Cost:
    words = crawl_words(seeds=work / "seeds.txt", JOBDIR=work / job, **options)
    return run(*words, "-O", work / f"{job}.jsonl", proxy=proxy, core=core)


def main(description: str, *functions: Callable[..., None]) -> None:
    """Run the benchmark that the command line names, in a temporary folder."""
    benchmarks = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("name", choices=benchmarks)
    parser.add_argument("sizes", type=int, nargs="*", help="numbers in place of its defaults")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.name](Path(folder), *args.sizes)
