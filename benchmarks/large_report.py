"""The report of a large job: time to build, size, and time to load and to search in Chromium.

    python -m benchmarks.large_report [PAGES]

The job is made up: 500 hosts, 600 words and 40 links a page, and every second page a result with
eight object lines.
"""

import itertools
import random
import shutil
import statistics
import string
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright
from scrapy.settings import Settings

from crawler.items import PageItem, item_to_bytes
from crawler.options import Options
from crawler.output.report import write_report
from crawler.storage.base import LeaseResult, Store, Terms
from crawler.storage.records import Fetch, LinkRow, Outcome, Part, Status
from crawler.storage.sqlite import SqliteStore
from crawler.workflows.jobs import record_settings
from models.model import Model
from models.page import Line, Link, Page


def fill(store: Store, count: int) -> None:
    chance = random.Random(0)
    words = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))
        for _ in range(20_000)
    ]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=zipf, k=length))

    model = Model.train(topic="birds")
    store.save({"model": model.to_bytes()})
    record_settings(store, Options(Settings()), model)
    urls = [f"https://host{n % 500}.test/{text(4).replace(' ', '-')}/{n}" for n in range(count)]
    for number, url in enumerate(urls):
        objects = [text(5) for _ in range(8)]
        lines = tuple(map(Line, [text(280), *objects, text(280)]))
        page = Page(url, text(7), lines, tuple(map(Link, chance.choices(urls, k=40))))
        score, referrer = chance.random(), urls[number // 5] if number else ""
        fetch = Fetch(url, Outcome.PAGE, "", page.title, score, score >= 0.5, referrer=referrer)
        parts = {Part.PAGE: page.to_bytes()}
        if fetch.found:
            item = PageItem.of(page, fetch)
            item["objects"] = [{"text": line, "rule": "NUMBER cup"} for line in objects]
            parts[Part.ITEM] = item_to_bytes(item)
        row = LinkRow(number, url)
        store.add([row])
        store.lease(row, Terms())
        store.end(LeaseResult(row._replace(status=Status.DONE), fetch=fetch, parts=parts))


def browse(path: Path) -> None:
    """The tab's CPU time, which other work on the machine does not lengthen."""
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable")

        def seconds() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

        tab.goto(path.as_uri())
        tab.locator("#rows tr").first.wait_for()
        print(f"load: {seconds():.1f} s of CPU")
        tab.wait_for_timeout(5_000)
        tab.focus("#search")
        times = [seconds()]
        for key in "host42.test/ ab":
            tab.keyboard.type(key)
            times.append(seconds())
        costs = [1000 * (after - before) for before, after in itertools.pairwise(times)]
        print(f"a key of a search: median {statistics.median(costs):.0f} ms, most {max(costs):.0f}")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(SqliteStore(Path(folder))) as store:
        fill(store, count)
        path, start = Path(folder, "report.html"), time.process_time()
        write_report(store, path)
        print(f"build: {time.process_time() - start:.1f} s of CPU")
        print(f"size: {path.stat().st_size / 1e6:.1f} MB")
        browse(path)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
