"""Derives weighted rules from object lines and other lines.

A pattern becomes a rule if it is significantly more or less frequent in the object lines than in
the others. The weights are those of a logistic regression.
"""

from statistics import NormalDist

import numpy as np
from scipy import sparse
from scipy.special import expit

from models.lsod.examples import TrainingSet
from models.lsod.options import DetectorOptions
from models.lsod.patterns import Matches, PatternSpace, distinct
from models.lsod.reader import TYPES, Indices, Reader, Tokens
from models.lsod.results import RuleInfo
from models.lsod.steps import Steps, batches
from models.lsod.weighted import LEAST_WEIGHT, Floats, WeightedRules, length_scale

_BATCH = 150  # lines to a step
_MAX_PAIRED_WORDS = 1000  # the table of pairs grows with the square
_OBJECT_MASS = 500.0
_OTHER_MASS = 2500.0
_ROUNDS = 60
_RAP_TRUST = 0.5
_SHIFT = 1.2
_MIN = 2
_SMALL = 0.25


def learn(
    lines: TrainingSet, given: int, options: DetectorOptions
) -> Steps[tuple[WeightedRules, list[RuleInfo]]]:
    """The rules, and a list of those that speak for the object.

    The first `given` object lines are the user's; the rest, from RAP, weigh less.
    """
    objects, others = lines
    trust = np.where(np.arange(len(objects)) < given, 1.0, _RAP_TRUST)
    reader, parts = Reader(), []
    for batch in batches([*objects, *others], _BATCH):
        parts.append(reader.read(batch))
        yield
    mass = np.concatenate(
        [trust * _OBJECT_MASS / trust.sum(), np.full(len(others), _OTHER_MASS / len(others))]
    )
    mass *= min(1, len(objects) / 500) ** _SMALL
    paired_words = min(2 * options.vocabulary_size, _MAX_PAIRED_WORDS)
    kept = _rank_words(parts, len(objects), len(reader.symbols), paired_words // 2)
    names = list(reader.symbols)
    vocabulary = [names[symbol] for symbol in kept]
    space = PatternSpace(vocabulary, paired_words)
    renumbered = np.zeros(len(names), np.intp)
    renumbered[kept] = len(TYPES) + np.arange(len(kept))
    yield

    rows = []
    for part in parts:
        symbols = renumbered[part.symbols]
        tokens = part._replace(symbols=np.where(symbols, symbols, part.types))
        rows.append(_table(distinct(space.find(tokens)), length_scale(tokens), space.size))
        if len(rows) % 5 == 0:
            yield
    table = sparse.vstack(rows, format="csr")
    boundary = table.indptr[len(objects)]
    support = np.bincount(table.indices[:boundary], minlength=space.size)
    against = np.bincount(table.indices[boundary:], minlength=space.size)
    codes = _significant(support, len(objects), against, len(others), options.alpha)
    yield
    table = table[:, codes]
    yield
    weights, bias = yield from _regress(table, np.arange(len(mass)) < len(objects), mass)
    bias += float(np.clip(np.log(len(others) / min(len(objects), 500)) - _SHIFT, -2.5, 1))
    yield

    by_rule = table[: len(objects)].tocsc()
    listed = [
        RuleInfo(
            space.name(int(codes[rule])),
            int(support[codes[rule]]),
            objects[by_rule.indices[by_rule.indptr[rule]]],
            False,
        )
        for rule in np.argsort(-weights * np.sqrt(support[codes]), kind="stable").tolist()
        if weights[rule] > LEAST_WEIGHT and support[codes[rule]]
    ]
    return WeightedRules(vocabulary, paired_words, codes, weights, bias), listed


def _rank_words(parts: list[Tokens], object_count: int, size: int, top: int) -> Indices:
    """The `top` words of the object lines, those of the others, then all that are not rare."""
    symbols = np.concatenate([part.symbols for part in parts])
    lines = np.concatenate([part.lines + _BATCH * at for at, part in enumerate(parts)])
    inside = np.bincount(symbols[lines < object_count], minlength=size)
    outside = np.bincount(symbols, minlength=size) - inside
    inside[: len(TYPES)] = outside[: len(TYPES)] = 0
    ranked = np.concatenate(
        [
            np.argsort(-inside, kind="stable")[: min(top, np.count_nonzero(inside))],
            np.argsort(-outside, kind="stable")[: min(top, np.count_nonzero(outside))],
            np.flatnonzero((inside > 1) | (outside > 4)),
        ]
    )
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])]


def _table(matches: Matches, scale: Floats, width: int) -> sparse.csr_array:
    starts = np.searchsorted(matches.lines, np.arange(len(scale) + 1))
    return sparse.csr_array((scale[matches.lines], matches.patterns, starts), (len(scale), width))


def _significant(
    support: Indices, objects: int, against: Indices, others: int, alpha: float
) -> Indices:
    """The codes of the patterns that pass a one-sided test of two proportions, either way."""
    seen = np.flatnonzero(support + against >= (_MIN if objects > 100 else 1))
    support, against = support[seen], against[seen]
    pooled = (support + against) / (objects + others)
    deviation = np.sqrt(pooled * (1 - pooled) * (1 / objects + 1 / others))
    difference = support / objects - against / others
    return seen[(difference < 0) | (difference > NormalDist().inv_cdf(1 - alpha) * deviation)]


def _regress(table: sparse.csr_array, labels: Floats, mass: Floats) -> Steps[tuple[Floats, float]]:
    """Logistic regression with a unit ridge, by resilient propagation (Rprop).

    Library solvers cannot pause between rounds, and this one needs no learning rate.
    """
    transposed = table.T
    values = np.zeros(table.shape[1] + 1)  # the weights, then the bias
    strides, previous = np.full_like(values, 0.1), np.zeros_like(values)
    for done in range(_ROUNDS):
        errors = mass * (expit(table @ values[:-1] + values[-1]) - labels)
        signs = np.sign(np.append(transposed @ errors + values[:-1], errors.sum()))
        turned = signs * previous < 0
        strides[signs * previous > 0] *= 1.2
        strides[turned] *= 0.5
        signs[turned] = 0
        values -= signs * strides
        previous = signs
        if done % 4 == 3:
            yield
    return values[:-1], float(values[-1])
