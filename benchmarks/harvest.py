"""The harvest tables and plot of docs/benchmarks.md, from the offline replay.

    python -m benchmarks.harvest [--rows td,yafc] [--seeds 3] [--plot docs/harvest.svg]

All of it takes about half a CPU hour, and the held-out rows need the samples of
`benchmarks.pretrain`. Finished crawls are cached, so a run can be stopped and continued.
"""

import argparse
import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from benchmarks import pretrain
from benchmarks.replay import crawl, harvest
from benchmarks.webs import CACHE, WEBS, Task, tasks_of
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy
from models.value.options import METHODS
from models.value.td.network import ValueNetwork

_FOLDS = 3


@dataclass(frozen=True)
class Row:
    label: str
    options: PolicyOptions = field(default_factory=PolicyOptions)
    given: str = "labelled"
    delay: float = 0.0
    held_out: str = ""
    """`web` or `task`: what the pre-training may not have seen."""


ROWS = {
    **{method: Row(f"`{method}`", PolicyOptions(method)) for method in METHODS},
    "held-out-task": Row("weights that have not seen the task", held_out="task"),
    "held-out-web": Row("weights that have not seen the web", held_out="web"),
    "no-discount": Row("`FOCUS_DISCOUNT=0`", PolicyOptions(discount=0)),
    "no-pretraining": Row("`FOCUS_PRETRAINED=False`", PolicyOptions(pretrained=False)),
    "no-online": Row("`FOCUS_ONLINE_LEARNING=False`", PolicyOptions(online=False)),
    "no-exploration": Row("`FOCUS_EXPLORATION=0`", PolicyOptions(exploration=0)),
    "examples": Row("given examples, but no counterexamples", given="examples"),
    "topic": Row("given the topic alone", given="topic"),
    "delay": Row("`DOWNLOAD_DELAY=0.1`", delay=0.1),
}


def curve(name: str, task: Task, seed: int) -> list[float]:
    """The share of wanted pages found after each fetch."""
    path, row = CACHE / "harvest" / f"{name}-{task.name}-{seed}.json", ROWS[name]

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Policy:
        policy = make_policy(options, scorer)
        if row.held_out:
            part = task.web if row.held_out == "web" else _fold(task.name)
            policy.load_weights(_trained_without(part).to_state())
        return policy

    if not path.exists():
        options = replace(row.options, random_seed=seed)
        shares = harvest(task, crawl(task, options, row.given, delay=row.delay, make=make))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(shares))
    return json.loads(path.read_text())


def _fold(task: str) -> int:
    given = [task.name for web in WEBS for task in tasks_of(web)]
    return (given.index(task) if task in given else crc32(task.encode())) % _FOLDS


@cache
def _trained_without(part: str | int) -> ValueNetwork:
    crawls = pretrain.practice_crawls()
    return pretrain.train(crawls, lambda crawl: part in (crawl["web"], _fold(crawl["task"])))


def _seeds(name: str, count: int) -> range:
    """Breadth-first draws no random numbers, and the variants of `td` get one seed."""
    return range(count if name in METHODS and name != "breadth" else 1)


def _cell(name: str, web: str, seeds: int) -> str:
    found = [
        np.mean([curve(name, task, seed)[-1] for task in tasks_of(web)])
        for seed in _seeds(name, seeds)
    ]
    spread = f" ({min(found):.3f}–{max(found):.3f})" if len(found) > 1 else ""
    return f"{np.mean(found):.3f}{spread}"


def plot(path: Path, seeds: int) -> None:
    """The slides' plot, summed over a web's tasks as each spends the same share of its budget."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, spent = Figure(figsize=(11, 3.6), layout="constrained"), np.linspace(0, 1, 101)
    for axes, web in zip(figure.subplots(1, len(WEBS)), WEBS, strict=True):
        tasks = tasks_of(web)
        for method in METHODS:
            pages = sum(
                len(task.wanted)
                * np.interp(
                    spent * task.budget, range(task.budget + 1), [0, *curve(method, task, s)]
                )
                for task in tasks
                for s in _seeds(method, seeds)
            ) / len(_seeds(method, seeds))
            axes.plot(spent * sum(task.budget for task in tasks), pages, label=method)
        axes.set(title=f"{web}, {len(tasks)} tasks", xlabel="fetches", xlim=0, ylim=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("relevant pages")
    figure.axes[0].legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "harvest"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", default=",".join(ROWS), help=f"some of {', '.join(ROWS)}")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    print(f"| | {' | '.join(WEBS)} |\n|{'---|' * (len(WEBS) + 1)}")
    for name in args.rows.split(","):
        cells = [_cell(name, web, args.seeds) for web in WEBS]
        print(f"| {ROWS[name].label} | {' | '.join(cells)} |", flush=True)
    if args.plot:
        plot(args.plot, args.seeds)


if __name__ == "__main__":
    main()
