"""Chooses among the values that a page offers for a field, such as its author.

The weights come from `python -m benchmarks.main_text`.
"""

import re

import numpy as np

from models.page.content.network import logits

_NOT_LETTERS = re.compile(r"\W+")


class Candidates:
    """Values with the evidence for each, which a shipped network ranks.

    Args:
        name: The network's name.
        features: The names of its inputs, in order, with spaces between them.
    """

    def __init__(self, name: str, features: str) -> None:
        self._name, self._features = name, features.split()
        self.texts: dict[str, str] = {}
        """Each value as it was first spelled, by its `letters`."""
        self.evidence: dict[str, dict[str, float]] = {}

    def add(self, text: str | None, /, **features: float) -> None:
        """Add a value, or more evidence for it. Each feature keeps its largest amount."""
        if not text or not (key := letters(text)):
            return
        known = self.evidence.setdefault(key, features)
        if known is features:
            self.texts[key] = text
        else:
            for name, amount in features.items():
                known[name] = max(known.get(name, 0), amount)

    def rows(self) -> np.ndarray:
        """Return a row of features for each value."""
        rows = [[own.get(name, 0) for name in self._features] for own in self.evidence.values()]
        return np.array(rows, np.float32)

    def best(self, least_logit: float = -np.inf) -> str | None:
        """Return the likeliest value, unless there is none or it is too unlikely."""
        if not self.texts:
            return None
        if len(self.texts) == 1 and least_logit == -np.inf:
            return next(iter(self.texts.values()))
        scores = logits(self._name, self.rows())[:, 0].tolist()
        score, text = max(zip(scores, self.texts.values(), strict=True), key=lambda pair: pair[0])
        return text if score >= least_logit else None


def letters(text: str) -> str:
    """Return the text in lower case without spaces and punctuation, for comparing."""
    return _NOT_LETTERS.sub("", text).lower()
