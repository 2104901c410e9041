"""Scores a page from the topic's words alone, in two stages.

The first stage reads words and their vectors, and settles most pages. The others go to the second,
which also runs the sentence model.
"""

import math

from models.embedding import Embedder
from models.topic.combiner import BASE, Score, Signals, Stages
from models.topic.query import Query
from models.topic.reading import Reading
from models.topic.signals import exclusion_signals, quick_signals, sentence_signals
from models.topic.subjects import subjects_of
from models.topic.wording import SEPARATOR, Wording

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
        if wording.wanted:
            whole = Query(subject := _still_wanted(wording), embedder, words)
            self.subjects = subjects_of(subject, embedder, words, stages["list"])
            self.queries = [Query(text, embedder, words) for text in self.subjects] or [whole]
            self.excluded = [query.without(whole) for query in self.excluded]

    def score(self, reading: Reading, setting: str, *, quickly: bool = False) -> Score:
        """Return the page's score for the subject that it is nearest to."""
        first = self._stages[f"{setting}, quick"]
        if not self.queries:
            return first(exclusion_signals(self.excluded, reading))
        if not reading.embedding.any():
            return Score({BASE: _NO_WORDS})
        query, (least, most) = self.nearest(reading), SETTINGS[setting]
        score = first(quick := self.quick_signals(query, reading))
        if quickly or not least < score.log_odds < most:
            return score
        return self._stages[setting](self.all_signals(query, reading, quick))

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


def _still_wanted(wording: Wording) -> str:
    """Return the subject without the entries of its list that are also excluded."""
    excluded = {text.casefold() for text in wording.excluded}
    entries = [entry.strip() for entry in SEPARATOR.split(wording.subject)]
    kept = [entry for entry in entries if entry and entry.casefold() not in excluded]
    has_dropped = any(entry.casefold() in excluded for entry in entries)
    return ", ".join(kept) if kept and has_dropped else wording.subject
