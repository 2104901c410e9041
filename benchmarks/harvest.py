"""Print the harvest tables of docs/benchmarks.md, from the offline replay.

    python -m benchmarks.harvest [--rows unseen,best-first] [--webs open,blogs] [--seeds 3]

A row takes about five CPU minutes a seed. The held-out rows need what `make weights` leaves in the
cache. Finished crawls are cached in the cache's folder `harvest`.
"""

import argparse
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import unquote

import numpy as np

from benchmarks import pretrain
from benchmarks.best_first import BestFirst
from benchmarks.filter.topics import weights_without
from benchmarks.replay import crawl, with_network
from benchmarks.webs import WEBS, Task, cached, in_parallel, tasks_of
from models.storage import State
from models.topic.combiner import stages_from_json
from models.value import PolicyOptions, make_policy
from models.value.options import METHODS
from models.value.td.network import ValueNetwork


@dataclass(frozen=True)
class Row:
    """One way to crawl."""

    label: str
    options: PolicyOptions = field(default_factory=PolicyOptions)
    given: str = "topic"
    is_held_out: bool = False
    """Whether the link network is fitted without the web under test. The filter always is."""
    has_sitemaps: bool = False


ROWS = {
    **{method: Row(f"`{method}`", PolicyOptions(method)) for method in METHODS},
    "best-first": Row("best-first search"),
    "best-first-sitemaps": Row("... with sitemaps", has_sitemaps=True),
    "unseen": Row("`td`, with weights that have not seen the web", is_held_out=True),
    "no-future": Row("... `FOCUS_DISCOUNT=0`", PolicyOptions(discount=0), is_held_out=True),
    "frozen": Row(
        "... `FOCUS_ONLINE_LEARNING=False`", PolicyOptions(online=False), is_held_out=True
    ),
    "sitemaps": Row("... with sitemaps", is_held_out=True, has_sitemaps=True),
    "examples": Row("... with examples", given="labelled", is_held_out=True),
}


def network_without(web: str) -> ValueNetwork:
    """Return a network that was fitted without a web."""
    network = ValueNetwork.shipped()
    train = partial(pretrain.train, without=[web], look_ahead=network.look_ahead)
    network.load_state(
        cached(f"practice/without-{web}", lambda: train(pretrain.practice_crawls()).to_state())
    )
    return network


def figures(name: str, job: tuple[Task, int]) -> State:
    """Return the share of the wanted pages that one crawl fetches."""
    (task, seed), row = job, ROWS[name]

    def measure() -> State:
        make = BestFirst if name.startswith("best-first") else make_policy
        if row.is_held_out:
            make = with_network(network_without(task.web))
        stages = stages_from_json(weights_without(task.web).read_text())
        options = replace(row.options, random_seed=seed)
        fetches = crawl(
            replace(task, has_sitemaps=row.has_sitemaps),
            options,
            row.given,
            make=make,
            stages=stages,
            concurrency=1 if make is BestFirst else 16,
        )
        wanted = task.wanted
        return {"found": len(wanted & {unquote(link.url) for link, _ in fetches}) / len(wanted)}

    return cached(f"harvest/{name}-{task.web}-{task.name}-{seed}", measure)


def _cell(name: str, web: str, seeds: int) -> str:
    """Leave out `computing`, whose budget is larger than all others together."""
    tasks = [task for task in tasks_of(web) if task.wanted and task.name != "computing"]
    if ROWS[name].is_held_out:
        network_without(web)
    jobs = [(task, seed) for seed in range(seeds) for task in tasks]
    found = [own["found"] for own in in_parallel(partial(figures, name), jobs)]
    means = np.reshape(found, (seeds, -1)).mean(axis=1)
    return f"{means.mean():.3f}" + f" ({means.min():.2f}–{means.max():.2f})" * (seeds > 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", default=",".join(ROWS), help=f"some of {', '.join(ROWS)}")
    parser.add_argument("--webs", default=",".join(WEBS))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    webs = args.webs.split(",")
    print(f"| | {' | '.join(webs)} |\n|{'---|' * (len(webs) + 1)}")
    for name in args.rows.split(","):
        cells = [_cell(name, web, args.seeds) for web in webs]
        print(f"| {ROWS[name].label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
