"""Derives weighted rules from object lines and other lines.

A pattern becomes a rule if it is significantly more frequent in the object lines than in the
others; patterns that are less frequent count against a line. Logistic regression sets the weights.
"""

import math
from statistics import NormalDist

import numpy as np
from scipy import sparse
from scipy.special import expit

from models.lsod.examples import TrainingSet
from models.lsod.options import DetectorOptions
from models.lsod.patterns import PatternSpace, distinct
from models.lsod.reader import TYPES, Indices, Reader, Tokens
from models.lsod.results import RuleInfo
from models.lsod.steps import Steps, batches
from models.lsod.weighted import LEAST_WEIGHT, Floats, WeightedRules, length_scale

_BATCH = 150  # lines to a step
_MAX_PAIRED_WORDS = 1000  # the table of pairs grows with the square
_RAP_TRUST = 0.5  # the weight of a line from RAP, where one of the user's has 1
_MANY_LINES = 500  # of the object; fewer weigh less against the ridge
_OTHERS_PER_OBJECT_LINE = 5  # by weight
_FEW_LINES = 100  # up to here, a pattern of one line can be a rule
_AMPLE_OBJECT_LINES = 1500
_AMPLE_OTHER_LINES = 4000
_ROUNDS = 48


def learn(
    lines: TrainingSet, given: int, options: DetectorOptions
) -> Steps[tuple[WeightedRules, list[RuleInfo]]]:
    """Return the weighted rules, and a list of the positive ones, most informative first.

    The first `given` object lines are the user's; the rest come from RAP.
    """
    objects, others = lines.objects, lines.background
    reader, parts = Reader(), []
    for batch in batches(objects + others, _BATCH):
        parts.append(reader.read(batch))
        yield
    names = list(reader.symbols)
    paired_words = min(2 * options.vocabulary_size, _MAX_PAIRED_WORDS)
    kept = _rank_words(parts, len(objects), len(names), paired_words // 2)
    vocabulary = [names[symbol] for symbol in kept.tolist()]
    space = PatternSpace(vocabulary, paired_words)
    renumbered = np.zeros(len(names), np.intp)
    renumbered[kept] = len(TYPES) + np.arange(len(kept))
    table = yield from _tabulate(parts, renumbered, space)

    boundary = table.indptr[len(objects)]
    support = np.bincount(table.indices[:boundary], minlength=space.size)
    against = np.bincount(table.indices[boundary:], minlength=space.size)
    codes = _select(support, len(objects), against, len(others), options.alpha)
    yield
    table, support = table[:, codes], support[codes]
    yield
    labels = (np.arange(table.shape[0]) < len(objects)).astype(np.float64)
    weights, bias = yield from _regress(
        table, labels, _sample_weights(given, len(objects), len(others))
    )
    bias += _bias_correction(len(objects), len(others))

    by_rule = table[: len(objects)].tocsc()
    ranked = np.argsort(-weights * np.sqrt(support) * space.clarity(codes), kind="stable")
    listed = []
    for some in batches(ranked[((weights > LEAST_WEIGHT) & (support > 0))[ranked]].tolist(), 1000):
        yield
        for rule in some:
            example = objects[by_rule.indices[by_rule.indptr[rule]]]
            listed.append(
                RuleInfo(space.name(int(codes[rule])), int(support[rule]), example, False)
            )
    return WeightedRules(vocabulary, paired_words, codes, weights, bias), listed


def _rank_words(parts: list[Tokens], object_count: int, size: int, top: int) -> Indices:
    """Rank the `top` words of the object lines, those of the others, then all but rare ones."""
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


def _tabulate(
    parts: list[Tokens], renumbered: Indices, space: PatternSpace
) -> Steps[sparse.csr_array]:
    """Build the table of lines by patterns. A word renumbered to 0 is replaced by its type."""
    rows = []
    for some in batches(parts, 4):
        yield
        for part in some:
            symbols = renumbered[part.symbols]
            tokens = part._replace(symbols=np.where(symbols, symbols, part.types))
            lines, patterns = distinct(space.find(tokens))
            scale = length_scale(tokens)
            starts = np.searchsorted(lines, np.arange(len(scale) + 1))
            rows.append(
                sparse.csr_array((scale[lines], patterns, starts), (len(scale), space.size))
            )
    yield
    return sparse.vstack(rows, format="csr")


def _select(support: Indices, objects: int, against: Indices, others: int, alpha: float) -> Indices:
    """Select the negative patterns, and the positive ones that pass a two-proportion test."""
    seen = np.flatnonzero(support + against > (objects > _FEW_LINES))
    support, against = support[seen], against[seen]
    pooled = (support + against) / (objects + others)
    deviation = np.sqrt(pooled * (1 - pooled) * (1 / objects + 1 / others))
    difference = support / objects - against / others
    significant = difference > -NormalDist().inv_cdf(alpha) * deviation
    return np.extract(significant | (difference < 0), seen)


def _sample_weights(given: int, objects: int, others: int) -> Floats:
    """Return each line's sample weight. The class balance does not depend on the class sizes."""
    total = _MANY_LINES * min(objects / _MANY_LINES, 1) ** 0.25
    trust = np.where(np.arange(objects) < given, 1.0, _RAP_TRUST)
    background = np.full(others, _OTHERS_PER_OBJECT_LINE / others)
    return np.concatenate([total * trust / trust.sum(), total * background])


def _bias_correction(objects: int, others: int) -> float:
    """Return log-odds to add, because new lines of the smaller class pass for the other class.

    With ample other lines only the object's are in doubt, as other sites word them differently.
    """
    imbalance = min(math.log(others / min(objects, _AMPLE_OBJECT_LINES)) - 1, 1)
    ample = min(others / _AMPLE_OTHER_LINES, 1)
    return ample + (1 - ample) * imbalance


def _regress(table: sparse.csr_array, labels: Floats, mass: Floats) -> Steps[tuple[Floats, float]]:
    """Fit logistic regression with a unit ridge, by resilient propagation (Rprop).

    Unlike `models.logistic.fit_logistic`, it can pause between rounds, and it stops before the
    bias has converged. Converged fits locate slightly fewer lines (`benchmarks.objects`).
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
