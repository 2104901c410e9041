"""Says why a page got its score, from the score's own terms."""

from collections import defaultdict

import numpy as np

from models.page.tokens import is_unspaced
from models.topic.combiner import BASE, Score
from models.topic.ensemble import Ensemble
from models.topic.evidence import Evidence
from models.topic.function_words import is_function_word
from models.topic.query import matches
from models.topic.reading import BODY, TITLE
from models.topic.terms import spellings

_WORDS = 10
_SLIGHT = 0.02  # log-odds
_PLAIN = 0.4  # the weight under which a word is too common to tell a reader anything
_PHRASES = {
    "phrase": ("uses the topic's words", "has few of the topic's words"),
    "meaning": ("its vocabulary fits the topic", "its vocabulary fits other subjects better"),
    "sentence": ("its title and opening fit the topic", "its title and opening are off the topic"),
    "filing": ("filed under {name}", "tagged with other subjects"),
    "page_type": ("has a text of its own", "too short, or much like a listing"),
    "named type": ("is the type of page asked for", "is not the type of page asked for"),
    "field": ("its subject lies in the field asked for", "its subject lies in another field"),
    "genre": ("reads like the kind of page asked for", "is not the kind of page asked for"),
    "subject": ("", "is not about the subject asked for"),
    "name": ("", "lacks a name that the topic has"),
    "not_excluded": ("", "excluded: {excluded}"),
    "examples": ("worded like the examples", "worded unlike the examples"),
    "imagined": ("like the pages that the teacher imagined", "unlike the pages that it imagined"),
    "layout": ("laid out like the examples", "laid out unlike the examples"),
    "corrections": ("like pages marked as wanted", "like pages marked as unwanted"),
}
"""By member, what its term means when it is positive, and when it is negative."""


def reason_for(ensemble: Ensemble, evidence: Evidence, score: Score, is_kept: bool) -> str:
    """Return the largest term that speaks for the verdict, and the next if that is close."""
    sizes: dict[str, float] = defaultdict(float)
    for member, term in score.terms.items():
        if member != BASE:
            sizes[_phrase_for(member, ensemble)] += term if is_kept else -term
    ranked = sorted((name for name in sizes if sizes[name] > 0), key=lambda name: -sizes[name])
    chosen = [name for name in ranked[:2] if sizes[name] >= sizes[ranked[0]] / 2]
    reasons = "; ".join(_PHRASES[name][not is_kept] for name in chosen)
    reading, topic = evidence.reading, ensemble.topic
    names = dict.fromkeys(["name", "excluded"], "")
    if len(reading.names) and topic.queries:
        best = (reading.names @ topic.nearest(reading).vector).argmax()
        names["name"] = [*reading.tags, *reading.folders][best]
    if topic.excluded:
        names["excluded"] = max(topic.excluded, key=lambda q: q.vector @ reading.embedding).text
    return reasons.format_map(names) or "a close call: nothing speaks clearly for or against it"


def telling_words(ensemble: Ensemble, evidence: Evidence, score: Score) -> list[tuple[str, float]]:
    """Return the words that weighed most. Each has its share of the terms of the score."""
    bags, language = evidence.reading.bags, evidence.language or "en"
    parts = np.zeros(len(bags.words))
    if ensemble.topic.queries and (size := _size(score, "phrase", "meaning", "sentence", "field")):
        query = ensemble.topic.nearest(evidence.reading)
        near = matches(query, bags) ** 2 @ query.shares
        near += (bags.vectors @ query.vector - 0.25).clip(0) ** 2
        near *= np.log1p(bags.counts[BODY] + 3 * bags.counts[TITLE])
        parts += size * near / (near.sum() + 0.1)
    for query in ensemble.topic.excluded:
        near = matches(query, bags) ** 2 @ query.shares * (bags.counts[BODY] > 0)
        parts -= _size(score, "not_excluded") * near / (near.sum() + 0.1)
    by_word = dict(zip(bags.words.tolist(), parts.tolist(), strict=True))
    spelled = spellings(sorted(by_word), language)
    for term, part in _learned_terms(ensemble, evidence, score).items():
        if term in spelled:
            by_word[spelled[term]] += part
    telling = [
        (word, by_word[word])
        for word, weight in zip(bags.words.tolist(), bags.weights.tolist(), strict=True)
        if abs(by_word[word]) >= _SLIGHT and weight >= _PLAIN and _is_telling(word, language)
    ]
    return sorted(telling, key=lambda pair: (-round(abs(pair[1]), 4), pair[0]))[:_WORDS]


def _learned_terms(ensemble: Ensemble, evidence: Evidence, score: Score) -> dict[int, float]:
    """Return what each term adds through the examples, the marks and the trained members."""
    by_term: dict[int, float] = defaultdict(float)
    if ensemble.committee:
        by_term |= ensemble.committee.contributions(evidence.document.counts)
    for member in ("examples", "corrections"):
        if (size := _size(score, member)) and (lessons := getattr(ensemble, member)):
            parts = lessons.regressions[0].parts(evidence.content)
            parts *= size / (np.abs(parts).sum() / 2 + 1e-9)
            for term, part in zip(evidence.content.terms.tolist(), parts, strict=True):
                by_term[term] += part
    return by_term


def _size(score: Score, *members: str) -> float:
    return sum(abs(score.terms.get(member, 0.0)) for member in members)


def _phrase_for(member: str, ensemble: Ensemble) -> str:
    if member == "page_type" and ensemble.topic.page_type:
        return "named type"
    if member in ("examples", "layout") and ensemble.is_imagined:
        return "imagined"
    return member if member in _PHRASES else "layout" if member.endswith("meta") else "examples"


def _is_telling(word: str, language: str) -> bool:
    is_long = len(word) > 2 or bool(is_unspaced(word))
    return is_long and not word.isdigit() and not is_function_word(word, language)
