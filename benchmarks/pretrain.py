"""Train the weights that `td` ships with.

    python -m benchmarks.pretrain

Each round crawls some fifty practice tasks with the network so far, starting from the shipped one,
and fits a new network to the samples of all rounds. A round takes about five CPU minutes. Its
samples are cached, so delete them after a change to the filter or to the link statistics.
"""

import argparse
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random

from benchmarks.fitting import Recipe, fit
from benchmarks.practice import practise
from benchmarks.practice_tasks import practice_tasks
from benchmarks.webs import CACHE
from models.storage import State, pack, unpack
from models.value import PolicyOptions
from models.value.td.network import SHIPPED_FILE, ValueNetwork

ROUNDS = 3
PRACTICE = CACHE / "practice"

_GIVEN = ("labelled", "labelled", "examples", "topic", "topic")


def practice_crawls(rounds: int = ROUNDS) -> list[State]:
    """Return the crawls of all rounds, each with its `web`, `task`, `hosts` and `samples`."""
    crawls: list[State] = []
    for number in range(1, rounds + 1):
        path = PRACTICE / f"round-{number}.npz"
        if not path.exists():
            network = train(crawls) if crawls else ValueNetwork.shipped()
            PRACTICE.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack({"crawls": _round(number, network)}))
        crawls += unpack(path.read_bytes())["crawls"]
    return crawls


def train(crawls: Sequence[State], skip: Callable[[State], bool] = lambda _: False) -> ValueNetwork:
    """Return a network fitted to all crawls but those to `skip`."""
    return fit([crawl["samples"] for crawl in crawls if not skip(crawl)], Recipe())


def _round(number: int, network: ValueNetwork) -> list[State]:
    random, crawls = Random(number), []
    for task in list(practice_tasks(Random(number))):
        # Varied settings show the network more of the queue than one policy would.
        given = random.choice(_GIVEN)
        options = PolicyOptions(exploration=random.choice([0.06, 0.16]), random_seed=len(crawls))
        samples, found = practise(task, given, options, network)
        print(f"round {number}, {task.web}, {task.name}, given {given}: {found:.2f}", flush=True)
        about = {"web": task.web, "task": task.name, "hosts": sorted(task.hosts), "given": given}
        crawls.append(about | {"samples": samples})
    return crawls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--output", type=Path, default=files("models.value.td") / SHIPPED_FILE)
    args = parser.parse_args()
    network = train(practice_crawls(args.rounds))
    args.output.write_bytes(pack(network.to_state(), compress=True))
    print(f"Wrote {args.output}")


if __name__ == "__main__":
    main()
