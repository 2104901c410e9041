"""Finds pages that hold an object, given only example lines of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.lsod.options import DetectorOptions
from models.lsod.paper import PaperRules
from models.lsod.pool import LinePool
from models.lsod.results import Detection, RuleInfo
from models.lsod.steps import Steps, finish
from models.lsod.vocabulary import MAX_SENTENCE
from models.page import Page
from models.storage import State

_DEFAULTS = DetectorOptions()
_GROWTH = 0.25  # of the training set between derivations, which keeps their total cost linear


class ObjectDetector:
    """Latent-structure object detection (LSOD) with its rule augmentation process (RAP).

    RAP has three steps, so that lines can travel between processes: `harvest` picks lines from a
    relevant page, `augment` adds them to the training set, and `derive` learns from them.
    """

    def __init__(self, options: DetectorOptions = _DEFAULTS) -> None:
        self.options = options
        self.min_objects = options.min_objects
        self.warnings: list[str] = []
        self._lines: list[str] = []
        self._first_patterns: frozenset[str] = frozenset()
        self._pool = LinePool(options)
        self._rules: PaperRules | None = None
        self._derived_at = 0  # the pool's count of accepted lines that the rules reflect
        self._derivation: Steps[bool] | None = None

    def fit(self, lines: Sequence[str], examples: Sequence[Page] = ()) -> Self:
        """Learns from lines of the object and, if there are any, pages that hold it."""
        self._lines = [text for line in lines if (text := " ".join(line.split()))]
        self._pool, self._derived_at, self._derivation = LinePool(self.options), 0, None
        rules = finish(PaperRules.derive(self._lines, self.options))
        if not rules.rules:
            raise FocusError("The object lines share no pattern; give more lines that are alike.")
        self._rules = rules
        self._first_patterns = frozenset(rule.pattern for rule in rules.rules)
        return self

    @property
    def rules(self) -> list[RuleInfo]:
        """The current rules, best supported first."""
        rules = sorted(self._fitted.rules, key=lambda rule: (-rule.support, rule.pattern))
        return [
            rule._replace(added_by_rap=rule.pattern not in self._first_patterns) for rule in rules
        ]

    def detect(self, page: Page) -> Detection:
        score, lines = self._fitted.locate(page)
        if len(lines) < self.min_objects:
            score = min(score, 0.5 * len(lines) / self.min_objects)
        return Detection(True, score, tuple(lines)) if score >= 0.5 else Detection(False, score)

    def predict(self, pages: Iterable[Page]) -> NDArray[np.bool_]:
        return self.predict_proba(pages) >= 0.5

    def predict_proba(self, pages: Iterable[Page]) -> NDArray[np.float64]:
        """One score for each page."""
        return np.array([self.detect(page).score for page in pages], dtype=np.float64)

    def harvest(self, page: Page, detection: Detection) -> list[str]:
        """The lines that RAP accepts from a relevant page. Changes nothing."""
        if not detection.found:
            return []
        lines = dict.fromkeys(self._fitted.harvest(page, detection.lines))
        return [line for line in lines if len(line) <= MAX_SENTENCE][: self.options.rap_site_lines]

    def augment(self, lines: Iterable[str], site: str) -> None:
        """Adds harvested lines to the training set. The rules stay as they are until `derive`."""
        self._pool.add(lines, site)

    def derive(self) -> bool:
        """Does one short step of deriving rules, if that is due. True when new rules take effect."""
        if self._derivation is None:
            needed = max(self.options.rap_interval, _GROWTH * len(self._pool))
            if self._pool.accepted - self._derived_at < needed:
                return False
            self._derivation = self._derive_again()
        try:
            next(self._derivation)
        except StopIteration as stop:
            self._derivation = None
            return bool(stop.value)
        return False

    def derive_all(self) -> bool:
        """Learns now from every line added so far. True if new rules took effect."""
        self._derivation = None
        return self._pool.accepted > self._derived_at and finish(self._derive_again())

    def _derive_again(self) -> Steps[bool]:
        accepted = self._pool.accepted
        lines = self._lines + [line for line, _ in self._pool.items()]
        rules = yield from PaperRules.derive(lines, self.options)
        self._derived_at = accepted
        if rules.rules:
            self._rules = rules
        return bool(rules.rules)

    def rules_state(self) -> State:
        """All that derivation changes."""
        return {"rules": self._fitted.to_state(), "derived_at": self._derived_at}

    def load_rules(self, state: State) -> None:
        self._rules = PaperRules.from_state(state["rules"])
        self._derived_at, self._derivation = state["derived_at"], None

    def to_state(self) -> State:
        return {
            "options": asdict(self.options),
            "min_objects": self.min_objects,
            "warnings": self.warnings,
            "lines": self._lines,
            "first_patterns": sorted(self._first_patterns),
            "pool": self._pool.to_state(),
            "derived": self.rules_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        detector = cls(DetectorOptions(**state["options"]))
        detector.min_objects = state["min_objects"]
        detector.warnings = list(state["warnings"])
        detector._lines = list(state["lines"])
        detector._first_patterns = frozenset(state["first_patterns"])
        detector._pool.load(state["pool"])
        detector.load_rules(state["derived"])
        return detector

    @property
    def _fitted(self) -> PaperRules:
        if self._rules is None:
            raise FocusError("The object detector has no rules yet; call fit first.")
        return self._rules
