"""The whole ensemble, for the pages that one sentence model reads. It never changes once made.

A page's score passes through up to four stages, each a fitted logistic regression that takes the
one before as an input: the topic, the examples, members trained on many examples, and the marks.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from models.embedding import Embedder
from models.page.language import language_of
from models.topic.combiner import BASE, Score, Stages
from models.topic.evidence import Evidence, Memo
from models.topic.labels import Label
from models.topic.languages import setting_of
from models.topic.lessons import Corrections, Examples
from models.topic.paper.voting import Committee
from models.topic.scorer import TopicScorer
from models.topic.terms import Floats
from models.topic.wording import Wording

_MOST_EXAMPLES, _MOST_MARKS = 100, 400  # of a class, and in all: the kernels grow as the square
_UNKNOWN = -3.0
"""Log-odds under which a page is unlike all that the trained members have seen."""


class Ensemble:
    def __init__(
        self,
        wording: Wording,
        languages: frozenset[str],
        labels: Sequence[Label],
        committee: Committee | None,
        embedder: Embedder,
        stages: Stages,
    ) -> None:
        self.embedder, self.committee = embedder, committee
        self.topic = TopicScorer(wording, embedder, stages)
        self._languages, self._stages = languages, stages
        given = [label for label in labels if label.source == "example"]
        self._marks = [label for label in labels if label.source in ("user", "teacher")]
        self.is_imagined = bool(wording.wanted) and not any(label.wanted for label in given)
        """Whether the examples, if there are any, are imagined."""
        if self.is_imagined:  # then a counterexample counts against its like as a mark does
            self._marks = given + self._marks
            given = [label for label in labels if label.source == "imagined"]
        elif not any(label.wanted for label in given):  # the user has marked each as unwanted
            given, self._marks = given + self._marks, []
        self._given = _spread(given, wanted=True) + _spread(given, wanted=False)

    def score(self, evidence: Evidence) -> Score:
        """Return the page's score from all stages."""
        score = self._before_marks(evidence)
        if corrections := self.corrections:
            signals = corrections.signals(evidence.content, score.log_odds)
            return self._stages["corrections"](signals, score)
        return score

    def held_out(self, labels: Sequence[Label]) -> Floats:
        """Return each page's log-odds from the topic and from the examples other than itself."""
        rows, log_odds = {label.key: row for row, label in enumerate(self._given)}, []
        for label in labels:
            predictions = None
            if self.examples and label.key in rows:
                predictions = [own.held_out[rows[label.key]] for own in self.examples.regressions]
            log_odds.append(self._by_examples(self.evidence_of(label), predictions).log_odds)
        return np.array(log_odds)

    def by_topic(self, evidence: Evidence, *, quickly: bool = False) -> Score:
        """Return the page's score from the topic's words alone."""
        setting = setting_of(self._languages, evidence.language, self.embedder)
        return self.topic.score(evidence.reading, setting, quickly=quickly)

    def evidence_of(self, label: Label) -> Evidence:
        """Return a labelled page as the members read it."""
        page, counts = label.document.page, label.document.counts
        evidence = Evidence(page, self.embedder, "", Memo(language=language_of(page)))
        evidence.document, evidence.words = label.document, (counts.terms, counts.counts)
        return evidence

    @cached_property
    def examples(self) -> Examples | None:
        if not any(wanted := [label.wanted for label in self._given]):
            return None
        views, by_topic = [], []
        for label in self._given:
            views.append((evidence := self.evidence_of(label)).views)
            if label.wanted:
                by_topic.append(self.by_topic(evidence, quickly=True).log_odds)
        return Examples(views, np.array(wanted), np.array(by_topic))

    @cached_property
    def corrections(self) -> Corrections | None:
        if not (marks := sorted(self._marks, key=lambda a: a.source != "teacher")[-_MOST_MARKS:]):
            return None
        pages = ((e.content, self._before_marks(e).log_odds) for e in map(self.evidence_of, marks))
        contents, log_odds = zip(*pages, strict=True)
        return Corrections(contents, np.array([mark.wanted for mark in marks]), np.array(log_odds))

    def _by_examples(self, evidence: Evidence, predictions: list[float] | None = None) -> Score:
        score = evidence.by_topic = evidence.by_topic or self.by_topic(evidence)
        if not (examples := self.examples):
            return score
        predictions = predictions or examples.predictions(evidence.views)
        if self.topic.queries:
            stage = self._stages["imagined" if self.is_imagined else "examples and topic"]
            return stage(examples.signals(predictions, score.log_odds), score)
        alone = self._stages["examples"](examples.signals(predictions, 0), Score({}))
        exclusion = score.terms.get("not_excluded")
        return alone if exclusion is None else alone.provided("not_excluded", exclusion)

    def _before_marks(self, evidence: Evidence) -> Score:
        score = self._by_examples(evidence)
        if not self.committee:
            return score
        (*weights, own), intercept, _ = self.committee.combiner
        votes = self.committee.log_odds(evidence.document.counts)
        # The user's pages seldom hold an excluded one, so they cannot tell that term's weight.
        terms = {m: term * (1 if m == "not_excluded" else own) for m, term in score.terms.items()}
        terms |= {name: weight * votes[name] for name, weight in zip(votes, weights, strict=True)}
        terms[BASE] += intercept
        terms["examples"] += min(score.log_odds - _UNKNOWN, 0)
        return Score(terms)


def _spread(labels: list[Label], *, wanted: bool) -> list[Label]:
    """Return the labels of one class, or an even choice of them if they are too many."""
    own = [label for label in labels if label.wanted == wanted]
    return own[:: math.ceil(len(own) / _MOST_EXAMPLES) or 1]
