"""Finds pages that hold an object, given only example lines of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.lsod.examples import TrainingSet
from models.lsod.layout import without_bullet
from models.lsod.options import DetectorOptions
from models.lsod.paper import PaperRules
from models.lsod.pool import LinePool
from models.lsod.results import Detection, RuleInfo
from models.lsod.robust import RobustRules
from models.lsod.steps import Steps, finish
from models.lsod.vocabulary import MAX_SENTENCE
from models.page import Page
from models.storage import State

_Rules = PaperRules | RobustRules
_METHODS: dict[str, type[_Rules]] = {"paper": PaperRules, "robust": RobustRules}
_OTHER = "\t"  # marks a harvested line that is no object; no line of a page starts with it
_QUOTED_LINES = 3
_STEPS_A_CALL = 2
_DEFAULTS = DetectorOptions()
_GROWTH = 0.5  # of the training set between derivations, which keeps their total cost linear


class ObjectDetector:
    """Latent-structure object detection (LSOD) with its rule augmentation process (RAP).

    RAP has three steps, so that lines can travel between processes: `harvest` picks lines from a
    relevant page, `augment` adds them to the training set, and `derive` learns from them.
    """

    def __init__(self, options: DetectorOptions = _DEFAULTS) -> None:
        self.options = options
        self.min_objects = options.min_objects
        self.warnings: list[str] = []
        self._given = TrainingSet([], [])
        self._first_patterns: frozenset[str] = frozenset()
        self._pool, self._other_pool = LinePool(options), LinePool(options)
        self._rules: _Rules | None = None
        self._derived_at = 0  # the pool's count of accepted lines that the rules reflect
        self._derivation: Steps[bool] | None = None

    def fit(self, lines: Sequence[str], examples: Sequence[Page] = ()) -> Self:
        """Learn rules from example lines, discarding anything learned before.

        Args:
            lines: Lines of the object, such as a recipe's ingredients.
            examples: Pages that hold the object, if there are any.

        Returns:
            This detector. Its `warnings` name the lines that no rule covers.

        Raises:
            FocusError: There are fewer than two different lines, or they share no pattern.
        """
        texts = [" ".join(line.split()) for line in lines if any(map(str.isalnum, line))]
        if len(set(texts)) < 2:
            raise FocusError("Give at least two different object lines; a dozen is a good start.")
        rules, given = _METHODS[self.options.method].fit(texts, examples, self.options)
        if not any(rule.support > 1 for rule in rules.rules):
            raise FocusError("The object lines share no pattern; give more lines that are alike.")
        self._rules, self._given = rules, given
        self._pool, self._other_pool = LinePool(self.options), LinePool(self.options)
        self._derived_at, self._derivation = 0, None
        self.warnings = _warn_of(rules.uncovered(texts), len(texts))
        self._first_patterns = frozenset(rule.pattern for rule in rules.rules)
        return self

    @property
    def rules(self) -> list[RuleInfo]:
        """The current rules, the most informative first."""
        rules = self._fitted.rules
        return [
            rule._replace(added_by_rap=rule.pattern not in self._first_patterns) for rule in rules
        ]

    def detect(self, page: Page) -> Detection:
        """Look for the object in a page.

        Args:
            page: A page from `models.page.segment`.

        Returns:
            The score, and the object's lines if it was found.

        Raises:
            FocusError: `fit` has not been called.
        """
        score, located = self._fitted.locate(page)
        lines = [line._replace(text=without_bullet(line.text)) for line in located]
        if score >= 0.5 and len(lines) < self.min_objects:
            score = 0.5 * len(lines) / self.min_objects
        return Detection(True, score, tuple(lines)) if score >= 0.5 else Detection(False, score)

    def predict(self, pages: Iterable[Page]) -> NDArray[np.bool_]:
        """Return whether each of `pages` holds the object. Raises as `detect` does."""
        return self.predict_proba(pages) >= 0.5

    def predict_proba(self, pages: Iterable[Page]) -> NDArray[np.float64]:
        """Return a score from 0 to 1 for each of `pages`. Raises as `detect` does."""
        return np.array([self.detect(page).score for page in pages], dtype=np.float64)

    def harvest(self, page: Page, detection: Detection) -> list[str]:
        """Select the lines that RAP accepts from a page, without changing the detector.

        Args:
            page: A relevant page.
            detection: The result of `detect` for that page.

        Returns:
            Lines for `augment`; none if no object was found. If the examples gave few negative
            lines, some of those follow, each after a tab.
        """
        if not detection.found:
            return []
        objects, others = self._fitted.harvest(page, detection)
        lines = [line for line in dict.fromkeys(objects) if len(line) <= MAX_SENTENCE]
        lines = lines[: self.options.rap_site_lines]
        if len(self._given.others) < self.options.rap_capacity:
            lines += [_OTHER + line for line in others]
        return lines

    def augment(self, lines: Iterable[str], site: str) -> None:
        """Add lines to the training set. The rules do not change until `derive`.

        Args:
            lines: The result of `harvest`.
            site: Where they come from; each site may add only so many.
        """
        for line in lines:
            pool = self._other_pool if line.startswith(_OTHER) else self._pool
            pool.add(line.removeprefix(_OTHER), site)

    def derive(self) -> bool:
        """Do a short part of a derivation, if one is due. Return whether the rules changed."""
        if self._derivation is None:
            fresh = self._pool.accepted - self._derived_at
            size = len(self._given.objects) + len(self._pool) - fresh
            if fresh < max(self.options.rap_interval, _GROWTH * size):
                return False
            self._derivation = self._derive_again()
        try:
            for _ in range(_STEPS_A_CALL):
                next(self._derivation)
        except StopIteration as stop:
            self._derivation = None
            return bool(stop.value)
        return False

    def derive_all(self) -> bool:
        """Learn now from every line added so far. Return whether the rules changed."""
        self._derivation = None
        return self._pool.accepted > self._derived_at and finish(self._derive_again())

    def _derive_again(self) -> Steps[bool]:
        accepted = self._pool.accepted
        added = TrainingSet(self._pool.lines(), self._other_pool.lines())
        rules = yield from self._fitted.relearn(self._given, added, self.options)
        self._derived_at = accepted
        if rules.rules:
            self._rules = rules
        return bool(rules.rules)

    def rules_state(self) -> State:
        """Return the part of the state that a derivation changes."""
        return {"rules": self._fitted, "derived_at": self._derived_at}

    def load_rules(self, state: State) -> None:
        """Replace the rules with a result of `rules_state`."""
        self._rules = msgspec.convert(state["rules"], _METHODS[self.options.method])
        self._derived_at, self._derivation = state["derived_at"], None

    def to_state(self) -> State:
        """Return the whole detector for `pack`. Raises `FocusError` before `fit`."""
        return {
            "options": asdict(self.options),
            "min_objects": self.min_objects,
            "warnings": self.warnings,
            "given": self._given,
            "first_patterns": sorted(self._first_patterns),
            "pool": self._pool.to_state(),
            "other_pool": self._other_pool.to_state(),
            "derived": self.rules_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild a detector from a result of `to_state`."""
        detector = cls(DetectorOptions(**state["options"]))
        detector.min_objects = state["min_objects"]
        detector.warnings = list(state["warnings"])
        detector._given = TrainingSet(*state["given"])
        detector._first_patterns = frozenset(state["first_patterns"])
        detector._pool.load(state["pool"])
        detector._other_pool.load(state["other_pool"])
        detector.load_rules(state["derived"])
        return detector

    @property
    def _fitted(self) -> _Rules:
        if self._rules is None:
            raise FocusError("The object detector has no rules yet; call fit first.")
        return self._rules


def _warn_of(uncovered: list[str], total: int) -> list[str]:
    if not uncovered:
        return []
    quoted = ", ".join(f'"{line[:60]}"' for line in uncovered[:_QUOTED_LINES])
    return [f"No rule covers {len(uncovered)} of the {total} object lines, such as {quoted}."]
