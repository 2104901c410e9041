"""What each member of the ensemble measures of a page, given a topic. No signal names a word."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.embedding import Vectors
from models.topic.combiner import BASE, EARLIER, KEPT, Signals
from models.topic.fields import WantedField
from models.topic.kinds import WantedKind
from models.topic.names import WantedNames
from models.topic.query import SAME_WORD, Query, matches
from models.topic.reading import ADDRESS, BODY, LEAD, TITLE, Reading

_SURE, _MOST_DOUBT = 3.0, 8.0  # log-odds
_RIVALS = 5
_SHORT_TEXT = 100  # words that are added to each length, so that a short text is not taken as full
_RARE, _FREQUENT = 0.002, 0.012  # shares of a text's words


class _Found:
    """For each term of a query, how well the parts of a page have it, from 0 to 1."""

    def __init__(self, query: Query, reading: Reading) -> None:
        every = matches(query, reading.bags)
        rows = np.flatnonzero(every.any(axis=1))
        near, counts = every[rows], reading.bags.counts[:, rows]
        self.best = ((counts > 0)[..., None] * near).max(axis=1, initial=0)
        self.named = np.maximum(self.best[TITLE], self.best[ADDRESS])
        self.density = counts[BODY] @ near**2 / (reading.bags.counts[BODY].sum() + _SHORT_TEXT)
        self.body = self.density / (self.density + _RARE)
        mentions = (counts[BODY] + 3 * counts[TITLE]) @ (near > SAME_WORD)
        self.lacking = 1 / (1 + mentions)
        """How far the term itself is absent. Coffee is near tea, but is no tea."""
        weights = reading.bags.weights
        covered = counts[TITLE] @ (near.max(axis=1) * weights[rows])
        self.title_share = covered / (reading.bags.counts[TITLE] @ weights + 0.25)


# Each stage asks about the same page again.
_found = lru_cache(maxsize=4)(_Found)


def quick_signals(
    query: Query, excluded: Sequence[Query], page_type: str | None, reading: Reading
) -> Signals:
    """Return the signals that need no run of the sentence model."""
    found, cosine = _found(query, reading), float(reading.embedding @ query.vector)
    context = _context(query)
    signals = {
        "phrase": _phrase(query, found),
        "meaning": _meaning(query, reading, cosine, context),
        "filing": _filing(query, reading),
        "page_type": _page_type(page_type, reading),
        BASE: context,
    }
    return signals | exclusion_signals(excluded, reading)


def exclusion_signals(excluded: Sequence[Query], reading: Reading) -> Signals:
    """Return how far the page is about any of the excluded subjects."""
    rows = [_exclusion(query, reading) for query in excluded]
    return (
        {"not_excluded": {name: max(row[name] for row in rows) for name in rows[0]}} if rows else {}
    )


def sentence_signals(query: Query, excluded: Sequence[Query], reading: Reading) -> Signals:
    """Return what the sentence model adds to `quick_signals`."""
    summary, subjects = reading.summary, reading.embedder.subjects
    whole, gist = float(summary @ query.sentence), float(summary @ query.gist)
    own, others, context = subjects @ query.gist, subjects @ summary, _context(query)
    lacking = _found(query, reading).lacking
    rivals = np.sort(others[own < max(0.3, float(np.median(own)))])
    signals = {
        "sentence": {
            "whole": whole,
            "keywords": gist,
            "rivals": float(rivals[-_RIVALS:].mean()),
            "same field": float(_softmax(others) @ (own - 0.25).clip(0)),
            "broad topic": gist * float(own.max()),
            "long topic": gist * context["terms"],
            "rare topic": gist * context["rarity"],
            "kind of page": gist * context["kind share"],
            "missing sense": query.least_met((query.gist_omissions @ summary).clip(0) * lacking),
        },
        BASE: {
            "sentence breadth": float(own.max()),
            "agreement": float(query.sentence @ query.gist),
        },
    }
    if excluded:
        nearest = max(float(summary @ other.gist) for other in excluded)
        margin = nearest - max(whole, gist)
        signals["not_excluded"] = {"nearer": max(margin, 0), "near": max(nearest - 0.35, 0)}
    return signals


def field_signals(field: WantedField, reading: Reading, by_words: float) -> Signals:
    """Return the signals for a broad field. They weigh against `by_words` as far as it leads."""
    lead = field.lead
    return {
        EARLIER: {KEPT: by_words * (1 - lead), "score": by_words * lead},
        "field": {"subject": lead * field.log_odds(reading.embedding), "breadth": lead},
    }


def genre_signals(kind: WantedKind, reading: Reading, by_subject: float) -> Signals:
    """Return the signals for a kind of page. They replace `by_subject` as far as the kind leads."""
    lead = kind.lead * (1 - _lack_of_subject(kind, reading))  # no soup, so no soup recipe
    cues = {name: lead * value for name, value in kind.genre.cues(reading).items()}
    return {
        EARLIER: {KEPT: by_subject * (1 - lead), "score": by_subject * lead},
        "genre": cues | {"doubt": -lead},
    }


def name_signals(names: WantedNames, reading: Reading, earlier: float) -> Signals:
    """Return how far a page lacks a name that the topic needs."""
    inside, first = names.lacks(reading)
    return {EARLIER: {KEPT: earlier}, "name": {"inside": -inside, "first": -first}}


def subject_signals(kind: WantedKind, subject: Query, reading: Reading, alone: float) -> Signals:
    """Return how far a page is off a kind's subject, given its log-odds for that alone.

    On a site of recipes, the word "recipes" says nothing about which of them are soups.
    """
    query, doubt = kind.query, min(max(_SURE - alone, 0), _MOST_DOUBT)
    share = float(kind.narrowing @ query.shares * (query.shares @ query.shares))
    lack = _lack_of_subject(kind, reading)
    specificity = float(subject.specificity @ subject.shares)
    return {"subject": {"alone": -doubt * share * specificity, "absent": -lack * share}}


def _lack_of_subject(kind: WantedKind, reading: Reading) -> float:
    return kind.query.least_met(kind.narrowing * _found(kind.query, reading).lacking)


def _phrase(query: Query, found: _Found) -> dict[str, float]:
    shares = query.shares
    anywhere = np.maximum(found.named, found.body / 2)
    kind = query.genres * shares / (query.genres @ shares + 0.02)
    absent = (1 - found.best[BODY].clip(0, 0.6) / 0.6) * (1 - found.named)
    no_subject = found.lacking * (1 - query.genres)
    early = np.maximum(found.named, found.best[LEAD])
    lacking = (found.best[BODY] < 0.9) * (1 - found.named) * query.specificity
    return {
        "lead": float(found.best[LEAD] @ shares),
        "present": float(found.best[BODY] @ shares),
        "body": float(found.body @ shares),
        "share of title": float(found.title_share),
        "all terms": math.exp(np.log(anywhere + 0.05) @ shares),
        "missing word": query.least_met(absent),
        "missing subject": query.least_met(no_subject * query.specificity),
        "missing beside a kind": query.least_met(no_subject) * float(found.named @ kind),
        "missing specific terms": float(lacking @ shares),
        "missing from the title": query.least_met(1 - found.named) * float(found.named @ shares),
        "missing from the lead": query.least_met(1 - early) * float(found.best[LEAD] @ shares),
        "kind in title": float(found.named @ kind),
        "title of a kind": float(found.named @ shares * (query.genres @ shares)),
    }


def _meaning(
    query: Query, reading: Reading, cosine: float, context: dict[str, float]
) -> dict[str, float]:
    bags = reading.bags
    by_word, counts = bags.vectors @ query.vector, bags.counts[BODY]
    related = ((by_word - 0.15) / 0.15).clip(0, 1) * bags.weights
    rivals = np.sort(reading.subjects[query.is_rival])
    title, lead, _, address = (reading.embeddings @ query.vector).tolist()
    field = _softmax(reading.subjects)
    return {
        "page": cosine,
        "near": max(cosine - 0.35, 0),
        "far": min(cosine - 0.2, 0),
        "title": max(title, address),
        "lead": lead,
        "related words": math.sqrt(counts @ related / (counts @ bags.weights + 20)),
        "distinct related words": math.log1p((counts > 0) @ related) / 3,
        "rivals": float(rivals[-_RIVALS:].mean()),
        "nearest subject": float(reading.subjects.max()),
        "same field": float(field @ (query.subjects - 0.25).clip(0)),
        "long topic": cosine * context["terms"],
        "rare topic": cosine * context["rarity"],
        "kind of page": cosine * context["kind"],
    }


def _filing(query: Query, reading: Reading) -> dict[str, float]:
    """Measure each name against the whole subject, so that a stray word of the topic is little."""
    cosines, count = (reading.names @ query.vector).tolist(), len(reading.tags)
    tag, folder = max(cosines[:count], default=0), max(cosines[count:], default=0)
    return {
        "tag": max(tag - 0.2, 0),
        "close tag": max(tag - 0.5, 0),
        "same tag": max(tag - 0.75, 0),
        "tag of a field": max(tag - 0.3, 0) * float(query.subjects.max()),
        "folder": max(folder - 0.2, 0),
        "close folder": max(folder - 0.5, 0),
    }


def _page_type(wanted: str | None, reading: Reading) -> dict[str, float]:
    page, words = reading.page, float(reading.bags.counts[BODY].sum())
    return {
        "named type": float(page.page_type == wanted and wanted is not None),
        "other type": float(wanted is not None and page.page_type not in (wanted, None)),
        # A listing is turned away for its type. Its score still tells whether its links are good.
        "like a listing": (page.listing_probability or 0) * (page.page_type != "listing"),
        "short": 40 / (words + 40),
    }


def _softmax(cosines: Vectors) -> Vectors:
    """Return how likely each general subject is to be the page's."""
    odds = np.exp((cosines - cosines.max()) / 0.05)
    return np.asarray(odds / odds.sum())


def _exclusion(query: Query, reading: Reading) -> dict[str, float]:
    found, shares = _found(query, reading), query.shares
    frequent = found.density / (found.density + _FREQUENT)
    return {
        "title": float(found.named @ shares) ** 2,
        "body": float(frequent @ shares) ** 2,
        "meaning": max(float(reading.embedding @ query.vector) - 0.15, 0),
        "mentions": float(found.body @ shares) ** 2,
        "lead": float(found.best[LEAD] @ shares) ** 2,
        "name": max(float((reading.names @ query.vector).max(initial=0)) - 0.4, 0),
    }


@lru_cache(maxsize=4_096)
def _context(query: Query) -> dict[str, float]:
    return {
        "intercept": 1.0,
        "breadth": float(query.subjects.max()),
        "fields": math.log1p((query.subjects - 0.2).clip(0).sum()),
        "rarity": query.rarity,
        "words": math.log(len(query.word_weights)),
        "kind share": float(query.genres @ query.shares),
        "terms": -math.log(query.shares @ query.shares),
        "coherence": float(query.shares @ query.terms @ query.vector),
        "kind": float((query.genres * (8 * query.shares).clip(max=1)).max()),
    }
