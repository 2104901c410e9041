"""The names in a brief topic, such as a maker or a place, and whether a page lacks them.

A page on a Toyota is near to "Volvo reviews" in every other way. But it never says "Volvo".
"""

import re
from typing import NamedTuple

import numpy as np

from models.embedding import Vectors
from models.page.tokens import split_words
from models.topic.query import SAME_WORD, Query, matches
from models.topic.reading import Reading

# A first word before a preposition is no name: "Reviews of films".
_CAPITALISED = re.compile(r"\b[A-Z]\w+\b(?! (?:of|on|about|for|from|with|or|and)\b)")
_LOWER_CASE = re.compile(r"\b[a-z]{3}")
_MOST_WORDS = 7  # in a longer topic, a name is often only an example
_FRAME_LENGTH = 200


class WantedNames(NamedTuple):
    query: Query
    inside: Vectors
    """Whether each term has a capital after the topic's start."""
    first: Vectors
    """How far each term is a first word that is rare and specific, and so may be a name."""

    def lacks(self, reading: Reading) -> tuple[float, float]:
        """Return how far the page's text, title, tags and URL lack each sort of name."""
        page = reading.page
        frame = [page.title, page.url, *reading.tags, *reading.folders]
        own = reading.embedder.lexicon.bags([" ".join(text[:_FRAME_LENGTH] for text in frame)])
        found = [matches(self.query, bags).max(axis=0, initial=0) for bags in (reading.bags, own)]
        is_absent = np.max(found, axis=0) <= SAME_WORD
        if not is_absent[self.inside + self.first > 0].all():  # "World Cup" is "FIFA World Cup"
            return 0.0, 0.0
        return self.query.least_met(self.inside), self.query.least_met(self.first)


def wanted_names(query: Query) -> WantedNames | None:
    """Return the terms that the user has written with a capital, unless all have one."""
    text = query.text
    if len(text.split()) > _MOST_WORDS or not _LOWER_CASE.search(text):
        return None
    opening: list[str] = []
    inside: list[str] = []
    for word in _CAPITALISED.finditer(text):
        (opening if word.start() == 0 and word[0].istitle() else inside).extend(
            split_words(word[0])
        )
    is_first, is_inside = np.isin(query.spellings, opening), np.isin(query.spellings, inside)
    if not (is_first | is_inside).any():
        return None
    first = is_first * (query.term_weights * query.specificity) ** 2
    return WantedNames(query, is_inside.astype(np.float32), first.astype(np.float32))
