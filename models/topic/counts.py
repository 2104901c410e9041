"""A page as the ensemble's trained members read it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import counted, distinct
from models.page import Page
from models.topic.meta import meta_features
from models.topic.terms import Floats, Terms, encoder_for

BAG_LENGTH = 30_000
_LEAD_LENGTH = 300


class TermCounts(NamedTuple):
    """A page's term counts and meta-features, which a model keeps in order to train again."""

    key: int
    terms: Terms
    """Distinct and sorted."""
    counts: NDArray[np.uint16]
    """For each term, how often it is in the title, in the body, and in the body's lead."""
    meta: Floats
    embedding: NDArray[np.float32]

    @classmethod
    def of(
        cls, page: Page, key: int, language: str, embedding: NDArray[np.float32], tagger: str
    ) -> Self:
        texts = [page.title[:BAG_LENGTH], page.text[:BAG_LENGTH], page.text[:_LEAD_LENGTH]]
        fields, sequence = encoder_for(language).many(texts)
        triples, sums = counted(sequence.astype(np.int64) << 2 | fields)
        terms = distinct(every := (triples >> 2).astype(np.uint32))
        counts = np.zeros((len(terms), len(texts)), np.uint16)
        counts[terms.searchsorted(every), triples & 3] = sums
        return cls(key, terms, counts, meta_features(page, tagger), embedding)
