"""A page as the ensemble's trained members read it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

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
        terms, positions = np.unique(sequence, return_inverse=True)
        counts = np.bincount(3 * positions + fields, minlength=3 * len(terms)).reshape(-1, 3)
        return cls(key, terms, counts.astype(np.uint16), meta_features(page, tagger), embedding)
