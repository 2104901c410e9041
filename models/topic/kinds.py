"""Tells how far a topic asks for a kind of page, and how far for a subject."""

from typing import NamedTuple

import numpy as np

from models.embedding import Embedder, Vectors
from models.topic.combiner import Stage
from models.topic.genres import Genre, genres_in
from models.topic.query import SAME_WORD, Query, matches

_IN_PASSING, _ALONE = 0.35, 0.75
"""The shares of a topic's weight between which its kind of page takes the lead."""
_FEW_TERMS = 3.4  # of equal weight; in a longer topic, other words may only describe the kind


class WantedKind(NamedTuple):
    genre: Genre
    query: Query
    lead: float
    """1 for "job adverts", and less for "job adverts for nurses"."""
    narrowing: Vectors
    """How much each of the query's terms narrows the kind, from 0 to 1."""
    subject: Query | None
    """The words that narrow it, as a topic of their own: "nurses"."""


def wanted_kind(query: Query, embedder: Embedder, word_model: Stage) -> WantedKind | None:
    """Return the kind of page that a query mainly asks for, if there is one."""
    kinds = [_weighed(genre, query, embedder, word_model) for genre in genres_in(query.text)]
    return max((kind for kind in kinds if kind.lead), key=lambda kind: kind.lead, default=None)


def _weighed(genre: Genre, query: Query, embedder: Embedder, word_model: Stage) -> WantedKind:
    words = embedder.lexicon.bags([" ".join(genre.names + genre.headings)])
    of_the_kind = matches(query, words).max(axis=0)
    lead = np.interp(of_the_kind @ query.shares, [_IN_PASSING, _ALONE], [0, 1])
    others = {
        term for term, match in zip(query.spellings, of_the_kind, strict=True) if match < SAME_WORD
    }
    text = " ".join(word for word in query.keywords.split() if word in others)
    is_brief = 1 / (query.shares @ query.shares) < _FEW_TERMS
    subject = Query(text, embedder, word_model) if text and is_brief else None
    return WantedKind(genre, query, float(lead), 1 - of_the_kind**2, subject)
