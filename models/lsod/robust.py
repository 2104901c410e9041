"""The default method: weighted rules judge lines, and runs of lines are judged as objects.

A page holds the object if its best run scores high enough and the object's lines cover enough of
the signature of the examples.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from models.lsod.examples import Example, LineFinder, TrainingSet, in_groups, split
from models.lsod.layout import menu_lines, series_keys, without_bullet
from models.lsod.learning import learn
from models.lsod.options import DetectorOptions
from models.lsod.pool import sample
from models.lsod.results import Detection, ObjectLine, RuleInfo
from models.lsod.rows import Row, complete_rows
from models.lsod.runs import Run, find_runs, object_lines
from models.lsod.signature import Signature
from models.lsod.steps import Steps, finish
from models.lsod.structured import repeated_lines
from models.lsod.weighted import Floats, WeightedRules
from models.page import Page

SIBLING = "sibling"
"""The rule of a line that was taken for the company it keeps."""

_MAX_LINES = 4000  # of the object, and of other things, that are learned from
_RUN_THRESHOLD = 2.5  # in log-odds, that a run needs
_LENIENCY = 1.0  # added to each line's log-odds when whole examples vouch for the signature
_UNREAD = -3.0  # the log-odds of a menu link, or of a line far longer than the examples
_COMPLETE = 50  # lines; fewer are taken for a sample of what the example pages hold
_SEARCH_ROUNDS = 2
_SURE = 0.7  # the score from which RAP trusts a page
_SERIES = 3  # matching siblings that RAP wants
_STATED_SHARE = 0.2  # of a list in the structured data, for the rest to follow
_OTHERS_A_PAGE = 30


class RobustRules(Struct):
    """All that the default method has learned."""

    weighted: WeightedRules
    rules: list[RuleInfo]
    signature: Signature
    longest: int
    """The length of the longest line that is read."""
    leniency: float
    """What is added to each line's log-odds."""

    @classmethod
    def fit(
        cls, lines: list[str], pages: Sequence[Page], options: DetectorOptions
    ) -> tuple[Self, TrainingSet]:
        """Learn rules from object lines and example pages; return them with the training set.

        Where the lines do not cover a page's whole object, rules from the rest search for it.
        """
        finder = LineFinder(lines)
        complete, unmarked = [], []
        for page in pages:
            known = finder.find(page)
            if len(lines) >= _COMPLETE and len(known) > 1:
                complete.append(split(page, known))
            else:
                unmarked.append((page, known))
        rules, given = cls._learn(lines, complete, options)
        for _ in range(_SEARCH_ROUNDS if unmarked else 0):
            searched = [rules._search(page, known) for page, known in unmarked]
            objects = [line for example in searched for line in example.objects]
            rules, given = cls._learn(lines, complete + searched, options, objects)
        return rules, given

    @classmethod
    def _learn(
        cls,
        lines: list[str],
        examples: list[Example],
        options: DetectorOptions,
        found: Sequence[str] = (),
    ) -> tuple[Self, TrainingSet]:
        seed = options.random_seed
        objects = sample(lines, _MAX_LINES, seed)
        objects += sample(set(found) - set(lines), _MAX_LINES - len(objects), seed)
        others = {line for example in examples for line in example.others}.difference(objects)
        given = TrainingSet(objects, sample(others, _MAX_LINES, seed))
        signature = finish(Signature.learn(examples, given.others, options.vocabulary_size))
        leniency = _LENIENCY if signature.threshold else 0.0
        if not signature.threshold:
            signature = finish(_signature_from_lines(lines, options))
        longest = 100 + int(1.5 * np.quantile([len(line) for line in objects], 0.98))
        weighted, rules = finish(learn(given, len(objects), options))
        return cls(weighted, rules, signature, longest, leniency), given

    def _search(self, page: Page, known: set[int]) -> Example:
        """Find a page's object lines. Similar lines and their neighbours are doubtful."""
        log_odds, runs = self._read(page, menu_lines(page), 2 * _LENIENCY)
        strong = [run for run in runs if run.score >= _RUN_THRESHOLD]
        found = object_lines(page.lines, log_odds + _LENIENCY, strong) if strong else {}
        doubtful = [index for run in strong for index in range(run.start, run.stop)]
        return split(page, known.union(found), doubtful + np.flatnonzero(log_odds > 0).tolist())

    def relearn(
        self, given: TrainingSet, added: TrainingSet, options: DetectorOptions
    ) -> Steps[Self]:
        """Learn rules with RAP's lines. A signature from example pages stays, against drift."""
        both = TrainingSet(given.objects + added.objects, given.others + added.others)
        weighted, rules = yield from learn(both, len(given.objects), options)
        signature = self.signature
        if not self.leniency:  # no example pages set it
            signature = yield from _signature_from_lines(both.objects, options)
        return type(self)(weighted, rules, signature, self.longest, self.leniency)

    def uncovered(self, lines: Sequence[str]) -> list[str]:
        """Return the lines that no rule recognises, ignoring rules made for one line."""
        private = {rule.pattern for rule in self.rules if rule.support == 1}
        log_odds = self.weighted.without(private).log_odds(lines) + _LENIENCY
        return [line for line, odds in zip(lines, log_odds, strict=True) if odds <= 0]

    def locate(self, page: Page) -> tuple[float, list[ObjectLine]]:
        """Return the page's score, and its object lines if the score is at least 0.5."""
        menus = menu_lines(page)
        log_odds, runs = self._read(page, menus, self.leniency)
        margin = max((run.score for run in runs), default=0.0) / _RUN_THRESHOLD
        if margin < 1:
            return _score(margin), []
        groups = object_lines(page.lines, log_odds, runs)
        groups = {index: group for index, group in groups.items() if not menus[index]}
        margin = min(margin, self.signature.margin([page.lines[index].text for index in groups]))
        if margin < 1 or not groups:
            return _score(margin if groups else 0.0), []
        groups = _with_stated_lines(page, groups)
        rows = complete_rows(
            page.lines, groups, lambda texts: self.weighted.log_odds(texts) + self.leniency
        )
        rows = [row for row in rows if not all(menus[at] for at in row.lines)]
        return _score(margin), self._describe(page, rows, groups, log_odds + self.leniency)

    def _describe(
        self, page: Page, rows: list[Row], groups: dict[int, int], gains: Floats
    ) -> list[ObjectLine]:
        """Return an object line for each row. One without a group joins that of the row before."""
        texts = [row.text(page.lines) for row in rows]
        numbers: dict[int, int] = {}
        found, group = [], min(groups.values())
        for row, text, rule in zip(rows, texts, self.weighted.strongest(texts), strict=True):
            group = next((groups[at] for at in row.lines if at in groups), group)
            reason = rule if rule and any(gains[at] > 0 for at in row.lines) else SIBLING
            links = tuple(dict.fromkeys(url for at in row.lines for url in page.lines[at].links))
            number = numbers.setdefault(group, len(numbers))
            found.append(ObjectLine(text, row.xpath, reason, number, links))
        return found

    def _read(self, page: Page, menus: list[bool], leniency: float) -> tuple[Floats, list[Run]]:
        """Return each line's log-odds, and the runs. A repeated line adds nothing."""
        places: dict[str, int] = {}
        rows = np.array(
            [
                -1
                if is_menu or len(line.text) > self.longest
                else places.setdefault(line.text, len(places))
                for line, is_menu in zip(page.lines, menus, strict=True)
            ],
            np.intp,
        )
        log_odds = np.append(self.weighted.log_odds(list(places)), _UNREAD)[rows]
        gains = log_odds + leniency
        repeated = rows <= np.maximum.accumulate(np.append(-1, rows))[:-1]
        gains[repeated & (gains > 0)] = 0
        return log_odds, find_runs(gains)

    def harvest(self, page: Page, detection: Detection) -> TrainingSet:
        """Return object lines and other lines for RAP.

        The lines that the page's structured data lists with detected ones are always taken. From
        a page with a high score, so is a series of siblings of which several, and half, match.
        """
        repeated = repeated_lines(page, (line.text for line in detection.lines))
        if detection.score < _SURE:
            return TrainingSet(repeated, [])
        rules = {(line.text, line.xpath): line.rule for line in detection.lines}
        placed = [
            (line.text, key, rules.get((without_bullet(line.text), line.xpath)))
            for line, key in zip(page.lines, series_keys(page.lines), strict=True)
        ]
        taken = Counter(key for _, key, rule in placed if rule)
        matched = Counter(key for _, key, rule in placed if rule and rule != SIBLING)
        sound = {key for key, count in matched.items() if count >= max(_SERIES, taken[key] / 2)}
        objects = repeated + [text for text, key, rule in placed if rule and key in sound]
        others = [text for text, key, _ in placed if key not in taken and len(text) <= self.longest]
        spacing = math.ceil(len(others) / _OTHERS_A_PAGE) or 1
        whole = "\n".join([*repeated, *(line.text for line in detection.lines)])
        others = [text for text in others[::spacing] if text not in whole]  # or part of a row
        return TrainingSet(objects, others if objects else [])


def _with_stated_lines(page: Page, groups: dict[int, int]) -> dict[int, int]:
    """Add the lines that the page's structured data lists with detected ones."""
    detected = {page.lines[at].text for at in groups}
    missing = set(repeated_lines(page, detected, _STATED_SHARE)) - detected
    if not missing:
        return groups
    # Where a line stands twice, the one nearest to the object counts.
    middle = sorted(groups)[len(groups) // 2]
    places = [at for at, line in enumerate(page.lines) if line.text in missing]
    places.sort(key=lambda at: -abs(at - middle))
    nearest = {page.lines[at].text: at for at in places}
    return groups | dict.fromkeys(nearest.values(), groups[middle])


def _signature_from_lines(lines: list[str], options: DetectorOptions) -> Steps[Signature]:
    """Learn a weak signature from lines alone, to reject runs with only the object's shape."""
    return Signature.learn(in_groups(lines[:_MAX_LINES]), [], options.vocabulary_size, most=0.2)


def _score(margin: float) -> float:
    """Map a margin to a score: 0.5 at the threshold, 0.8 at twice the threshold."""
    return margin**2 / (1 + margin**2)
