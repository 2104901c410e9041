"""Tells a list of separate subjects ("railways, dinosaurs") from one subject and its aspects."""

import re
from itertools import combinations

import numpy as np

from models.embedding import Embedder
from models.page.tokens import words
from models.topic.combiner import Signals, Stage
from models.topic.query import Query
from models.topic.wording import SEPARATOR

_CHOICE = (
    r"\b(?:either|any (?:one )?of|or else|and also|(?:two|three) (?:\w+ )?(?:things|topics))\b"
)
_ASIDE = re.compile(r"\([^()]*\)")
_RELATED = 0.3
"""The cosine from which two parts of a topic are about one subject."""
_SURE = 0.8
"""A list that is taken whole loses some pages, but a subject that is split lets many in."""
_MAX_PARTS = 40


class Parts:
    """The unrelated parts of a topic, the weightiest first. They may or may not be a list."""

    def __init__(self, text: str, embedder: Embedder, word_model: Stage) -> None:
        self._text = text
        pieces = [part.strip() for part in SEPARATOR.split(_ASIDE.sub("", text)) if words(part)]
        queries = [Query(piece, embedder, word_model) for piece in pieces[:_MAX_PARTS]]
        groups: list[list[Query]] = []
        for query in sorted(queries, key=_weight, reverse=True):
            if _weight(query) > max(map(_weight, queries)) / 4:
                own = next((group for group in groups if _are_related(group[0], query)), None)
                own.append(query) if own else groups.append([query])
        self._heads = [group[0] for group in groups]
        self.texts = [", ".join(q.text for q in queries if q in group) for group in groups]

    @property
    def signals(self) -> Signals:
        """What tells whether the parts are a list. There must be at least two."""
        heads, text = self._heads, f" {self._text.lower()} "
        cosines = [one.gist @ other.gist for one, other in combinations(heads, 2)]
        signals = {
            "intercept": 1.0,
            "most related": max(cosines),
            "related": np.mean(cosines),
            "weakest": _weight(heads[-1]),
            "parts": np.log(len(heads)),
            "genre": max(query.genres @ query.shares for query in heads),
            "or": bool(re.search(r"\b(?:or|oder|ou)\b|[;/]", text)),
            "either": bool(re.search(_CHOICE, text)),
            "only and": " and " in text and not re.search(r"[,;]| or ", text),
            "aspects": bool(re.search(r":|such as|including| like |e\.g| - ", text)),
            "length": np.log(len(words(text)) / len(heads)),
            "sentences": ". " in self._text,
        }
        return {"list": {name: float(value) for name, value in signals.items()}}


def subjects_of(text: str, embedder: Embedder, word_model: Stage, list_model: Stage) -> list[str]:
    """Return the subjects that a topic lists, or nothing if it has only one."""
    parts = Parts(text, embedder, word_model)
    is_list = len(parts.texts) > 1 and list_model(parts.signals).probability > _SURE
    return parts.texts if is_list else []


def _weight(query: Query) -> float:
    return float(query.word_weights.max())


def _are_related(one: Query, other: Query) -> bool:
    return bool(one.gist @ other.gist > _RELATED)
