"""Fits the ensemble's quick members and its combiner on the sample, in three steps.

1. The user's input alone (phrases, meaning, the sites' filing, examples) gives the crawl's pages
   pseudo-labels. No step reads an earlier fit, so errors cannot build on themselves.
2. A ridge regression learns from labels and pseudo-labels what else the topic's pages say.
3. Corrections adjust the members' weights, and the scores of pages like the corrected ones.
"""

import json
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np

from models.storage import State
from models.topic.combiner import Combiner, Scorer, sigmoid
from models.topic.features import PageFeatures
from models.topic.query import SIGNALS
from models.topic.ridge import LinearScorer, logistic, ridge
from models.topic.sample import CORRECTED, CRAWLED, GIVEN, TAUGHT, Kind, Rows, Sample
from models.topic.terms import Floats

WEIGHTS_FILE = files("models.topic").joinpath("weights.json")
WEIGHTS = json.loads(WEIGHTS_FILE.read_text())
"""Each member's calibration and the combiners' weights, fitted by benchmarks/topic_weights.py."""
MEMBERS = ("phrase", "meaning", "filing", "examples", "ridge", "trained", "corrections")
"""The combiner's inputs. `trained` is the vote of the paper's members."""

_MEANING = SIGNALS.index("meaning")
_RIDGE, _TRAINED = MEMBERS.index("ridge"), MEMBERS.index("trained")


class Settings(NamedTuple):
    """The constants of self-training that are chosen, not fitted."""

    example_penalty: float = 0.5
    ridge_penalty: float = 1.0
    """The penalty for a pseudo-label. A user's label gets `example_penalty`."""
    sharpness: float = 2.0
    """What the log-odds of a pseudo-label are multiplied by."""
    teacher_weight: float = 0.6
    """The weight of a teacher's label, where a user's correction has 1."""
    pseudo_label_weight: float = 0.1
    """The weight with which each other page holds its score against corrections."""
    page_variance: float = 12.0
    weight_variance: float = 0.03
    """How far corrections may move the scores of similar pages, and the members' weights."""
    enough_examples: int = 5
    usual_meaning: float = 0.4
    """The nearness in meaning expected of a topic's best pages, until the crawl shows it."""
    least_meaning: float = 0.25


SETTINGS = Settings()


class SignalScorer(NamedTuple):
    """A logistic regression on the signals of what is wanted."""

    weights: Floats
    """A row for each topic."""
    intercept: float

    def log_odds(self, features: PageFeatures) -> float:
        return float(self.weights[features.topic] @ features.signals[0] + self.intercept)

    def log_odds_of(self, sample: Sample, rows: Rows) -> Floats:
        """Return the log-odds of some pages of a sample."""
        parts = self.weights[sample.topics[rows]] * sample.signals[rows, 0]
        return np.asarray(parts.sum(axis=1) + self.intercept)


@dataclass(frozen=True)
class Fit:
    """The fitted scorers by name, and the combiner of `MEMBERS`."""

    signal_scorers: dict[str, SignalScorer]
    linear_scorers: dict[str, LinearScorer]
    combiner: Combiner
    fallback: Floats
    """For each topic, the weights of the other votes, then the intercept, that stand in for the
    ridge regression as far as it has seen too few of the topic's pages."""

    @property
    def scorers(self) -> dict[str, Scorer]:
        return {**self.signal_scorers, **self.linear_scorers}

    def to_state(self) -> State:
        linear = {name: scorer.to_state() for name, scorer in self.linear_scorers.items()}
        combiners = {"combiner": self.combiner, "fallback": self.fallback}
        return {"signal": self.signal_scorers, "linear": linear} | combiners

    @classmethod
    def from_state(cls, state: State) -> Self:
        signal = {name: SignalScorer(*value) for name, value in state["signal"].items()}
        linear = {name: LinearScorer.from_state(value) for name, value in state["linear"].items()}
        return cls(signal, linear, Combiner(*state["combiner"]), state["fallback"])


def complete(votes: Floats, fallback: Floats) -> None:
    """Add the fallback to the ridge vote, which `trained` then copies. Take one page or many."""
    votes[..., _RIDGE] += (votes * fallback[..., :-1]).sum(axis=-1) + fallback[..., -1]
    votes[..., _TRAINED] = votes[..., _RIDGE]


def fit(sample: Sample, topics: int) -> tuple[Fit, Floats]:
    """Return the fit for a brief with so many topics, and the sample's held-out probabilities."""
    votes = np.zeros((len(sample.keys), len(MEMBERS)))
    by_signals = _signal_scorers(sample, topics) if topics else {}
    for name, scorer in by_signals.items():
        votes[:, MEMBERS.index(name)] = scorer.log_odds_of(sample, np.arange(len(votes)))
    linear, slots, is_right = {}, max(topics, 1), (sample.kinds % 2 == 0).astype(float)
    if len(sample.rows(Kind.EXAMPLE)):
        linear["examples"], votes[:, MEMBERS.index("examples")] = _from_examples(sample, slots)

    allowed, crawled = 1 - exclusion(sample.signals), sample.rows(*CRAWLED)
    targets = is_right.copy()
    first = _combiner("first", sample, topics)
    targets[crawled] = (sigmoid(SETTINGS.sharpness * first.log_odds(votes)) * allowed)[crawled]
    linear["ridge"], votes[:, _RIDGE], trust = _from_pseudo_labels(sample, targets, slots)
    fallback = np.outer(1 - trust, [*first.weights, first.intercept])
    complete(votes, fallback[sample.topics])

    combiner = _combiner("final", sample, topics)
    held_out = combiner(votes) * allowed
    # Without examples, nothing else lets a counterexample count against its like.
    kinds = (*CORRECTED, *TAUGHT, *(() if "examples" in linear else GIVEN))
    if len(sample.rows(*kinds)):
        linear["corrections"], combiner = _from_corrections(sample, kinds, votes, combiner, slots)
    return Fit(by_signals, linear, combiner, fallback), held_out


def exclusion(signals: Floats) -> Floats:
    """Return the probability that a page is about something excluded, for one page or many."""
    weights = WEIGHTS["exclusion"]
    wanted, excluded = signals[..., 0, :], signals[..., 1, :]
    log_odds = excluded @ _row(weights) + weights["wanted meaning"] * wanted[..., _MEANING]
    return np.asarray(sigmoid(log_odds + weights["intercept"]) * excluded.any(axis=-1))


def regime(has_topic: bool, has_examples: bool, has_counterexamples: bool) -> str:
    """Return the name of the combiner for what a user has given."""
    given = {"topic": has_topic, "examples": has_examples}
    given["counterexamples"] = has_examples and has_counterexamples
    return " and ".join(name for name, is_given in given.items() if is_given)


def meaning_levels(sample: Sample, topics: int) -> Floats:
    """Return, for each topic, how near in meaning its best pages come."""
    rows, levels = sample.rows(*CRAWLED), []
    for topic in range(topics):
        own = sample.signals[rows[sample.topics[rows] == topic], 0, _MEANING]
        best = np.sort(own)[-max(3, len(own) // 10) :].mean() if len(own) else 0
        levels.append((len(own) * best + 20 * SETTINGS.usual_meaning) / (len(own) + 20))
    return np.maximum(levels, SETTINGS.least_meaning)


def _combiner(step: str, sample: Sample, topics: int) -> Combiner:
    """Return the fitted combiner. With very few examples, it lies nearer to the topic's."""
    examples, others = (len(sample.rows(kind)) / SETTINGS.enough_examples for kind in GIVEN)
    share = min(examples, 1) if topics else 1
    names = regime(topics > 0, examples > 0, others >= 1) or "topic", "topic"
    rows = [[WEIGHTS[step][name].get(m, 0) for m in (*MEMBERS, "intercept")] for name in names]
    *weights, intercept = np.array([share, 1 - share]) @ rows
    return Combiner(np.array(weights), float(intercept))


def _row(weights: dict[str, float]) -> Floats:
    return np.array([weights.get(signal, 0.0) for signal in SIGNALS])


def _signal_scorers(sample: Sample, topics: int) -> dict[str, SignalScorer]:
    scorers = {
        name: SignalScorer(np.tile(_row(WEIGHTS[name]), (topics, 1)), WEIGHTS[name]["intercept"])
        for name in ("phrase", "meaning", "filing")
    }
    # Pages come nearer to "dinosaurs" than to "writers", so nearness also counts against the best.
    relative = WEIGHTS["meaning"]["relative"] / meaning_levels(sample, topics)
    scorers["meaning"].weights[:, _MEANING] += relative
    return scorers


def _from_examples(sample: Sample, topics: int) -> tuple[LinearScorer, Floats]:
    """Return the scorer of likeness to the examples, and the sample's held-out log-odds."""
    rows, examples = sample.rows(*GIVEN), sample.rows(Kind.EXAMPLE)
    targets = (sample.kinds[rows] == Kind.EXAMPLE).astype(float)
    penalties = np.full(len(rows), SETTINGS.example_penalty)
    coefficients, held_out = ridge(sample, rows, targets, penalties)
    # Left out, a lone example scores like any page, so its level is a guess.
    level = max(float(np.median(held_out[examples])), 0.3 / np.sqrt(len(examples)))
    scaling = _scaling(np.full(topics, level), np.ones(topics), WEIGHTS["examples"])
    scorer = LinearScorer(*sample.primal(coefficients), scaling)
    return scorer, scorer.calibrate(held_out, sample.topics)


def _from_pseudo_labels(
    sample: Sample, targets: Floats, topics: int
) -> tuple[LinearScorer, Floats, Floats]:
    """Return the scorer that learns from all pages, held-out log-odds, and trust by topic."""
    penalties = np.full(len(targets), SETTINGS.example_penalty)
    penalties[sample.rows(*TAUGHT)] /= SETTINGS.teacher_weight
    penalties[sample.rows(*CRAWLED)] = SETTINGS.ridge_penalty
    coefficients, held_out = ridge(sample, np.arange(len(targets)), targets, penalties)
    # Each topic has its own level, and the scorer abstains on one of which it has seen no pages.
    count = np.bincount(sample.topics, targets**2, topics)
    levels = (np.bincount(sample.topics, targets**2 * held_out, topics) + 0.15) / (count + 0.5)
    trust = count / (count + 2)
    scaling = _scaling(levels.clip(0.1), trust, WEIGHTS["ridge"])
    scorer = LinearScorer(*sample.primal(coefficients), scaling)
    return scorer, scorer.calibrate(held_out, sample.topics), trust


def _scaling(levels: Floats, trust: Floats, weights: dict[str, float]) -> Floats:
    """Return a `LinearScorer.scaling` that measures a score against a typical wanted page's."""
    slope, intercept = weights["slope"], weights["intercept"]
    bounds = [np.full(len(levels), intercept + slope * share) for share in (0, -0.2, 1.3)]
    return np.asarray(trust[:, None] * np.column_stack([slope / levels, *bounds]))


def _from_corrections(
    sample: Sample, kinds: tuple[Kind, ...], votes: Floats, combiner: Combiner, topics: int
) -> tuple[LinearScorer, Combiner]:
    """Return what to add to each page's log-odds, and the combiner with adjusted weights."""
    targets, weights = combiner(votes), np.full(len(votes), SETTINGS.pseudo_label_weight)
    offsets, rows = votes @ combiner.weights + combiner.intercept, sample.rows(*kinds)
    targets[rows], weights[rows] = sample.kinds[rows] % 2 == 0, 1
    weights[sample.rows(*TAUGHT)] = SETTINGS.teacher_weight
    inputs = np.column_stack([votes, np.ones(len(votes))])
    kernel = SETTINGS.page_variance * sample.similarity
    kernel = kernel + SETTINGS.weight_variance * inputs @ inputs.T
    coefficients = logistic(kernel, offsets, targets, weights)
    *changes, shift = SETTINGS.weight_variance * coefficients @ inputs
    adjusted = combiner.weights + changes
    adjusted[MEMBERS.index("corrections")] = 1
    scaling = np.tile([SETTINGS.page_variance, 0, -np.inf, np.inf], (topics, 1))
    scorer = LinearScorer(*sample.primal(coefficients), scaling)
    return scorer, Combiner(adjusted, combiner.intercept + float(shift))
