"""Scores a page from the topic's words alone.

The first stage reads words and their vectors, and settles most pages. The others go to the second,
which also runs the sentence model. A third follows if the topic mainly names a kind of page.
"""

import math

from models.embedding import Embedder
from models.topic.combiner import BASE, Score, Signals, Stages
from models.topic.kinds import WantedKind, wanted_kind
from models.topic.query import Query
from models.topic.reading import Reading
from models.topic.signals import (
    exclusion_signals,
    genre_signals,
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

    def score(self, reading: Reading, setting: str, *, quickly: bool = False) -> Score:
        """Return the page's score for the subject that suits it best."""
        if not self.queries:
            return self._stages[f"{setting}, quick"](exclusion_signals(self.excluded, reading))
        if not reading.embedding.any():
            return Score({BASE: _NO_WORDS})
        nearest = self.nearest(reading)
        # No kind of page is near its pages in meaning, so each is tried.
        tried = dict.fromkeys([nearest, *self.kinds] if setting == "english" else [nearest])
        scores = [self._score(query, reading, setting, quickly) for query in tried]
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
        """Return the input of the third stage, given the log-odds of the earlier ones."""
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
        if query not in self.kinds or setting != "english":
            return score
        whole = stage.add_up(signals)
        by_kind = self.kind_signals(self.kinds[query], reading, whole.log_odds)
        return stage.restrict(self._stages["genre"](by_kind, whole), signals)
