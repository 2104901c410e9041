"""Crawl a stored web offline with the product's own filter, policy and frontier.

    python -m benchmarks.replay wikipedia --only birds,war --given topic -o discount=0

Only Scrapy and the network are left out. Time is simulated, so a delay costs no waiting.
"""

import argparse
import ast
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from statistics import mean
from urllib.parse import unquote

from benchmarks.webs import WEBS, Task, stored_web, tasks_of
from crawler import settings
from crawler.frontier.lease import Result
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow
from crawler.workflows.replay import Replay
from models.model import Model
from models.page.urls import url_key
from models.topic import FilterOptions
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy
from models.verdict import Judge

GIVEN = ("labelled", "examples", "topic")
_SECONDS_A_PAGE = 0.015

PolicyFactory = Callable[[PolicyOptions, LinkTextScorer], Policy]


def crawl(
    task: Task,
    options: PolicyOptions,
    given: str = "labelled",
    *,
    delay: float = 0.0,
    patience: float = settings.FOCUS_PATIENCE,
    make: PolicyFactory = make_policy,
) -> Iterator[tuple[LinkRow, Result]]:
    """Crawl a task's web within its budget, and yield each fetch as it ends."""
    is_blind = options.method in ("breadth", "random")  # then judging would only cost time
    model = _train(task, "topic" if is_blind else given, options.random_seed)
    limits = Options.of(FOCUS_BUDGET=task.budget, DOWNLOAD_DELAY=delay, FOCUS_PATIENCE=patience)
    judge, now = Judge(model, use_filter=not is_blind), 0.0
    with closing(Replay(judge, make(options, model.filter), limits, lambda: now)) as replay:
        dispatcher, in_flight = replay.frontier.dispatcher, deque[LinkRow]()
        replay.frontier.add([LinkRow(url_key(u), u, flags=Flag.SEED.value) for u in task.seeds])
        while replay.store.progress().fetched < task.budget:
            while len(in_flight) < limits.frontier.concurrency and (row := dispatcher.lease()):
                in_flight.append(row)
            if in_flight:
                now += _SECONDS_A_PAGE
                row = in_flight.popleft()
                yield row, replay.process(row, task.page(row.url))
            elif (wait := dispatcher.seconds_to_wait()) is not None:
                now += wait + 1e-6
            else:
                return


def harvest(task: Task, fetches: Iterator[tuple[LinkRow, Result]]) -> list[float]:
    """Return the share of the task's wanted pages found after each fetch of the budget."""
    left = task.wanted
    total, shares = len(left), []
    for row, _ in fetches:
        left.discard(unquote(row.url))
        shares.append(1 - len(left) / total)
        if not left:
            break
    return shares + shares[-1:] * (task.budget - len(shares))


def _train(task: Task, given: str, random_seed: int) -> Model:
    web = stored_web(task.web)
    examples, counterexamples = (
        [page for url in urls if given in modes and (page := web.page(url, saved=True))]
        for urls, modes in [(task.examples, GIVEN[:2]), (task.counterexamples, GIVEN[:1])]
    )
    return Model.train(
        topic=task.description,
        examples=examples,
        counterexamples=counterexamples,
        objects=task.objects if given != "topic" else (),
        filter_options=FilterOptions(random_seed=random_seed),
    )


def _option(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("web", choices=WEBS)
    parser.add_argument("--only", help="these tasks, comma-separated")
    parser.add_argument("--given", choices=GIVEN, default="labelled")
    parser.add_argument("--delay", type=float, default=0.0, help="seconds between a host's pages")
    parser.add_argument("--patience", type=float, default=settings.FOCUS_PATIENCE)
    parser.add_argument("-o", type=_option, action="append", default=[], help="policy option=value")
    args = parser.parse_args()
    options, shares = replace(PolicyOptions(), **dict(args.o)), []
    for task in tasks_of(args.web):
        if not args.only or task.name in args.only.split(","):
            fetches = crawl(task, options, args.given, delay=args.delay, patience=args.patience)
            shares.append(harvest(task, fetches)[-1])
            print(f"{task.name}: {shares[-1]:.3f}", flush=True)
    print(f"{args.web}, given {args.given}: found {mean(shares):.3f}")


if __name__ == "__main__":
    main()
