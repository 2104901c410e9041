"""Print the harvest table of docs/benchmarks.md and draw its plot, from the offline replay.

    python -m benchmarks.harvest [--rows td,yafc] [--seeds 3] [--plot FILE]

Each row takes about five CPU minutes a seed, and the held-out rows need the samples of
`benchmarks.pretrain`. Finished crawls are cached, so a run can be stopped and continued.
"""

import argparse
import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import pretrain
from benchmarks.replay import crawl, harvest
from benchmarks.webs import CACHE, WEBS, Task, tasks_of
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy
from models.value.options import METHODS
from models.value.td.network import ValueNetwork


@dataclass(frozen=True)
class Row:
    """One way to crawl."""

    label: str
    options: PolicyOptions = field(default_factory=PolicyOptions)
    given: str = "labelled"
    is_held_out: bool = False
    """Whether the weights are trained without the web under test."""


ROWS = {
    **{method: Row(f"`{method}`", PolicyOptions(method)) for method in METHODS},
    "topic": Row("`td`, given the topic alone", given="topic"),
    "unseen": Row("`td` with weights that have not seen the web", is_held_out=True),
    "frozen": Row(
        "... `FOCUS_ONLINE_LEARNING=False`", PolicyOptions(online=False), is_held_out=True
    ),
    "no-future": Row("... `FOCUS_DISCOUNT=0`", PolicyOptions(discount=0), is_held_out=True),
}


def curve(name: str, task: Task, seed: int) -> list[float]:
    """Return the share of wanted pages found after each fetch."""
    path, row = CACHE / "harvest" / f"{name}-{task.name}-{seed}.json", ROWS[name]

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Policy:
        policy = make_policy(options, scorer)
        if row.is_held_out:
            policy.load_weights(_trained_without(task.web).to_state())
        return policy

    if not path.exists():
        options = replace(row.options, random_seed=seed)
        shares = harvest(task, crawl(task, options, row.given, make=make))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(shares))
    return json.loads(path.read_text())


@cache
def _trained_without(web: str) -> ValueNetwork:
    return pretrain.train(pretrain.practice_crawls(), lambda crawl: crawl["web"] == web)


def _tasks(web: str) -> list[Task]:
    """Return a web's tasks, but for one whose budget is larger than all others together."""
    return [task for task in tasks_of(web) if task.name != "computing"]


def _seeds(name: str, count: int) -> range:
    """Return the seeds of a row. Breadth-first draws no random numbers, so it needs one."""
    return range(1 if name == "breadth" else count)


def _cell(name: str, web: str, seeds: int) -> str:
    found = [
        np.mean([curve(name, task, seed)[-1] for task in _tasks(web)])
        for seed in _seeds(name, seeds)
    ]
    spread = f" ({min(found):.3f}–{max(found):.3f})" if len(found) > 1 else ""
    return f"{np.mean(found):.3f}{spread}"


def plot(path: Path, seeds: int) -> None:
    """Draw the slides' plot, with each of a web's tasks at the same share of its budget."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, spent = Figure(figsize=(13, 3.6), layout="constrained"), np.linspace(0, 1, 101)
    for axes, web in zip(figure.subplots(1, len(WEBS)), WEBS, strict=True):
        tasks = _tasks(web)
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
