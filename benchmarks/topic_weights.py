"""Fit the topic filter's weights on recorded crawls of the four stored webs.

    python -m benchmarks.topic_weights [--hold-out]

With --hold-out nothing is written: each task is scored by weights that were fitted without its
topic and, on the blogs, without its sites.
"""

import argparse
import copy
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.topic_cases import Case, record
from models.topic.combiner import sigmoid
from models.topic.query import SIGNALS
from models.topic.sample import CAPACITY, CRAWLED, GIVEN
from models.topic.self_training import (
    MEMBERS,
    WEIGHTS,
    WEIGHTS_FILE,
    complete,
    exclusion,
    fit,
    meaning_levels,
    regime,
)
from models.topic.terms import Floats

INPUTS = {
    "phrase": ["lead", "body", "all words"],
    "meaning": ["meaning", "weakest word", "relative"],
    "filing": ["filing"],
}
EXCLUSION_INPUTS = ["title", "lead", "body", "meaning", "filing"]
SHARES = {"blogs": 1, "wikipedia": 1.5, "manuals": 0.4, "universities": 0.2, "absent": 0.2}
"""How much each group of cases counts."""
TRAINED_SHARE = 0.05
"""The part of the ridge regression's weight that goes to the paper's members once they train.

It is set by hand, and small: trained on pseudo-labels, they lowered the F1 at shares from 0.2 up.
"""
_REFITS = (0, 6, 16, 36, 70, 130, 250, 1_000)
_PENALTY, _STEEPNESS = 2e-4, 4
_LOOSE, _TIGHT = 0.0005, 0.05
"""How strongly the weights of signals, and of votes, are held to the regression's."""


class Given(NamedTuple):
    topic: bool
    examples: bool
    counterexamples: bool


REGIMES = [Given(*map(bool, map(int, given))) for given in ("100", "110", "111", "010", "011")]


class Run(NamedTuple):
    """What the filter made of a case's fetched pages."""

    case: Case
    columns: dict[str, Floats]
    """Each member's log-odds and each signal, by name."""
    scores: Floats

    @property
    def labels(self) -> Floats:
        return self.case.labels[-len(self.scores) :]

    def quality(self, said: Floats) -> float:
        """Return the corpus F1 or, where nothing is on the topic, the share of pages rejected."""
        if self.case.group == "absent":
            return float(1 - said.mean())
        wanted = self.labels.sum() + self.case.missed
        return float(2 * (said * self.labels).sum() / max(said.sum() + wanted, 1))


def run(case: Case, given: Given) -> Run:
    """Judge a case's pages in order, refitting now and then as a crawl does."""
    whole, topics = copy.copy(case.sample), case.topics * given.topic
    whole.topics, whole.signals = whole.topics * given.topic, whole.signals * given.topic
    labelled = whole.rows(*(kind for kind, is_on in zip(GIVEN, given[1:], strict=True) if is_on))
    crawled, random = whole.rows(*CRAWLED), np.random.default_rng(0)
    votes, (scores, levels) = np.zeros((len(crawled), len(MEMBERS))), np.ones((2, len(crawled)))
    for start, end in pairwise(_REFITS):
        if not len(rows := crawled[start:end]):
            break
        sides = (crawled[:start][(scores[:start] >= 0.5) == side] for side in (True, False))
        sample = copy.copy(whole)
        sample.keep(np.concatenate([labelled, *(random.permutation(s)[:CAPACITY] for s in sides)]))
        fitted = fit(sample, topics)[0]
        for name, scorer in fitted.scorers.items():
            votes[start:end, MEMBERS.index(name)] = scorer.log_odds_of(whole, rows)
        complete(votes[start:end], fitted.fallback[whole.topics[rows]])
        allowed = 1 - exclusion(whole.signals[rows])
        scores[start:end] = fitted.combiner(votes[start:end]) * allowed
        levels[start:end] = meaning_levels(sample, max(topics, 1))[whole.topics[rows]]
    columns = dict(zip(SIGNALS, whole.signals[crawled, 0].T, strict=True))
    columns["relative"] = columns["meaning"] / levels
    columns |= {f"{name} vote": vote for name, vote in zip(MEMBERS, votes.T, strict=True)}
    return Run(case, columns, scores)


def runs(cases: Sequence[Case], given: Given) -> list[Run]:
    """Run the cases without exclusions; with examples, just one wording of each task."""
    plain = [case for case in cases if case.excluded is None]
    if given.examples:
        plain = list({(c.task, c.half): c for c in plain[::-1] if c.group != "absent"}.values())
    return [run(case, given) for case in plain]


def regress(inputs: Floats, labels: Floats, weights: Floats) -> Floats:
    """Return the non-negative slopes of a logistic regression, then its intercept."""
    inputs, weights = np.column_stack([inputs, np.ones(len(inputs))]), weights / weights.sum()
    pull = _PENALTY * inputs.var(axis=0)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds = inputs @ slopes
        value = weights @ (np.logaddexp(0, odds) - labels * odds) + pull @ slopes**2
        return value, (weights * (sigmoid(odds) - labels)) @ inputs + 2 * pull * slopes

    bounds = [(0, None)] * (inputs.shape[1] - 1) + [(None, None)]
    return minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x


def _shares(done: Sequence[Run]) -> list[float]:
    sizes = Counter(one.case.group for one in done)
    return [SHARES[one.case.group] / sizes[one.case.group] for one in done]


def _matrix(one: Run, names: Sequence[str]) -> Floats:
    return np.column_stack([one.columns[name] for name in names])


def fit_on(done: Sequence[Run], names: Sequence[str]) -> Floats:
    """Regress the labels on some columns of the runs."""
    sizes = np.array([len(one.scores) for one in done])
    inputs = np.vstack([_matrix(one, names) for one in done])
    labels = np.concatenate([one.labels for one in done])
    return regress(inputs, labels, np.repeat(_shares(done) / sizes, sizes))


def for_best_f1(done: Sequence[Run], names: Sequence[str], pull: float) -> Floats:
    """Move a regression's weights so that 0.5 is the threshold with the best smoothed F1.

    The F1's square root counts, since one crawl that yields nothing is worse than two poor ones.
    """
    start = fit_on(done, names)
    inputs = [np.column_stack([_matrix(one, names), np.ones(len(one.scores))]) for one in done]
    shares = np.array(_shares(done)) / sum(_shares(done))

    def loss(weights: Floats) -> float:
        said = (sigmoid(_STEEPNESS * own @ weights) for own in inputs)
        quality = shares @ np.sqrt([one.quality(own) for one, own in zip(done, said, strict=True)])
        return float(pull * np.square(weights - start)[:-1].sum() - quality)

    bounds = [(0, None)] * len(names) + [(None, None)]
    return minimize(loss, start, method="L-BFGS-B", bounds=bounds).x


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    pairs = zip([*names, "intercept"], values.round(2).tolist(), strict=True)
    return {name: value for name, value in pairs if value or name in ("intercept", "relative")}


def _fit_combiner(step: str, given: Given, done: Sequence[Run]) -> None:
    members = (
        [*INPUTS] * given.topic + ["examples"] * given.examples + ["ridge"] * (step == "final")
    )
    names = [f"{member} vote" for member in members]
    values = for_best_f1(done, names, _TIGHT) if step == "final" else fit_on(done, names)
    if step == "final":
        members.append("trained")
        values = np.r_[
            values[:-2], values[-2] * np.array([1 - TRAINED_SHARE, TRAINED_SHARE]), values[-1]
        ]
    WEIGHTS[step][regime(*given)] = _named(members, values)


def _calibrate(member: str, done: Sequence[Run]) -> None:
    """Rescale a member's vote, in the weights and in the runs, so that it is a probability."""
    slope, intercept = fit_on(done, [f"{member} vote"])
    old = WEIGHTS[member]
    scaled = slope * np.array([old["slope"], old["intercept"]]) + [0, intercept]
    WEIGHTS[member] = _named(["slope"], scaled)
    for one in done:
        one.columns[f"{member} vote"][:] = slope * one.columns[f"{member} vote"] + intercept


def _fit_exclusion(cases: Sequence[Case]) -> None:
    """Tell the excluded pages from the rest of their topic."""
    inputs, labels, weights = [], [], []
    for case in cases:
        if case.excluded is not None:
            rows = case.labels | case.excluded
            wanted, excluded = case.sample.signals[rows].transpose(1, 0, 2)
            own = excluded[:, [SIGNALS.index(name) for name in EXCLUSION_INPUTS]]
            inputs.append(np.column_stack([own, -wanted[:, SIGNALS.index("meaning")]]))
            labels.append(case.excluded[rows])
            weights.append(np.where(labels[-1], 3, 1) / rows.sum())
    values = regress(np.vstack(inputs), np.concatenate(labels), np.concatenate(weights))
    values[-2] *= -1
    WEIGHTS["exclusion"] = {"wanted meaning": 0} | _named(
        [*EXCLUSION_INPUTS, "wanted meaning"], values
    )


def fit_weights(cases: Sequence[Case]) -> None:
    """Fit `WEIGHTS` in place, in the order in which the filter's steps use them."""
    _fit_exclusion(cases)
    done = runs(cases, REGIMES[0])
    signals = [name for names in INPUTS.values() for name in names]
    joint = dict(zip(signals, for_best_f1(done, signals, _LOOSE), strict=False))
    for member, names in INPUTS.items():
        direction = np.array([joint[name] for name in names])
        for one in done:
            one.columns["sum"] = _matrix(one, names) @ direction
        slope, intercept = fit_on(done, ["sum"])
        WEIGHTS[member] = _named(names, np.r_[slope * direction, intercept])
        for one in done:
            weights = [WEIGHTS[member].get(name, 0) for name in names]
            one.columns[f"{member} vote"] = (
                _matrix(one, names) @ weights + WEIGHTS[member]["intercept"]
            )
    _fit_combiner("first", REGIMES[0], done)
    _calibrate("ridge", done := runs(cases, REGIMES[0]))
    _fit_combiner("final", REGIMES[0], done)
    for given in REGIMES[1:]:
        done = runs(cases, given)
        if given == REGIMES[1]:
            _calibrate("examples", done)
        _fit_combiner("first", given, done)
        _fit_combiner("final", given, runs(cases, given))


def folds(cases: Sequence[Case]) -> Iterator[tuple[list[Case], list[Case]]]:
    """Yield training and test cases that share no topic and no blog."""
    tasks = list(dict.fromkeys(case.task for case in cases))
    sides = [
        [
            c
            for c in cases
            if tasks.index(c.task) % 2 == side and (c.group != "blogs" or c.half == side)
        ]
        for side in (0, 1)
    ]
    yield sides[0], sides[1]
    yield sides[1], sides[0]


def qualities(cases: Sequence[Case]) -> Iterator[tuple[str, str, float]]:
    """Yield what was given, the group and the quality of each run."""
    for given in REGIMES:
        for one in runs(cases, given):
            yield regime(*given), one.case.group, one.quality(one.scores >= 0.5)
    for one in (run(case, REGIMES[0]) for case in cases if case.excluded is not None):
        yield "topic with an exclusion", one.case.group, one.quality(one.scores >= 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hold-out", action="store_true")
    holds_out, cases = parser.parse_args().hold_out, list(record())
    if not holds_out:
        fit_weights(cases)
        WEIGHTS_FILE.write_text(json.dumps(WEIGHTS, indent=1) + "\n")
        return
    table = defaultdict(list)
    for training, test in folds(cases):
        fit_weights(training)
        for given, group, quality in qualities(test):
            table[given, group].append(quality)
    for (given, group), values in sorted(table.items()):
        print(f"{given}, {group}: {np.mean(values):.3f} over {len(values)} crawls")


if __name__ == "__main__":
    main()
