"""The paper's feature vectors (its equations 1 to 3), and those of the stack's own members."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.topic.paper.counts import TermCounts
from models.topic.terms import Floats, Terms

_TITLE_SCALE, _LEAD_SCALE = 0.4, 0.5

View = Literal["meta", "bow", "mbow", "total", "scaled meta", "scaled total", "tfidf", "presence"]


class Row(NamedTuple):
    columns: NDArray[np.intp]
    values: Floats
    width: int

    def __add__(self, other: "Row") -> "Row":  # type: ignore[override]
        """Concatenate two rows, as the paper's || does."""
        columns = np.concatenate([self.columns, self.width + other.columns])
        return Row(columns, np.concatenate([self.values, other.values]), self.width + other.width)


@dataclass(frozen=True)
class Space:
    """The vocabulary and scales of a training set. A view's word blocks come first in its row."""

    vocabulary: Terms
    idf: Floats
    meta_mean: Floats
    meta_scale: Floats

    @classmethod
    def of(cls, documents: Sequence[TermCounts]) -> Self:
        # The term 0 keeps the vocabulary from being empty.
        every = [np.zeros(1, np.uint32), *(document.terms for document in documents)]
        vocabulary, frequencies = np.unique(np.concatenate(every), return_counts=True)
        idf = 1 + np.log((1 + len(documents)) / (1 + frequencies))
        meta = np.stack([document.meta for document in documents])
        spread = meta.std(axis=0)
        return cls(vocabulary, idf, meta.mean(axis=0), np.where(spread > 1e-9, spread, 1))

    def row(self, document: TermCounts, view: View) -> Row:
        """Return the page's feature vector in the given view."""
        columns = self.vocabulary.searchsorted(document.terms).clip(max=len(self.vocabulary) - 1)
        known = self.vocabulary[columns] == document.terms
        columns, counts = columns[known], document.counts[known].T.astype(float)

        def bag(values: Floats) -> Row:
            return Row(columns[values > 0], values[values > 0], len(self.vocabulary))

        def tfidf(counts: Floats, length: float = 1.0) -> Row:
            values = np.log1p(counts) * self.idf[columns]
            return bag(length * values / max(float(np.linalg.norm(values)), 1e-9))

        title, body, lead = counts
        scaled = (document.meta - self.meta_mean) / self.meta_scale
        meta = scaled if view.startswith("scaled") else document.meta
        match view:
            case "meta" | "scaled meta":
                return _dense(meta)
            case "bow":
                return bag(title + body)
            case "mbow":
                return bag(title) + bag(body)
            case "total" | "scaled total":
                return bag(title) + bag(body) + _dense(meta)
            case "tfidf":
                return tfidf(title + body) + tfidf(title, _TITLE_SCALE) + tfidf(lead, _LEAD_SCALE)
            case "presence":
                return bag(np.sign(title + body)) + bag(np.sign(title)) + bag(np.sign(lead))


def _dense(values: Floats) -> Row:
    return Row(np.arange(len(values)), values.astype(float), len(values))


WORD_BLOCKS: dict[View, int] = {"bow": 1, "mbow": 2, "total": 2, "scaled total": 2}
WORD_BLOCKS |= {"tfidf": 3, "presence": 3}
"""How many vocabularies long the words' part of each view is."""
