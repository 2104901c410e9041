"""How like some labelled pages a page is, in what it says and in its form: kernel ridge regression.

The kernel is a dot product of sparse vectors plus a Gaussian of dense ones. In the dual, each
labelled page's leave-one-out score comes free, which shows what a typical wanted page scores.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.embedding import Vectors
from models.page import Page
from models.topic.labels import Document
from models.topic.paper.counts import WordCounts
from models.topic.paper.meta import IS_COUNT
from models.topic.terms import Floats, Terms, term_of

_COLUMNS = 1 << 18
_PENALTY = 0.5
_FUNCTION_WORD = 0.25
_SHARES = {"body": 0.35, "lead": 0.13, "title": 0.13, "tags": 0.1, "layout": 0.6}
_DENSE_SHARE = 0.35


class Point(NamedTuple):
    """A page in one view."""

    terms: Terms
    columns: NDArray[np.integer]
    values: Floats
    dense: Floats


class Views(NamedTuple):
    content: Point
    """Words, tags and the embedding."""
    form: Point
    """The layout, and Kim and Kim's meta-features. They tell kinds of page."""


def content_of(words: WordCounts, page: Page, embedding: Vectors) -> Point:
    """Return `Views.content`."""
    terms, (title, body, lead) = words[0], words[1].T
    tags = np.array([term_of(tag.text.casefold()) for tag in page.tags], np.uint32)
    blocks = {"body": body + 3.0 * title, "lead": lead + title, "title": title}
    content = {name: (terms[own > 0], own[own > 0]) for name, own in blocks.items()}
    return _point(content | {"tags": np.unique(tags, return_counts=True)}, 1.5**0.5 * embedding)


def form_of(document: Document) -> Point:
    """Return `Views.form`."""
    meta = document.counts.meta
    scaled = np.where(IS_COUNT, np.log1p(meta) / 8, np.sqrt(meta))
    return _point({"layout": np.unique(document.layout, return_counts=True)}, 2**0.5 * scaled)


class Regression:
    """Predicts a target from a page's likeness to others. A page like none of them gets 0."""

    def __init__(self, points: Sequence[Point], targets: Floats) -> None:
        from scipy.sparse import csr_array

        starts = np.cumsum([0, *(len(point.columns) for point in points)])
        _, columns, values, dense = zip(*points, strict=True)
        shape = len(points), _COLUMNS
        rows = csr_array((np.concatenate(values), np.concatenate(columns), starts), shape)
        self._dense = np.array(dense)
        kernel = (rows @ rows.T).toarray() + np.array([self._gaussian(row) for row in dense])
        inverse = np.linalg.inv(kernel + _PENALTY * np.eye(len(points)))
        self._coefficients = inverse @ targets
        self._weights: Floats = self._coefficients @ rows
        self.held_out: Floats = targets - self._coefficients / inverse.diagonal()
        """Each page's prediction from the others."""

    def __call__(self, point: Point) -> float:
        return float(self.parts(point).sum() + self._gaussian(point.dense) @ self._coefficients)

    def parts(self, point: Point) -> Floats:
        """Return what each of the point's terms adds to the prediction."""
        return np.asarray(self._weights[point.columns] * point.values)

    def word_weights(self, terms: Terms) -> Floats:
        """Return how much each term speaks for a page, wherever it stands."""
        columns = [_columns(terms, block) for block in ("body", "lead", "title")]
        return np.asarray(self._weights[columns].sum(axis=0))

    def strong_weight(self, count: int) -> float:
        """Return about what `word_weights` gives for each of the strongest so many words."""
        return 2 * float(np.partition(self._weights, -2 * count)[-2 * count :].mean())

    def _gaussian(self, dense: Floats) -> Floats:
        return np.asarray(_DENSE_SHARE * np.exp(-np.square(self._dense - dense).sum(axis=1)))


def _point(blocks: dict[str, tuple[Terms, np.ndarray]], dense: np.ndarray) -> Point:
    columns, values = [], []
    for name, (terms, counts) in blocks.items():
        own = np.log1p(counts, dtype=float) * np.where(terms & 1, _FUNCTION_WORD, 1)
        values.append(own * np.sqrt(_SHARES[name] / max(own @ own, 0.1)))
        columns.append(_columns(terms, name))
    terms = np.concatenate([terms for terms, _ in blocks.values()])
    return Point(terms, np.concatenate(columns), np.concatenate(values), dense)


def _columns(terms: Terms, block: str) -> NDArray[np.int32]:
    return ((terms ^ np.uint32(term_of(block))) >> 1 & _COLUMNS - 1).astype(np.int32)
