"""Examples that all come from one site teach that site's habits along with the topic.

The topic's pages on other sites then score far under the examples, so they get an allowance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.page import Page
from models.page.urls import host_of, resolve, site_of
from models.topic.terms import Floats, Terms, term_of

_END_LINES = 4
SIGNATURE_LENGTH = 1 + 2 * _END_LINES
# The part of the way from the cut down to the counterexamples that a page of another site is
# spared: some for any page, and the rest and a little more for a full match of the topic phrase.
_FOR_ANY_PAGE, _FOR_A_MATCH, _FULL_MATCH = 0.35, 0.7, 0.65


@dataclass(frozen=True)
class Home:
    """The sites of the examples."""

    signatures: Terms
    narrowness: float = 0.0
    """From 0 to 1: how far the site alone tells examples from counterexamples."""

    @classmethod
    def of(cls, signatures: Terms, positive: NDArray[np.intp], negative: NDArray[np.intp]) -> Self:
        together = _same_site(signatures, signatures[positive])
        among, count = together[positive], len(positive)
        narrowness = (among.sum() - among.trace()) / max(count * (count - 1), 1)
        narrowness -= together[negative].sum() / max(count * len(negative), 1)
        # A fetched page with the menus of a saved example tells the name of the example's site.
        at_home = signatures[together.any(axis=1)]
        _, first_of_name = np.unique(at_home[:, 0], return_index=True)
        kept = np.concatenate([signatures[positive], at_home[first_of_name]])
        return cls(kept, max(float(narrowness), 0))

    def allowance(self, signatures: Terms, phrase: float | Floats) -> Floats:
        """For each page, as a share of the way from the cut down to the counterexamples."""
        if not self.narrowness:
            return np.zeros(len(signatures))
        is_away = ~_same_site(signatures, self.signatures).any(axis=1)
        share = _FOR_ANY_PAGE + _FOR_A_MATCH * np.minimum(phrase / _FULL_MATCH, 1) ** 2
        return np.asarray(self.narrowness * is_away * share)


def signature_of(page: Page) -> Terms:
    """Hashes of the site's name and of the first and last lines of its menus; 0 where absent."""
    address = resolve("", page.url) or page.canonical
    furniture = list(dict.fromkeys(line.text for line in page.lines if line.boilerplate))
    del furniture[_END_LINES:-_END_LINES]
    texts = [site_of(host_of(address)) if address else "", *furniture]
    return np.array([*map(term_of, texts), *[0] * (SIGNATURE_LENGTH - len(texts))], np.uint32)


def _same_site(these: Terms, those: Terms) -> NDArray[np.bool_]:
    """For each pair of rows of signatures. Names decide if both have one, else shared menus."""
    names, other_names = these[:, :1], those[:, 0]
    lines, other_lines = these[:, None, 1:, None], those[None, :, None, 1:]
    shared = ((lines == other_lines) & (lines > 0)).sum(axis=(2, 3))
    are_named = (names > 0) & (other_names > 0)
    return np.asarray(np.where(are_named, names == other_names, shared >= 2))
