"""Scores a page from the topic's words alone.

The first stage reads words and their vectors, and settles most pages. The others go to the second,
which also runs the sentence model. Further stages follow if the topic names a broad field or
mainly a kind of page, or has a proper name in it.
"""

import math

from models.embedding import Embedder
from models.topic.combiner import BASE, Score, Signals, Stages
from models.topic.fields import WantedField, wanted_field
from models.topic.kinds import WantedKind, wanted_kind
from models.topic.names import WantedNames, wanted_names
from models.topic.query import Query
from models.topic.reading import Reading
from models.topic.signals import (
    exclusion_signals,
    field_signals,
    genre_signals,
    name_signals,
    quick_signals,
    sentence_signals,
    subject_signals,
)
from models.topic.subjects import subjects_of
from models.topic.wording import Wording

SETTINGS = {
    "english": (-2.5, 3.5),
    "same language": (-2.5, 3.5),
    "across languages": (-math.inf, math.inf),
}
"""Each has weights of its own. The second stage is worth its time for a page whose log-odds from
the first lie between these. Across languages, words say too little to settle any page."""


_NO_WORDS = -12.0  # the log-odds of a page without a word, which no fitted case is like


class TopicScorer:
    """A topic, as one model reads it."""

    def __init__(self, wording: Wording, embedder: Embedder, stages: Stages) -> None:
        self.page_type, self._stages, words = wording.page_type, stages, stages["words"]
        self.subjects: list[str] = []
        """Those that the topic lists, if it is a list."""
        self.queries: list[Query] = []
        self.excluded = [Query(text, embedder, words) for text in wording.excluded]
        self.kinds: dict[Query, WantedKind] = {}
        """For each subject that mainly names a kind of page."""
        self.fields: dict[Query, WantedField] = {}
        """For each subject that is a broad field."""
        self.names: dict[Query, WantedNames] = {}
        """For each subject that has a name in it."""
        if wording.wanted:
            whole = Query(subject := wording.subject, embedder, words)
            self.subjects = subjects_of(subject, embedder, words, stages["list"])
            self.queries = [Query(text, embedder, words) for text in self.subjects] or [whole]
            self.excluded = [query.without(whole) for query in self.excluded]
            if not embedder.is_multilingual:
                # `whole` lacks the name of a page type, which is part of what is wanted.
                parts = self.queries if self.subjects else [Query(wording.wanted, embedder, words)]
                kinds = zip(
                    self.queries, (wanted_kind(q, embedder, words) for q in parts), strict=True
                )
                self.kinds = {query: kind for query, kind in kinds if kind}
                self.fields = {q: own for q in self.queries if (own := wanted_field(q, embedder))}
                self.names = {q: n for q in self.queries if (n := wanted_names(q))}

    def score(self, reading: Reading, setting: str, *, quickly: bool = False) -> Score:
        """Return the page's score for the subject that suits it best."""
        if not self.queries:
            return self._stages[f"{setting}, quick"](exclusion_signals(self.excluded, reading))
        if not reading.embedding.any():
            return Score({BASE: _NO_WORDS})
        nearest = self.nearest(reading)
        # No kind of page or field is near its pages in meaning, so each is tried.
        tried = [nearest, *self.kinds, *self.fields] if setting == "english" else [nearest]
        scores = [self._score(query, reading, setting, quickly) for query in dict.fromkeys(tried)]
        return max(scores, key=lambda score: score.log_odds)

    def nearest(self, reading: Reading) -> Query:
        """Return the subject that a page is nearest to."""
        return max(self.queries, key=lambda query: float(query.vector @ reading.embedding))

    def quick_signals(self, query: Query, reading: Reading) -> Signals:
        """Return the input of the first stage."""
        return quick_signals(query, self.excluded, self.page_type, reading)

    def all_signals(self, query: Query, reading: Reading, quick: Signals) -> Signals:
        """Return the input of the second stage."""
        added = sentence_signals(query, self.excluded, reading)
        return {member: quick.get(member, {}) | added.get(member, {}) for member in quick | added}

    def kind_signals(self, kind: WantedKind, reading: Reading, by_words: float) -> Signals:
        """Return the input of the stage for kinds, given the log-odds of the earlier ones."""
        signals = genre_signals(kind, reading, by_words)
        if kind.subject:
            alone = self._stages["english, quick"](quick_signals(kind.subject, [], None, reading))
            signals |= subject_signals(kind, kind.subject, reading, alone.log_odds)
        return signals

    def _score(self, query: Query, reading: Reading, setting: str, quickly: bool) -> Score:
        least, most = SETTINGS[setting]
        stage, signals = self._stages[f"{setting}, quick"], self.quick_signals(query, reading)
        score = stage(signals)
        if not quickly and least < score.log_odds < most:
            stage, signals = self._stages[setting], self.all_signals(query, reading, signals)
            score = stage(signals)
        field, kind, names = self.fields.get(query), self.kinds.get(query), self.names.get(query)
        if not (field or kind or names) or setting != "english":
            return score
        score = stage.add_up(signals)
        if field:
            score = self._stages["field"](field_signals(field, reading, score.log_odds), score)
        if kind:
            score = self._stages["genre"](self.kind_signals(kind, reading, score.log_odds), score)
        if names:
            score = self._stages["name"](name_signals(names, reading, score.log_odds), score)
        return stage.restrict(score, signals)
