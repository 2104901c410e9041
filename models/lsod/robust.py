"""The default method: weighted rules judge lines, and runs of lines are judged as objects.

A page holds the object if its best run has enough evidence and, where example pages say what a
whole object looks like, the object's lines cover enough of their signature.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from models.lsod.examples import Example, LineFinder, TrainingSet, split
from models.lsod.layout import series_keys
from models.lsod.learning import learn
from models.lsod.options import DetectorOptions
from models.lsod.pool import sample
from models.lsod.results import Detection, ObjectLine, RuleInfo
from models.lsod.runs import MOST_AGAINST, MOST_FOR, find_runs, object_lines
from models.lsod.signature import Signature
from models.lsod.steps import Steps, finish
from models.lsod.weighted import Floats, WeightedRules
from models.page import Page
from models.storage import State

SIBLING = "sibling"
"""The rule of a line that was taken for the company it keeps."""
MAX_LINES = 4000
"""Of each kind that are learned from."""

_EVIDENCE = 2.5
_UNREAD = -3.0  # the log-odds of a menu link, or of a line far longer than the examples
_SURE = 0.7  # the score from which RAP trusts a page
_SERIES = 3
_RAP_TRUST = 0.5
_OTHERS_A_PAGE = 30


class RobustRules:
    def __init__(
        self, weighted: WeightedRules, rules: list[RuleInfo], signature: Signature, longest: int
    ) -> None:
        self.rules = rules
        self._weighted = weighted
        self._signature = signature
        self._longest = longest

    @classmethod
    def fit(
        cls, lines: list[str], pages: Sequence[Page], options: DetectorOptions
    ) -> tuple[Self, TrainingSet]:
        finder = LineFinder(lines)
        lines = sample(lines, MAX_LINES, options.random_seed)
        longest = 100 + int(1.5 * np.quantile([len(line) for line in lines], 0.98))
        first: Self | None = None
        examples: list[Example] = []
        for page in pages:
            known = finder.find(page)
            if len(known) >= _SERIES - 1:
                examples.append(split(page, known))
                continue
            # The lines came from other pages, so this one's object has yet to be found.
            if first is None:
                rules = finish(learn(TrainingSet(lines, _ordinary_lines()), len(lines), options))
                first = cls(*rules, Signature({}, 0.0), longest)
            examples.append(first._split(page, known))
        found = [line for example in examples for line in example.objects] if first else []
        others = [line for example in examples for line in example.others]
        given = TrainingSet(
            lines + sample(set(found) - set(lines), MAX_LINES - len(lines), options.random_seed),
            sample(set(others) - set(lines), MAX_LINES, options.random_seed),
        )
        others = given.others + _ordinary_lines()
        signature = Signature.learn(examples, others, options.vocabulary_size)
        rules = finish(learn(TrainingSet(given.objects, others), len(given.objects), options))
        return cls(*rules, signature, longest), given

    def _split(self, page: Page, known: set[int]) -> Example:
        log_odds, evidence, groups = self._read(page)
        found = set(groups) if evidence >= _EVIDENCE else set()
        return split(page, known | found, np.flatnonzero(log_odds > 0).tolist())

    def relearn(
        self, given: TrainingSet, added: TrainingSet, options: DetectorOptions
    ) -> Steps[Self]:
        """The signature stays as the user's examples set it, which anchors RAP to them."""
        both = TrainingSet(
            given.objects + added.objects, given.others + added.others + _ordinary_lines()
        )
        rules = yield from learn(both, len(given.objects), options)
        return type(self)(*rules, self._signature, self._longest)

    def uncovered(self, lines: Sequence[str]) -> list[str]:
        """The lines that only their own rules recognise."""
        shared = {rule.pattern for rule in self.rules if rule.support == 1}
        log_odds = self._weighted.without(shared).log_odds(lines)
        return [line for line, odds in zip(lines, log_odds, strict=True) if odds <= 0]

    def locate(self, page: Page) -> tuple[float, list[ObjectLine]]:
        """The page's score, and its object lines if the score is at least 0.5."""
        log_odds, evidence, groups = self._read(page)
        margin = evidence / _EVIDENCE
        texts = [page.lines[index].text for index in groups]
        if texts:
            margin = min(margin, self._signature.fulfilment(texts))
        score = margin**2 / (1 + margin**2)
        if score < 0.5:
            return score, []
        found = []
        for (index, group), rule in zip(
            groups.items(), self._weighted.strongest(texts), strict=True
        ):
            line = page.lines[index]
            reason = rule if rule and log_odds[index] > 0 else SIBLING
            found.append(ObjectLine(line.text, line.xpath, reason, group, line.links))
        return score, found

    def _read(self, page: Page) -> tuple[Floats, float, dict[int, int]]:
        """Each line's log-odds, the evidence of the best run, and the object lines' groups."""
        places: dict[str, int] = {}
        rows = np.array(
            [
                -1
                if len(text) > self._longest or (boilerplate and links)
                else places.setdefault(text, len(places))
                for text, _, boilerplate, links in page.lines
            ],
            np.intp,
        )
        log_odds = np.append(self._weighted.log_odds(list(places)), _UNREAD)[rows]
        gains = np.clip(log_odds, MOST_AGAINST, MOST_FOR)
        repeated = rows <= np.maximum.accumulate(np.append(-1, rows))[:-1]
        gains[repeated & (gains > 0)] = 0
        runs = find_runs(gains)
        evidence = max((run.evidence for run in runs), default=0.0)
        groups = object_lines(page.lines, log_odds, runs) if evidence >= _EVIDENCE else {}
        return log_odds, evidence, groups

    def harvest(self, page: Page, detection: Detection) -> TrainingSet:
        """From a sure page, the series of siblings of which several lines, and half, match."""
        if detection.score < _SURE:
            return TrainingSet([], [])
        rules = {(line.text, line.xpath): line.rule for line in detection.lines}
        keys = series_keys(page.lines)
        placed = [
            (line.text, key, rules.get((line.text, line.xpath)))
            for line, key in zip(page.lines, keys, strict=True)
        ]
        taken = Counter(key for _, key, rule in placed if rule)
        matched = Counter(key for _, key, rule in placed if rule and rule != SIBLING)
        sound = {key for key, count in matched.items() if count >= max(_SERIES, taken[key] / 2)}
        objects = [text for text, key, rule in placed if rule and key in sound]
        others = [
            text for text, key, _ in placed if key not in taken and len(text) <= self._longest
        ]
        spacing = math.ceil(len(others) / _OTHERS_A_PAGE) or 1
        return TrainingSet(objects, others[::spacing] if objects else [])

    def to_state(self) -> State:
        return {
            "weighted": self._weighted.to_state(),
            "rules": self.rules,
            "signature": self._signature.to_state(),
            "longest": self._longest,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            WeightedRules.from_state(state["weighted"]),
            [RuleInfo(*rule) for rule in state["rules"]],
            Signature.from_state(state["signature"]),
            state["longest"],
        )


@cache
def _ordinary_lines() -> list[str]:
    """Made-up menus, dates and prose: what an object is not, when no page shows it."""
    return files(__package__).joinpath("ordinary.txt").read_text("utf-8").splitlines()
