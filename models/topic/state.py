"""Everything that a trained filter knows, and the steps that change it."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Self

import numpy as np

from models.errors import FocusError
from models.page import Page
from models.storage import State
from models.topic.brief import Brief
from models.topic.combiner import Combiner
from models.topic.ensemble.training_set import TrainingSet
from models.topic.ensemble.voting import Ensemble
from models.topic.features import Extractor, PageFeatures
from models.topic.options import FilterOptions
from models.topic.query import SIGNALS
from models.topic.sample import CORRECTED, CRAWLED, GIVEN, TAUGHT, Kind, Sample
from models.topic.self_training import MEMBERS, Fit, complete, exclusion, fit
from models.topic.sites import Sites
from models.topic.terms import Floats

_SHORTEST_WAIT, _LONGEST_WAIT = 4, 100
"""Pages between two fits. In between these, the wait is a fifth of the crawl so far."""
_FIRST_TRAINING, _TRAINING_GROWTH = 60, 3
"""The paper's members train slowly: after so many pages, then when the crawl has grown so much."""
_FEWEST_TO_TRAIN = 5
_MANY_LABELS = (25, 60)
"""Pages in the smaller class from which the trained members gain weight, and decide alone."""
_CRAWL_SHARE, _HALF_LEARNED = 0.7, 10
"""How much of that weight a crawl takes back, and the crawled pages that take half as much."""
_CORRECTION_WEIGHT = 3.0
_HOPELESS = 0.2
"""Under this score the trained members are not asked while they have few labels: they cost most,
and their weight is then too small to lift such a page to 0.5."""
_ENOUGH_TO_TELL, _LITTLE = 50, 0.03
_CLEAR_MATCH = 0.85
"""Judged by words alone, the pages nearest to a topic that is absent seldom score this much."""
_OWN_LABEL = {Kind.TAUGHT_RIGHT: 0.9, Kind.TAUGHT_WRONG: 0.1}
_OWN_LABEL |= {Kind.CORRECTED_RIGHT: 1.0, Kind.CORRECTED_WRONG: 0.0}
_RIDGE, _TRAINED = MEMBERS.index("ridge"), MEMBERS.index("trained")


class FilterState:
    def __init__(self, options: FilterOptions, brief: Brief) -> None:
        self.options, self.extractor = options, Extractor(options, brief)
        self.sample = Sample(options.random_seed, self.extractor.embedder.dimensions)
        self.labelled, self.crawled = TrainingSet(), TrainingSet()
        """The term counts of the user's pages, and of the sample's others."""
        self.trained: Ensemble | None = None
        self.accepted = np.zeros(max(len(self.extractor.wanted.topics), 1), np.int64)
        """For each topic, how many of the observed pages were on it."""
        self.needs = np.ones(len(self.accepted))
        """For each topic, 1, or less if it has more than its share of those pages."""
        self.observed = self._clear_matches = self._fitted_at = self._trained_at = 0
        self.refit()

    def score(self, features: PageFeatures) -> tuple[float, dict[str, float]]:
        """Return the page's probability, and the log-odds of each member that has a vote."""
        is_stack = self.options.method == "stack"
        votes = {name: s.log_odds(features) for name, s in self.fit.scorers.items() if is_stack}
        inputs, combiner = np.array([votes.get(name, 0.0) for name in MEMBERS]), self.combiner
        complete(inputs, self.fit.fallback[features.topic])
        if is_stack:
            votes["ridge"] = float(inputs[_RIDGE])
        score = float(combiner(inputs))
        if self.trained and (self.trained_share or score > _HOPELESS):
            own = {name: member.log_odds(features) for name, member in self.trained.members.items()}
            log_odds, votes = np.array(list(own.values())), votes | own
            inputs[_TRAINED] = self.trained.combiner.log_odds(log_odds)
            if not self.trained_share:  # or members with few labels would be too sure
                inputs[_TRAINED] = inputs[_TRAINED].clip(-5, 5)
            score = float(combiner(inputs) if is_stack else self.trained.combiner(log_odds))
        score *= 1 - float(exclusion(features.signals))
        if "corrections" in votes:
            score = _OWN_LABEL.get(self.kind_of(features), score)
        return score, votes

    def kind_of(self, features: PageFeatures) -> Kind:
        """Return the source of the page's label, or `REJECTED` if the sample lacks the page."""
        kinds = self.sample.kinds[self.sample.keys == features.key]
        return Kind(kinds[0]) if len(kinds) else Kind.REJECTED

    def add(self, features: PageFeatures, kind: Kind) -> None:
        """Store a labelled page. Verdicts change only at `refit`."""
        if self.sample.offer(features, kind) and kind in (*CRAWLED, *TAUGHT):
            self.crawled.add(features.counts, False)
        if kind in (*GIVEN, *CORRECTED):
            weight = _CORRECTION_WEIGHT if kind in CORRECTED else 1.0
            self.labelled.add(features.counts, kind % 2 == 0, weight)
        if kind in GIVEN:
            self.extractor.languages[features.language] += 1

    def observe(self, page: Page, score: float, learns: bool) -> None:
        """Record a crawled page, and store it for self-training if `learns`."""
        features = self.extractor(page)
        self.extractor.observe(features)
        if learns:
            is_accepted = score >= 0.5
            self.observed += 1
            self._clear_matches += int(score >= _CLEAR_MATCH)
            self.accepted[features.topic] += is_accepted
            self.add(features, Kind.ACCEPTED if is_accepted else Kind.REJECTED)

    @property
    def little_matches(self) -> bool:
        """Whether under 3% of at least 50 pages match, and the user has marked none as wanted."""
        if self.observed < _ENOUGH_TO_TELL or len(self.sample.rows(Kind.CORRECTED_RIGHT)):
            return False
        matches = self.accepted.sum() if self.sample.offered[Kind.EXAMPLE] else self._clear_matches
        return bool(matches < _LITTLE * self.observed)

    def adapt(self) -> bool:
        """Refit if enough observed pages are new, and return whether that was so."""
        wait = min(max(self._fitted_at // 5, _SHORTEST_WAIT), _LONGEST_WAIT)
        if self.observed < self._fitted_at + wait:
            return False
        if 3 * self.observed >= _FIRST_TRAINING:
            _import_training()
        held_out = self.refit()
        is_due = self.observed >= max(_FIRST_TRAINING, _TRAINING_GROWTH * self._trained_at)
        if is_due and not self.trained_share:
            self.train(held_out, lambda message: None)
        return True

    def refit(self) -> Floats:
        """Refit the quick members, and return the sample's held-out probabilities."""
        self.fit, held_out = fit(self.sample, len(self.extractor.wanted.topics))
        self.crawled.keep(set(self.sample.keys[self.sample.rows(*CRAWLED, *TAUGHT)].tolist()))
        self._fitted_at, counts = self.observed, self.accepted + _FEWEST_TO_TRAIN
        self.needs = np.sqrt(counts.min() / counts).clip(0.5)
        self._weigh()
        return held_out

    def train(self, held_out: Floats, progress: Callable[[str], None]) -> Floats | None:
        """Train the paper's members, and return their cross-validated scores if there are any.

        Where the user's labels are few, the sample's other pages join them with pseudo-labels.
        """
        pages = self.labelled
        if not self.trained_share:
            pages, taught = pages.copy(), self.sample.rows(*TAUGHT)
            held_out[taught] = self.sample.kinds[taught] == Kind.TAUGHT_RIGHT
            scores = dict(zip(self.sample.keys.tolist(), held_out.tolist(), strict=True))
            for document in self.crawled.documents:
                score = scores[document.key]
                if abs(score - 0.5) > 0.2:
                    pages.add(document, score > 0.5, abs(2 * score - 1))
            if pages.smaller_class < _FEWEST_TO_TRAIN:
                return None
        has_many = bool(self.trained_share)
        self.trained, validated = Ensemble.train(self.options, pages, has_many, progress)
        self._trained_at = self.observed
        return validated

    def retargeted(self, brief: Brief) -> "FilterState":
        """Return a state with the user's pages, for another brief. It has yet to be fitted."""
        state = FilterState(self.options, brief)
        state.labelled, state.sample = self.labelled, self.sample
        state.extractor.languages = self.extractor.languages
        sample, wanted = state.sample, state.extractor.wanted
        if brief.wanted == self.extractor.brief.wanted:  # then what the crawl taught still holds
            state.crawled, state.extractor.sites = self.crawled, self.extractor.sites
            state.extractor.sites.forget_exclusions()
            sample.signals[:, 1] = 0
            return state
        sample.keep(sample.rows(*GIVEN, *CORRECTED))
        # The pages' words are gone, but their meaning can be compared anew.
        sample.signals[:], sample.topics[:] = 0, 0
        if brief.wanted and len(sample.keys):
            nearness = wanted.nearness(sample.embeddings, wanted.vectors)
            sample.signals[:, 0, SIGNALS.index("meaning")] = nearness.max(axis=1)
            sample.topics[:] = wanted.topic_of[nearness.argmax(axis=1)]
        return state

    def _weigh(self) -> None:
        """Move weight to the trained members as far as the user's labels suffice for them."""
        share = float(np.interp(self.labelled.smaller_class, _MANY_LABELS, [0, 1]))
        share *= 1 - _CRAWL_SHARE * self._fitted_at / (self._fitted_at + _HALF_LEARNED)
        self.trained_share = share = share if self.options.method == "stack" else 1.0
        weights = (1 - share) * self.fit.combiner.weights
        weights[_TRAINED] += share
        self.combiner = Combiner(weights, (1 - share) * self.fit.combiner.intercept)

    def to_state(self) -> State:
        return {
            "brief": self.extractor.brief,
            "languages": dict(self.extractor.languages),
            "sites": self.extractor.sites.to_state(),
            "sample": self.sample.to_state(),
            "labelled": self.labelled.to_state(),
            "crawled": self.crawled.to_state(),
            "trained": self.trained and self.trained.to_state(),
            "fit": self.fit.to_state(),
            "counts": [self.accepted.copy(), self.needs],
            "clocks": [self.observed, self._fitted_at, self._trained_at],
            "clear_matches": self._clear_matches,
        }

    @classmethod
    def from_state(cls, options: FilterOptions, state: State) -> Self:
        """Restore a state. One that was migrated has no fit, and is fitted here."""
        self = cls(options, Brief(*map(tuple, state["brief"])))
        self.extractor.languages = Counter(state["languages"])
        self.extractor.sites = Sites.from_state(state["sites"])
        self.sample = Sample.from_state(state["sample"])
        if self.sample.embeddings.shape[1] != self.extractor.embedder.dimensions:
            raise FocusError(f"{options.embeddings} is not the model that was used to train.")
        self.labelled = TrainingSet.from_state(state["labelled"])
        self.crawled = TrainingSet.from_state(state["crawled"])
        self.trained = state["trained"] and Ensemble.from_state(state["trained"])
        self.observed, self._fitted_at, self._trained_at = state["clocks"]
        if state["fit"]:
            self.fit = Fit.from_state(state["fit"])
            self.accepted, self.needs = map(np.copy, state["counts"])
            self._weigh()
        else:
            self.accepted[0] = self.sample.offered[Kind.ACCEPTED]
            self.refit()
        self._clear_matches = state.get("clear_matches", int(self.accepted.sum()))
        return self


@cache
def _import_training() -> None:
    """Start to import scikit-learn ahead of need, since that would hold up a crawl for a second."""
    Thread(target=import_module, args=["models.topic.ensemble.training"]).start()
