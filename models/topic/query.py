"""A topic's text as weighted words. A fitted model tells its subject from mere remarks."""

import re
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from models.embedding import Bags, Embedder, Vectors, unit
from models.logistic import sigmoid
from models.page.tokens import split_words
from models.topic.combiner import Stage
from models.topic.function_words import is_function_word
from models.topic.wording import SEPARATOR, sentences

SAME_WORD = 0.6
"""From here on, `matches` takes two words for the same."""
_MAX_TERMS = 12
_MAX_OMITTED = 4  # each takes a run of the sentence model
_TOKENS = 128
_CHANCE = 0.3
"""The cosine that two unrelated words can reach."""
_FAR = 0.35
"""The cosine under which a general subject is another than the topic's."""
_WORD_LISTS = {
    "asking": "looking want need please find anything about collect interested give show",
    "medium": "page pages article articles post posts text news story stories information material "
    "site website blog content",
    "type": "forum threads discussions questions answers q replies community users product shop "
    "shops online selling buy item single price store cart",
    "genre": "announcement review tutorial guide recipe profile biography faq questions interview "
    "advert obituary report documentation reference manual example list homepage event talk "
    "seminar comparison notes assignment catalogue policy",
}
_ASPECTS = re.compile(r"[:(]| - |such as|including|e\.g\.")
_FIRST_PERSON = frozenset(["i", "my", "we", "our"])
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')


class Query:
    """One subject. Its `terms` are its weightiest words, one for each stem."""

    def __init__(self, text: str, embedder: Embedder, word_model: Stage) -> None:
        self.text, self._embedder = text, embedder
        self.reads_compounds = embedder.is_multilingual
        self._words = words = QueryWords(text, embedder)
        (weights,) = word_model.weights.values()
        log_odds = np.asarray(sum(weights[name] * value for name, value in words.signals.items()))
        self.word_weights: Vectors = (sigmoid(log_odds) * words.bags.weights).astype(np.float32)
        """For each word of the text."""
        self.vector: Vectors = unit(self.word_weights @ words.bags.vectors)
        stems, first, groups = np.unique(words.bags.stems, return_index=True, return_inverse=True)
        totals = np.bincount(groups, self.word_weights).astype(np.float32)
        best = np.argsort(-totals, kind="stable")[:_MAX_TERMS]
        self.stems: NDArray[np.uint32] = stems[best]
        self.terms: Vectors = words.bags.vectors[first[best]]
        self.shares: Vectors = totals[best] / totals[best].sum()
        self.genres: Vectors = words.signals["genre"][first[best]].astype(np.float32)
        """How far each term names a kind of page, from 0 to 1."""
        self.spellings: list[str] = words.bags.words[first[best]].tolist()
        self.phrases = self._phrases()
        """For each phrase that could name the subject alone, how much it needs each term.
        The last is the whole text."""
        self.term_weights: Vectors = words.bags.weights[first[best]]
        """How rare each term is."""
        self.rarity = float(self.term_weights @ self.shares)
        self.specificity = (1 - (self.terms @ embedder.subjects_by_words.T).max(axis=1)).clip(0)
        """How far each term is from all general subjects. A page seldom names its general one."""
        self.subjects = embedder.subjects_by_words @ self.vector
        self.is_rival = self.subjects < max(_FAR, float(np.median(self.subjects)))

    @cached_property
    def sentence(self) -> Vectors:
        """The sentence model's vector for the whole text."""
        return self._embedder.embed(self.text, _TOKENS)

    @cached_property
    def gist(self) -> Vectors:
        """The sentence model's vector for the keywords alone."""
        return self._embedder.embed(self.keywords, _TOKENS)

    @cached_property
    def gist_omissions(self) -> Vectors:
        """How `gist` changes when each of the weightiest terms is left out."""
        changes, words = (
            np.zeros((len(self.terms), len(self.gist)), np.float32),
            self.keywords.split(),
        )
        for row, term in enumerate(self.spellings[:_MAX_OMITTED]):
            if term in words and len(words) > 1:
                rest = " ".join(word for word in words if word != term)
                changes[row] = self._embedder.embed(rest, _TOKENS) - self.gist
        return changes

    def least_met(self, lacks: Vectors) -> float:
        """Return the greatest lack of a needed term, in the phrase that a page suits best."""
        return float((self.phrases * lacks).max(axis=1).min())

    @cached_property
    def keywords(self) -> str:
        """The few words that weigh most, in their order."""
        weights = self.word_weights
        least = max(weights.max() / 5, np.sort(weights)[-8:][0])
        return " ".join(dict.fromkeys(self._words.bags.words[weights >= least]))

    @cached_property
    def initialisms(self) -> dict[str, str]:
        """The runs of three or four weighty words, by their first letters, as a menu has them."""
        words = self._words.bags.words.tolist()
        is_weighty = self.word_weights >= self.word_weights.max() / 10
        runs = [
            words[start : start + size]
            for size in (3, 4)
            for start in range(len(words) - size + 1)
            if is_weighty[start : start + size].all()
        ]
        short = {"".join(word[0] for word in run): " ".join(run) for run in runs}
        is_word = self._embedder.tokenizer.token_to_id
        return {letters: run for letters, run in short.items() if is_word(letters) is None}

    def _phrases(self) -> Vectors:
        """What follows a colon only lists aspects, unless little stands before it."""

        def shares_in(text: str) -> Vectors:
            return self.shares * np.isin(self.stems, self._embedder.lexicon.bags([text]).stems)

        head = _ASPECTS.split(self.text)[0]
        parts = SEPARATOR.split(head if shares_in(head).max() > self.shares[0] / 2 else self.text)
        rows = np.array([shares_in(part) for part in parts[:_MAX_TERMS]] + [self.shares])
        rows = rows[rows.max(axis=1) > self.shares[0] / 2]
        return np.asarray(rows / rows.max(axis=1, keepdims=True))

    def without(self, other: "Query") -> "Query":
        """Take out what this has in common with another: among birds, "prey" tells raptors."""
        is_own = ~np.isin(self.stems, other.stems)
        shares = self.shares * (1 - (self.terms @ other.vector).clip(0)) * is_own + 1e-4
        self.shares = shares / shares.sum()
        self.vector = unit(self.vector - (self.vector @ other.vector) * other.vector)
        return self


def matches(query: Query, bags: Bags) -> Vectors:
    """Return how well each word (row) matches each term, from 0 to 1."""
    near = ((bags.vectors @ query.terms.T - _CHANCE) / (1 - _CHANCE)).clip(0)
    is_same = bags.stems[:, None] == query.stems
    for column, term in enumerate(query.spellings if query.reads_compounds else ()):
        if len(term) > 3:  # a Wohnungsbrand is a Brand
            is_same[:, column] |= np.array([word.endswith(term) for word in bags.words], bool)
    return np.asarray(np.maximum(near, is_same))


class QueryWords:
    """The words of a text in their order, with the signals that tell how much each matters."""

    def __init__(self, text: str, embedder: Embedder) -> None:
        parts = sentences(text) or [text]
        numbers, self.bags = embedder.lexicon.sequences(parts)
        words, vectors, weights = self.bags.words.tolist(), self.bags.vectors, self.bags.weights
        is_same = self.bags.stems[:, None] == self.bags.stems
        cosines = vectors @ vectors.T * ~is_same
        others = unit(weights @ vectors - weights[:, None] * vectors)
        near = {
            name: ((vectors @ listed.T).max(axis=1) - 0.4).clip(0, 0.3) / 0.3
            for name, listed in _listed_words(embedder).items()
        }

        def follows(is_cue: NDArray[np.bool_], reach: int = len(words)) -> NDArray[np.bool_]:
            gaps = np.subtract.outer(*[np.arange(len(words))] * 2)
            is_near = (gaps > 0) & (gaps <= reach) & (numbers[:, None] == numbers)
            return np.asarray((is_near & is_cue).any(axis=1))

        is_asked = follows(near["asking"] + near["medium"] > 0.9)
        is_personal = np.isin(numbers, numbers[np.isin(words, list(_FIRST_PERSON))])
        names = re.findall(r"(?<=\w )[A-Z]\w+", text)
        self.signals: dict[str, NDArray[np.floating | np.bool_]] = near | {
            "intercept": np.ones(len(words)),
            "rarity": weights,
            "coherence": (vectors * others).sum(axis=1),
            "nearest word": (cosines * weights).max(axis=1),
            "nearest subject": (vectors @ embedder.subjects_by_words.T).max(axis=1),
            "repeated": is_same.sum(axis=1) > 1,
            "function word": np.array([is_function_word(word, "en") for word in words]),
            "introduction": (numbers == 0) & is_personal & (len(parts) > 1),
            "afterthought": (numbers > 0) & ~np.isin(numbers, numbers[is_asked]),
            "asked for": is_asked,
            "quoted": np.isin(words, split_words(" ".join(_QUOTED.findall(text)))),
            "name": np.isin(words, split_words(" ".join(names))),
            "after about": follows(np.isin(words, ["about", "on"]), 3),
            "after a colon": ~np.isin(words, split_words(_ASPECTS.split(text)[0])),
            "background": is_personal & ~is_asked,
        }


@cache
def _listed_words(embedder: Embedder) -> dict[str, Vectors]:
    return {name: embedder.lexicon.bags([words]).vectors for name, words in _WORD_LISTS.items()}
