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
from crawler.frontier.frontier import Frontier
from crawler.frontier.links import Result
from crawler.frontier.options import FrontierOptions, Politeness
from crawler.frontier.scope import Scope, looks_like_page
from crawler.politeness.hosts import Hosts
from crawler.runtime.learner import Learner
from crawler.storage.records import Flag, LinkRow, Outcome
from crawler.storage.sqlite import SqliteStore
from models.model import Model
from models.page.urls import url_key
from models.topic import FilterOptions, TopicFilter
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy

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
    """Each fetch, as it ends."""
    is_blind = options.method in ("breadth", "random")  # then judging would only cost time
    model = _train(task, "topic" if is_blind else given, options.random_seed)
    policy, now = make(options, model.filter), 0.0
    limits = FrontierOptions(
        task.budget, concurrency=settings.CONCURRENT_REQUESTS, patience=patience
    )
    hosts = Hosts(Politeness(delay), lambda: now)
    with closing(SqliteStore(clock=lambda: now)) as store:
        frontier = Frontier(store, policy, limits, Scope(), hosts)
        learner = Learner(store, policy, model, frontier.queue)
        frontier.open()
        frontier.add([LinkRow(url_key(url), url, flags=Flag.SEED.value) for url in task.seeds])
        in_flight: deque[LinkRow] = deque()
        while store.progress().fetched < task.budget:
            while len(in_flight) < limits.concurrency and (row := frontier.dispatcher.lease()):
                in_flight.append(row)
            if in_flight:
                now += _SECONDS_A_PAGE
                row = in_flight.popleft()
                result = _fetch(task, row, frontier, None if is_blind else model.filter)
                frontier.complete(row, result)
                learner.step()
                yield row, result
            elif (wait := hosts.next_opening()) is not None:
                now += wait + 1e-6
            elif not frontier.dispatcher.interrupted:
                return


def harvest(task: Task, fetches: Iterator[tuple[LinkRow, Result]]) -> list[float]:
    """After each fetch of the budget, the share of the task's wanted pages found so far."""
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
        filter_options=FilterOptions(random_seed=random_seed),
    )


def _fetch(
    task: Task, row: LinkRow, frontier: Frontier, topic_filter: TopicFilter | None
) -> Result:
    frontier.hosts.answered(row.host)
    page = stored_web(task.web).page(row.url)
    if page is None:
        return Result(Outcome.ERROR, "404")
    score = topic_filter.judge(page).score if topic_filter else 0.0
    links = [link for link in page.links if not link.nofollow and looks_like_page(link.url)]
    result = Result(Outcome.PAGE, page=page, score=score, relevant=score >= 0.5, links=links)
    frontier.screen(row, result)
    if topic_filter and result.outcome is Outcome.PAGE:
        topic_filter.observe(page, score)
        topic_filter.adapt()
    return result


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
