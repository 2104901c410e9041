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

from benchmarks.graph import graph_of, sitemap_of
from benchmarks.sentences import cache_sentences
from benchmarks.webs import WEBS, Task, stored_web, tasks_of
from crawler import settings
from crawler.frontier.result import Result
from crawler.learning.replay import Replay
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow
from models.model import Model
from models.page.urls import host_of, url_key
from models.topic import FilterOptions, TopicFilter
from models.topic.combiner import Stages
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy
from models.value.td.network import ValueNetwork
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
    stages: Stages | None = None,
    concurrency: int = settings.CONCURRENT_REQUESTS,
) -> Iterator[tuple[LinkRow, Result]]:
    """Crawl a task's web within its budget, and yield each fetch as it ends."""
    cache_sentences()
    is_blind = options.method in ("breadth", "random")  # then judging would only cost time
    model = _train(task, "topic" if is_blind else given, stages)
    limits = Options.of(
        FOCUS_BUDGET=task.budget,
        DOWNLOAD_DELAY=delay,
        FOCUS_PATIENCE=patience,
        CONCURRENT_REQUESTS=concurrency,
    )
    judge, now = Judge(model, use_filter=not is_blind), 0.0
    with closing(Replay(judge, make(options, model.filter), limits, lambda: now)) as replay:
        dispatcher, in_flight = replay.frontier.dispatcher, deque[LinkRow]()
        replay.frontier.add([LinkRow(url_key(u), u, flags=Flag.SEED.value) for u in task.seeds])
        asked: set[str] = set()
        while replay.store.progress().fetched < task.budget:
            while len(in_flight) < concurrency and (row := dispatcher.lease()):
                in_flight.append(row)
                if task.has_sitemaps and row.host not in asked:
                    asked.add(row.host)
                    replay.frontier.add(_sitemaps(task, row.host))
            if in_flight:
                now += _SECONDS_A_PAGE
                row = in_flight.popleft()
                is_sitemap = row.flags & Flag.SITEMAP
                page = graph_of(task.web).sitemap(row.url) if is_sitemap else task.page(row.url)
                yield row, replay.process(row, page)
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


def with_network(network: ValueNetwork) -> PolicyFactory:
    """Return a maker of `td` policies that start from these weights."""

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Policy:
        policy = make_policy(options, scorer)
        policy.load_weights(network.to_state())
        return policy

    return make


def _sitemaps(task: Task, host: str) -> list[LinkRow]:
    """Return what the host's robots.txt names."""
    url, is_seed = sitemap_of(host), host in map(host_of, task.seeds)
    flags = Flag.SITEMAP | Flag.URGENT if is_seed else Flag.SITEMAP
    return [LinkRow(url_key(url), url, flags=flags.value)] * graph_of(task.web).has_sitemap(host)


def _train(task: Task, given: str, stages: Stages | None) -> Model:
    web = stored_web(task.web)
    examples, counterexamples = (
        [page for url in urls if given in modes and (page := web.page(url, saved=True))]
        for urls, modes in [(task.examples, GIVEN[:2]), (task.counterexamples, GIVEN[:1])]
    )
    objects = task.objects if given != "topic" else ()
    given_pages = {"examples": examples, "counterexamples": counterexamples, "objects": objects}
    model = Model.train(topic=task.description, filter_options=FilterOptions(), **given_pages)
    if stages:
        model.filter = TopicFilter(stages=stages).fit(examples, counterexamples, task.description)
    return model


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
        if task.wanted and (not args.only or task.name in args.only.split(",")):
            fetches = crawl(task, options, args.given, delay=args.delay, patience=args.patience)
            shares.append(harvest(task, fetches)[-1])
            print(f"{task.name}: {shares[-1]:.3f}", flush=True)
    print(f"{args.web}, given {args.given}: found {mean(shares):.3f}")


if __name__ == "__main__":
    main()
