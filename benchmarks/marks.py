"""What 20 marks gain. Each task is crawled to half its budget, and then to its end in two ways:
as it is, and after `scrapy rejudge` with the true labels of the report's least certain pages.

    python -m benchmarks.marks [WEB ...] [--given topic|examples|labelled] [--only birds,war]

The store, frontier, filter, policy and rejudging are the product's. Scrapy is left out.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from urllib.parse import unquote

from scrapy.settings import Settings
from threadpoolctl import threadpool_limits

from benchmarks.data import f1
from benchmarks.webs import WEBS, Task, stored_web, tasks_of
from crawler.frontier.frontier import Frontier
from crawler.frontier.links import Result
from crawler.frontier.options import FrontierOptions, Politeness
from crawler.frontier.scope import Scope, looks_like_page
from crawler.jobs.stores import record_settings, stored_model
from crawler.options import Options
from crawler.output.report.pages import least_certain
from crawler.politeness.hosts import Hosts
from crawler.runtime.learner import Learner
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Flag, LinkRow, Outcome, Part
from crawler.storage.sqlite import SqliteStore
from crawler.workflows.rejudge import Rejudging
from models.model import Model
from models.page import Page
from models.page.urls import url_key
from models.value import make_policy

OPTIONS = Options(Settings())


class Gains(NamedTuple):
    """Pairs: without the marks, and with them."""

    unmarked: tuple[float, float]
    """F1 on the first half's other pages, judged again."""
    resumed: tuple[float, float]
    """F1 on the pages of the second half."""
    collected: tuple[float, float]
    """The share of the task's wanted pages that are results in the end."""
    overall: tuple[float, float]
    """F1 of the final results against all of the task's wanted pages."""


def begin(task: Task, given: str, store: Store) -> None:
    web = stored_web(task.web)

    def pages(urls: list[str], is_given: bool) -> list[Page]:
        return [page for url in urls if is_given and (page := web.page(url, saved=True))]

    model = Model.train(
        topic=task.description,
        examples=pages(task.examples, given != "topic"),
        counterexamples=pages(task.counterexamples, given == "labelled"),
        filter_options=OPTIONS.filter,
    )
    store.save({"model": model.to_bytes()})
    record_settings(store, OPTIONS, model)


def crawl(task: Task, store: Store, budget: int) -> list[Fetch]:
    """Goes on to the budget, one request at a time, and returns the whole job's pages."""
    model = stored_model(store)
    policy = make_policy(OPTIONS.policy, model.filter)
    limits = FrontierOptions(budget, concurrency=1)
    frontier = Frontier(store, policy, limits, Scope(), Hosts(Politeness(0.0)))
    learner = Learner(store, policy, model, frontier.queue)
    learner.restore()
    frontier.open()
    frontier.add([LinkRow(url_key(url), url, flags=Flag.SEED.value) for url in task.seeds])
    while (row := frontier.dispatcher.lease()) or frontier.dispatcher.interrupted:
        if row:
            frontier.complete(row, visit(stored_web(task.web).page(row.url), row, frontier, model))
            learner.step()
    learner.finish()
    return [fetch for fetch, _ in store.journal() if fetch.outcome == Outcome.PAGE]


def visit(page: Page | None, row: LinkRow, frontier: Frontier, model: Model) -> Result:
    if page is None:
        return Result(Outcome.ERROR, "HTTP 404")
    score = model.filter.judge(page).score
    links = [link for link in page.links if not link.nofollow and looks_like_page(link.url)]
    result = Result(Outcome.PAGE, page=page, score=score, relevant=score >= 0.5, links=links)
    result.parts[Part.PAGE] = page.to_bytes()
    frontier.screen(row, result)
    if result.outcome is Outcome.PAGE:
        model.filter.observe(page, score)
        model.filter.adapt()
    return result


def measure(task: Task, given: str, folder: Path) -> Gains:
    relevant, wanted, half = set(map(unquote, task.relevant)), task.wanted, task.budget // 2
    examples = relevant - wanted

    def score(verdicts: Iterable[tuple[str, bool]]) -> float:
        pairs = [(said, unquote(url) in relevant) for url, said in verdicts]
        said, true = (sum(pair[side] for pair in pairs) for side in (0, 1))
        return f1(sum(map(all, pairs)), said, true)

    with closing(SqliteStore(folder / "plain")) as store:
        begin(task, given, store)
        first = crawl(task, store, half)
    shutil.copytree(folder / "plain", folder / "marked")
    marks = {fetch.url: unquote(fetch.url) in relevant for fetch in least_certain(first, 0.5, ())}
    others = [fetch.url for fetch in first if fetch.url not in marks]
    arms = []
    for name in ("plain", "marked"):
        with closing(SqliteStore(folder / name)) as store:
            if name == "marked":
                Rejudging(store, marks, OPTIONS).apply()
            # Both arms judge these anew, so that what the filter learned by itself is no gain.
            pages = map(stored_web(task.web).page, others)
            again = stored_model(store).filter.predict(pages).tolist()
            fetches = crawl(task, store, task.budget)
        results = {unquote(fetch.url) for fetch in fetches if fetch.found} - examples
        arms.append(
            (
                score(zip(others, again, strict=True)),
                score((fetch.url, fetch.found) for fetch in fetches if fetch.spent > half),
                len(results & wanted) / len(wanted),
                f1(len(results & wanted), len(results), len(wanted)),
            )
        )
    return Gains(*zip(*arms, strict=True))


def print_row(name: str, rows: list[Gains]) -> None:
    means = [map(fmean, zip(*column, strict=True)) for column in zip(*rows, strict=True)]
    print(f"| {name} | {' | '.join(f'{a:.2f} → {b:.2f}' for a, b in means)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="What 20 marks gain on the stored webs.")
    parser.add_argument("webs", nargs="*", default=WEBS)
    parser.add_argument("--given", choices=["topic", "examples", "labelled"], default="topic")
    parser.add_argument("--only", help="these tasks, comma-separated")
    args = parser.parse_args()
    threadpool_limits(1)
    print(f"| given {args.given} | {' | '.join(Gains._fields)} |\n{'|---' * 5}|")
    everything = []
    for web in args.webs:
        rows = []
        for task in tasks_of(web):
            if not args.only or task.name in args.only.split(","):
                with tempfile.TemporaryDirectory() as folder:
                    rows.append(measure(task, args.given, Path(folder)))
                print_row(task.name, rows[-1:])
        print_row(f"**{web}**", rows)
        everything += rows
    print_row("**all**", everything)


if __name__ == "__main__":
    main()
