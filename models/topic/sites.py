"""Raises the scores of other sites' pages when all the examples come from one site.

Such examples teach that site's habits along with the topic.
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
# Allowances for any page of another site, and in addition for a full match of the topic phrase.
_FOR_ANY_PAGE, _FOR_A_MATCH, _FULL_MATCH = 0.35, 0.7, 0.65


@dataclass(frozen=True)
class ExampleSites:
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
        """Return each page's allowance, as a share of the gap between the classes."""
        if not self.narrowness:
            return np.zeros(len(signatures))
        is_away = ~_same_site(signatures, self.signatures).any(axis=1)
        share = _FOR_ANY_PAGE + _FOR_A_MATCH * np.minimum(phrase / _FULL_MATCH, 1) ** 2
        return np.asarray(self.narrowness * is_away * share)


def signature_of(page: Page) -> Terms:
    """Return hashes of the site's name and its first and last menu lines; 0 where absent."""
    url = resolve("", page.url) or page.canonical
    boilerplate = list(dict.fromkeys(line.text for line in page.lines if line.boilerplate))
    del boilerplate[_END_LINES:-_END_LINES]
    texts = [site_of(host_of(url)) if url else "", *boilerplate]
    return np.array([*map(term_of, texts), *[0] * (SIGNATURE_LENGTH - len(texts))], np.uint32)


def _same_site(these: Terms, those: Terms) -> NDArray[np.bool_]:
    """Return which pairs share a site: by name if both have one, else by their menus."""
    names, other_names = these[:, :1], those[:, 0]
    lines, other_lines = these[:, None, 1:, None], those[None, :, None, 1:]
    shared = ((lines == other_lines) & (lines > 0)).sum(axis=(2, 3))
    are_named = (names > 0) & (other_names > 0)
    return np.asarray(np.where(are_named, names == other_names, shared >= 2))
