"""A page as term counts and meta-features, which is how the trained members read it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.page import Page
from models.topic.reading import excerpt
from models.topic.terms import Floats, Terms, encoder_for

_LEAD_LENGTH = 300


WordCounts = tuple[Terms, NDArray[np.uint16]]
"""The first two fields of `TermCounts`."""


class TermCounts(NamedTuple):
    terms: Terms
    """Distinct and sorted."""
    counts: NDArray[np.uint16]
    """For each term, how often it is in the title, in the body, and in the body's lead."""
    meta: Floats


def count_words(page: Page, language: str) -> WordCounts:
    """Return the page's terms, and how often each of its parts has them."""
    texts = [excerpt(page.title), excerpt(page.text), page.text[:_LEAD_LENGTH]]
    fields, sequence = encoder_for(language).many(texts)
    triples, sums = np.unique(sequence.astype(np.int64) << 2 | fields, return_counts=True)
    terms = np.unique(every := (triples >> 2).astype(np.uint32))
    counts = np.zeros((len(terms), len(texts)), np.uint16)
    counts[terms.searchsorted(every), triples & 3] = sums
    return terms, counts
