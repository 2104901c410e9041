"""From each line's log-odds to whole objects."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.lsod.layout import is_list, series_keys
from models.lsod.weighted import Floats
from models.page import Line

MOST_FOR, MOST_AGAINST = 4.0, -1.0
"""What one line can add to a run. Objects have odd lines and subheadings, so little is taken off."""

_LONGEST_GAP = 5.0
_MINOR_RUN = 0.2  # of the best run's evidence
_NEIGHBOURS = 3
_WHOLE_LIST = 0.5
_OWN = 3.0
_PULL = 1.5


class Run(NamedTuple):
    """Consecutive lines whose gains add up to `evidence`."""

    start: int
    stop: int
    evidence: float


def find_runs(gains: Floats) -> list[Run]:
    """Stretches that begin and end with a gain and have no long gap, in document order."""
    totals = np.concatenate([[0.0], np.cumsum(gains)]).tolist()
    runs: list[Run] = []
    for index in np.flatnonzero(gains > 0).tolist():
        if runs:
            start, stop, evidence = runs[-1]
            if totals[stop] - totals[index] < min(evidence, _LONGEST_GAP):
                if (longer := totals[index + 1] - totals[start]) > evidence:
                    runs[-1] = Run(start, index + 1, longer)
                continue
        runs.append(Run(index, index + 1, totals[index + 1] - totals[index]))
    return runs


def object_lines(lines: Sequence[Line], log_odds: Floats, runs: Sequence[Run]) -> dict[int, int]:
    """The index of each object line, in order, with the number of its object.

    Siblings vote: a list of which half matches is taken whole, and elsewhere a line's nearest
    siblings can carry it in or out.
    """
    best = max(runs, key=lambda run: run.evidence)
    keys = series_keys(lines)
    series = defaultdict(list)
    for index, key in enumerate(keys):
        series[key].append(index)
    votes = np.clip(log_odds, -_OWN, _OWN).tolist()
    taken: dict[int, Run] = {}
    for run in runs:
        if run.evidence < min(_MINOR_RUN * best.evidence, 2 * MOST_FOR):
            continue
        for key in dict.fromkeys(keys[run.start : run.stop]):
            for index in _elected(series[key], votes, run, is_list(key)):
                taken.setdefault(index, run)
    taken = taken or {index: best for index in range(best.start, best.stop) if votes[index] > 0}
    numbers: dict[Run, int] = {}
    return {index: numbers.setdefault(taken[index], len(numbers)) for index in sorted(taken)}


def _elected(siblings: list[int], votes: list[float], run: Run, listed: bool) -> list[int]:
    if listed and sum(votes[index] > 0 for index in siblings) >= _WHOLE_LIST * len(siblings):
        return siblings
    elected = []
    for place in range(bisect_left(siblings, run.start), bisect_left(siblings, run.stop)):
        index = siblings[place]
        near = siblings[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
        others = [votes[other] for other in near if other != index]
        pull = _PULL * sum(others) / (len(others) + 1)
        if votes[index] + max(pull, -2.5) > 0:
            elected.append(index)
    return elected
