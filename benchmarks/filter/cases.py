"""Tables of signals with their labels: fits a stage to them, and scores its log-odds."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.filter.conditions import fit_with_condition
from benchmarks.filter.topics import SIBLING, SOURCES, Topic, candidates, sample_of, topics_of
from models.logistic import fit_logistic, sigmoid
from models.storage import State
from models.topic.combiner import BASE, EARLIER, KEPT, Stage, log_chance, restricted

FETCHED = 0.11
"""How likely a crawl is to fetch an unwanted page, against a wanted one with the same signals.
The weights are for crawls, so an unwanted page counts only this much. It was chosen by the
precision of real crawls."""
_NEAR_MISSES = 1.8  # times as many unwanted pages
_WITHOUT_TOPIC = 0.5  # the weight of an unwanted page; at 1, examples alone miss too much
_PLAIN = 3.0
UNWANTED = "user/unwanted"
"""Not a signal: it is 1 where a simulated user does not want one of the topic's pages."""
_SHRINKAGE = 30.0
_FEW = 20  # a topic with n wanted pages counts as n / (n + _FEW) of a large one
_BY_ADDRESS = 0.2  # the weight of the manuals' tasks, whose labels go by URL and not by text
_ABSENT = 12.0  # the weight of an absent topic, whose few strays are all that its user gets
_SIBLINGS = 2.0  # the weight of a page that is asked for a sibling topic, against a wanted one
_FIXED = {f"{EARLIER}/{KEPT}": 1.0, "corrections/sure rise": 0.8, "corrections/sure fall": 0.8}
"""Marks that agree with each other must be able to overturn a confident score. Simulated users
seldom need that, so a fit would leave these weights near 0."""
_CONDITIONS = ("not_excluded", "subject", "name")
_CENTRED = ("phrase", "meaning", "sentence", "page_type", "examples", "layout")
_AGAINST = ("rivals", "nearest subject", "other type")
_FREE = (BASE, "earlier", "examples", "layout", "page_type")
_FREE_SIGNALS = ("near", "broad topic", "long topic", "rare topic", "kind of page")


class Figures(NamedTuple):
    topic: Topic
    wording: int
    precision: float
    f1: float
    kept: float
    share: float
    """Of the pages that were asked about, how many are kept."""


@dataclass
class Cases:
    """Each array has a row for each pair of a page and a way to ask for a topic."""

    names: list[str]
    inputs: np.ndarray
    keys: np.ndarray
    """The numbers of the web, the topic, the wording or episode, and the page."""
    labels: np.ndarray
    stands_for: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, tables: dict[str, State]) -> "Cases":
        """Join the tables of several webs."""
        names = sorted({name for table in tables.values() for name in table["names"]})
        inputs, keys = [], []
        for web, table in tables.items():
            inputs.append(np.zeros((len(table["cases"]), len(names)), np.float32))
            inputs[-1][:, [names.index(name) for name in table["names"]]] = table["inputs"]
            keys.append(np.insert(table["cases"], 0, SOURCES.index(web), axis=1))
        keys = np.vstack(keys)
        facts = [_facts(web, topic)[page] for web, topic, _, page in keys.tolist()]
        labels, stands_for, weights = np.array(facts).T
        inputs = np.vstack(inputs)
        if UNWANTED in names:
            labels *= 1 - inputs[:, (column := names.index(UNWANTED))]
            inputs, names = np.delete(inputs, column, axis=1), names[:column] + names[column + 1 :]
        return cls(names, inputs, keys, labels > 0, stands_for, weights)

    def where(self, rows: np.ndarray) -> "Cases":
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)[1:]})

    def is_of(self, webs: tuple[str, ...]) -> np.ndarray:
        return np.isin(self.keys[:, 0], [SOURCES.index(web) for web in webs])

    def without(self, member: str) -> "Cases":
        """Return the cases with one member's signals set to 0."""
        is_kept = [not name.startswith(f"{member}/") for name in self.names]
        return replace(self, inputs=self.inputs * is_kept)

    def with_plain_wordings(self) -> "Cases":
        """Return the cases with more weight on the first two wordings, as most people type so."""
        return replace(self, weights=self.weights * np.where(self.keys[:, 2] < 2, _PLAIN, 1))

    def with_absent_topics_as_others(self) -> "Cases":
        """Return the cases without the extra weight of absent topics, which mutes weak signals."""
        is_absent = [_is_absent(web, topic) for web, topic in self.keys[:, :2].tolist()]
        return replace(self, weights=self.weights / np.where(is_absent, _ABSENT, 1))

    def with_near_misses(self) -> "Cases":
        """Return the cases as a crawl with examples fetches them, which is drawn to their like."""
        return replace(self, weights=self.weights * np.where(self.labels, 1, _NEAR_MISSES))

    def with_whole_kinds(self) -> "Cases":
        """Return the cases as a crawl for "soup recipes" fetches them: among all other recipes."""
        _, asked = np.unique(self.keys[:, :3], axis=0, return_inverse=True)
        signals = self.inputs[:, [name.startswith("subject/") for name in self.names]]
        is_narrowed = np.bincount(asked, signals.any(axis=1))[asked] > 0
        is_sibling = [
            topics_of(SOURCES[web])[topic].kind == SIBLING for web, topic in self.keys[:, :2]
        ]
        is_whole = is_narrowed & ~self.labels & ~np.array(is_sibling)
        return replace(self, weights=self.weights / np.where(is_whole, FETCHED, 1))

    def for_examples_alone(self) -> "Cases":
        """Return the cases so that a fit accepts a page as like the examples as they are.

        Left in, their likeness to each other would count against every page.
        """
        inputs = self.inputs * [name != f"{BASE}/content level" for name in self.names]
        weights = self.weights * np.where(self.labels, 1, _WITHOUT_TOPIC)
        return replace(self, inputs=inputs, weights=weights)

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """Return the rows that have these keys."""
        own, asked = (np.ravel_multi_index(k.T, (16, 256, 64, 1 << 20)) for k in (self.keys, keys))
        order = own.argsort()
        return order[own[order].searchsorted(asked)]

    def fit(self) -> Stage:
        """Return the stage that predicts the labels best. Evidence never counts the wrong way."""
        members, signals = zip(*(name.split("/") for name in self.names), strict=True)
        # A stage that keeps an earlier score only adds to it.
        is_change = f"{EARLIER}/{KEPT}" in self.names
        slopes = np.array([_FIXED.get(name, 0.0) for name in self.names])
        is_free, signs = slopes == 0, np.array(list(map(_sign, members, signals)))
        fitting = {"shrinkage": _SHRINKAGE, "weights": self.weights}
        fitting |= {"signs": [1 if is_change else sign for sign in signs[is_free]]}
        fitting |= {"offsets": self.inputs @ slopes if is_change else None}
        inputs, conditions = self.inputs[:, is_free], {}
        slopes[is_free], intercept = fit_logistic(inputs, self.labels, **fitting)
        if member := next((member for member in members if member in _CONDITIONS), None):
            start, is_own = (slopes[is_free], intercept), (np.array(members) == member)[is_free]
            slopes[is_free], intercept, conditions[member] = fit_with_condition(
                inputs, self.labels, is_own, start, **fitting
            )
        stage = Stage({}, {}, conditions)
        for member, signal, slope in zip(members, signals, slopes.tolist(), strict=True):
            stage.weights.setdefault(member, {})[signal] = round(slope, 4)
        if not is_change:
            stage.weights[BASE]["intercept"] = round(intercept, 4)
            chances = sigmoid(self.log_odds(stage))
            usual = np.average(self.inputs, axis=0, weights=self.weights * chances * (1 - chances))
            for member in [member for member in _CENTRED if member in members]:
                stage.offsets[member] = -round(
                    (slopes * usual)[np.array(members) == member].sum(), 4
                )
        return stage

    def log_odds(self, stage: Stage) -> np.ndarray:
        """Return what the stage gives for each case."""
        members, signals = zip(*(name.split("/") for name in self.names), strict=True)
        slopes = np.array([stage.weights[m][s] for m, s in zip(members, signals, strict=True)])
        log_odds = self.inputs @ (slopes * ~np.isin(members, list(stage.conditions)))
        for member, leeway in stage.conditions.items():
            evidence = self.inputs @ (slopes * (np.array(members) == member))
            log_odds = restricted(log_odds, log_chance(evidence, leeway))
        return log_odds

    def figures(self, log_odds: np.ndarray) -> list[Figures]:
        """Return the figures of each topic and wording."""
        asked, groups = np.unique(self.keys[:, :3], axis=0, return_inverse=True)
        counts, is_kept = self.stands_for * np.where(self.labels, 1, FETCHED), log_odds > 0
        kept, hits, wanted, every = (
            np.bincount(groups, counts * rows)
            for rows in (is_kept, is_kept & self.labels, self.labels, 1)
        )
        with np.errstate(invalid="ignore"):
            f1 = np.where(wanted > 0, 2 * hits / (kept + wanted), np.nan)
            columns = hits / kept, f1, kept, kept / every
        topics = [(topics_of(SOURCES[web])[topic], wording) for web, topic, wording in asked]
        return [Figures(*topic, *row) for topic, *row in zip(topics, *columns, strict=True)]


@cache
def _is_absent(web: int, topic: int) -> bool:
    own = topics_of(SOURCES[web])[topic]
    return own.kind != SIBLING and not sample_of(own).is_wanted.any()


@cache
def _facts(web: int, topic: int) -> dict[int, tuple[bool, float, float]]:
    """Return each sampled page's label, the pages that it stands for, and its weight."""
    sample = sample_of(topics_of(SOURCES[web])[topic])
    weights = sample.stands_for * np.where(sample.is_wanted, 1, FETCHED)
    weights *= _ABSENT if _is_absent(web, topic) else 1
    weights *= _FEW / (sample.stands_for @ sample.is_wanted + _FEW)
    if topics_of(SOURCES[web])[topic].kind == SIBLING:
        weights = _SIBLINGS * sample.stands_for * _FEW / (sample.stands_for.sum() + _FEW)
    if topics_of(SOURCES[web])[topic].is_task and SOURCES[web] == "manuals":
        weights *= _BY_ADDRESS
    numbers = {url: number for number, url in enumerate(candidates(SOURCES[web])["urls"])}
    rows = zip(sample.is_wanted, sample.stands_for, weights, strict=True)
    return dict(zip(map(numbers.get, sample.urls), rows, strict=True))


def _sign(member: str, signal: str) -> int:
    if member == "not_excluded" or signal in _AGAINST:
        return -1
    if signal.startswith("missing"):
        return -1
    if signal.startswith(("likeness", "prediction", "far")):
        return 1
    return int(member not in _FREE and signal not in _FREE_SIGNALS)
