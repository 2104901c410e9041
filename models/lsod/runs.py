"""From each line's log-odds to whole objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.lsod.layout import is_list, series_keys
from models.lsod.series import whole_series
from models.lsod.weighted import Floats
from models.page import Line

_MOST_FOR = 4.0  # that one line adds to a run
_MOST_AGAINST = -1.0  # objects have odd lines and subheadings
_LONGEST_GAP = 5.0  # in score lost
_MINOR_RUN = 0.3  # of the best run's score
_NEIGHBOURS = 3  # siblings on either side that vote on a line
_VOTE = 3.0
_PULL = 2.0  # the weight of the siblings' mean vote against the line's own
_STRONGEST_VETO = -2.5  # short of a full vote, so that a clear line stands alone
_FEW_LINES = 3


class Run(NamedTuple):
    """Consecutive lines whose gains add up to `score`."""

    start: int
    stop: int
    score: float


def find_runs(gains: Floats) -> list[Run]:
    """Return the runs that begin and end with a gain and have no long gap, in document order."""
    totals = np.append(0.0, np.cumsum(np.clip(gains, _MOST_AGAINST, _MOST_FOR))).tolist()
    runs: list[Run] = []
    for index in np.flatnonzero(gains > 0).tolist():
        if runs:
            start, stop, score = runs[-1]
            if totals[stop] - totals[index] < min(score, _LONGEST_GAP):
                if (longer := totals[index + 1] - totals[start]) > score:
                    runs[-1] = Run(start, index + 1, longer)
                continue
        runs.append(Run(index, index + 1, totals[index + 1] - totals[index]))
    return runs


def object_lines(lines: Sequence[Line], log_odds: Floats, runs: Sequence[Run]) -> dict[int, int]:
    """Return the index of each object line, in order, with the number of its object.

    Siblings vote: a list that matches well is taken whole, and elsewhere a line's nearest
    siblings can change its label.
    """
    best = max(runs, key=lambda run: run.score)
    least = min(_MINOR_RUN * best.score, 2 * _MOST_FOR)
    run_of = {at: run for run in runs if run.score >= least for at in range(run.start, run.stop)}
    keys = series_keys(lines)
    series: dict[str, list[int]] = {keys[index]: [] for index in run_of}
    for index, key in enumerate(keys):
        if key in series:
            series[key].append(index)
    votes = np.clip(log_odds, -_VOTE, _VOTE).tolist()
    taken: dict[int, Run] = {}
    for key, siblings in series.items():
        if is_list(key) and 2 * sum(votes[index] > 0 for index in siblings) >= len(siblings):
            taken |= dict.fromkeys(siblings, next(run_of[at] for at in siblings if at in run_of))
            continue
        for place, index in enumerate(siblings):
            if index in run_of:
                near = siblings[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
                pull = _PULL * sum(votes[other] for other in near if other != index) / len(near)
                if votes[index] + max(pull, _STRONGEST_VETO) > 0:
                    taken[index] = run_of[index]
    if len(taken) < _FEW_LINES:  # then the run's score is spread over doubtful lines
        taken |= {at: best for at in range(best.start, best.stop) if votes[at] > _MOST_AGAINST}
    taken = whole_series(keys, np.clip(log_odds, -_MOST_FOR, _MOST_FOR), taken)
    numbers: dict[Run, int] = {}
    return {index: numbers.setdefault(taken[index], len(numbers)) for index in sorted(taken)}
