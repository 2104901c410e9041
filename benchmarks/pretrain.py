"""Train the weights that `td` ships with, from nothing.

    python -m benchmarks.pretrain [--without open] [--output FILE]

Each round crawls some hundred practice tasks with the network so far, at first one that searches
best-first, and fits a new network to the samples of all rounds. Last, the weight of the future is
chosen by further crawls. A round takes about ten CPU minutes. Its samples are cached, so delete the
cache's folder `practice` after a change to the filter or to the link statistics.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.fitting import Recipe, fit
from benchmarks.practice import practise
from benchmarks.practice_tasks import practice_tasks
from benchmarks.replay import crawl, harvest, with_network
from benchmarks.webs import WEBS, Task, cached, in_parallel
from models.storage import State, pack
from models.value import PolicyOptions
from models.value.td.network import SHIPPED_FILE, ValueNetwork

ROUNDS = 3
LOOK_AHEADS = (0.3, 0.6)
_PRACTICE_LOOK_AHEAD = 0.5


def practice_crawls(rounds: int = ROUNDS) -> list[State]:
    """Return the crawls of all rounds, each with its `web`, `found` and `samples`."""
    crawls: list[State] = []
    for number in range(1, rounds + 1):
        crawls += cached(f"practice/round-{number}", partial(_round, number, crawls))["crawls"]
    return crawls


def train(crawls: Sequence[State], without: Sequence[str], look_ahead: float) -> ValueNetwork:
    """Return a network fitted to the crawls of all other webs than these."""
    return fit(
        [own["samples"] for own in crawls if own["web"] not in without], Recipe(), look_ahead
    )


def best_look_ahead(network: ValueNetwork, without: Sequence[str]) -> float:
    """Return the weight of the future with which new practice tasks find most."""
    tasks = [pair for pair in practice_tasks(Random(0)) if pair[0].web not in without][::3]
    found = {}
    for weight in LOOK_AHEADS:
        trial = partial(_found, ValueNetwork(network.layers, weight))
        found[weight] = np.mean(in_parallel(trial, tasks))
        print(f"look-ahead {weight}: found {found[weight]:.3f}", flush=True)
    return max(found, key=found.get)


def _round(number: int, earlier: list[State]) -> State:
    network = ValueNetwork.untrained(np.random.default_rng(0))
    if earlier:
        network = train(earlier, (), _PRACTICE_LOOK_AHEAD)
    crawls = in_parallel(partial(_practise, network), enumerate(practice_tasks(Random(number))))
    means = {web: np.mean([own["found"] for own in crawls if own["web"] == web]) for web in WEBS}
    print(f"round {number}:", *(f"{web} {mean:.2f}" for web, mean in means.items()), flush=True)
    return {"crawls": crawls}


def _practise(network: ValueNetwork, numbered: tuple[int, tuple[Task, str]]) -> State:
    seed, (task, given) = numbered
    samples, found = practise(task, given, seed, network)
    return {"web": task.web, "found": found, "samples": samples}


def _found(network: ValueNetwork, pair: tuple[Task, str]) -> float:
    task, given = pair
    return harvest(task, crawl(task, PolicyOptions(), given, make=with_network(network)))[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--without", nargs="*", default=[], choices=WEBS)
    parser.add_argument("--output", type=Path, default=files("models.value.td") / SHIPPED_FILE)
    args = parser.parse_args()
    network = train(practice_crawls(args.rounds), args.without, _PRACTICE_LOOK_AHEAD)
    network.look_ahead = best_look_ahead(network, args.without)
    args.output.write_bytes(pack(network.to_state(), compress=True))
    print(f"Wrote {args.output}")


if __name__ == "__main__":
    main()
