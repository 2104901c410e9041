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
from random import Random
from typing import Literal

import numpy as np

from benchmarks import pretrain
from benchmarks.practice_tasks import blog_halves, on_hosts
from benchmarks.replay import crawl, harvest
from benchmarks.webs import CACHE, WEBS, Task, tasks_of
from models.storage import State
from models.value import LinkTextScorer, Policy, PolicyOptions, make_policy
from models.value.options import METHODS
from models.value.td.network import ValueNetwork


@dataclass(frozen=True)
class Row:
    """One way to crawl."""

    label: str
    options: PolicyOptions = field(default_factory=PolicyOptions)
    given: str = "labelled"
    held_out: Literal["web", "sites"] | None = None
    """What the link network is trained without: the web under test, or the task's sites."""
    in_halves: bool = False
    """Whether each task is crawled twice, on one half of the blogs each time."""
    webs: tuple[str, ...] = WEBS


_BLOGS = ("blogs",)
ROWS = {
    **{method: Row(f"`{method}`", PolicyOptions(method)) for method in METHODS},
    "topic": Row("`td`, given the topic alone", given="topic"),
    "unseen": Row("`td` with weights that have not seen the web", held_out="web"),
    "frozen": Row("... `FOCUS_ONLINE_LEARNING=False`", PolicyOptions(online=False), held_out="web"),
    "no-future": Row(
        "... `FOCUS_DISCOUNT=0`", PolicyOptions(discount=0), held_out="web", webs=_BLOGS
    ),
    "halves": Row("`td` on half of the blogs", in_halves=True, webs=_BLOGS),
    "unseen-sites": Row(
        "... with weights from the other half", held_out="sites", in_halves=True, webs=_BLOGS
    ),
    "unseen-sites-topic": Row(
        "... and the topic alone", given="topic", held_out="sites", in_halves=True, webs=_BLOGS
    ),
}


def curve(name: str, task: Task, seed: int) -> list[float]:
    """Return the share of wanted pages found after each fetch."""
    path, row = CACHE / "harvest" / f"{name}-{task.name}-{seed}.json", ROWS[name]

    def make(options: PolicyOptions, scorer: LinkTextScorer) -> Policy:
        policy = make_policy(options, scorer)
        if row.held_out:
            sites = task.hosts if row.held_out == "sites" else None
            policy.load_weights(_trained_without(task.web, sites).to_state())
        return policy

    if not path.exists():
        options = replace(row.options, random_seed=seed)
        shares = harvest(task, crawl(task, options, row.given, make=make))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(shares))
    return json.loads(path.read_text())


@cache
def _trained_without(web: str, sites: frozenset[str] | None) -> ValueNetwork:
    """Return a network trained without a web, or only without some of its sites."""

    def skip(crawl: State) -> bool:
        return crawl["web"] == web and (sites is None or not sites.isdisjoint(crawl["hosts"]))

    return pretrain.train(pretrain.practice_crawls(), skip)


def _tasks(web: str, in_halves: bool = False) -> list[Task]:
    """Return a web's tasks, but for one whose budget is larger than all others together."""
    tasks = [task for task in tasks_of(web) if task.name != "computing"]
    if not in_halves:
        return tasks
    return [
        on_hosts(replace(task, name=f"{task.name}-{number}"), half, Random(0))
        for number, half in enumerate(blog_halves())
        for task in tasks
    ]


def _seeds(name: str, count: int) -> range:
    """Return the seeds of a row. Breadth-first draws no random numbers, so it needs one."""
    return range(1 if name == "breadth" else count)


def _cell(name: str, web: str, seeds: int) -> str:
    if web not in ROWS[name].webs:
        return ""
    tasks = _tasks(web, ROWS[name].in_halves)
    found = [
        np.mean([curve(name, task, seed)[-1] for task in tasks]) for seed in _seeds(name, seeds)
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
