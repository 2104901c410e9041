"""Members trained on labelled pages, and the rule that makes one score of their votes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.errors import FocusError
from models.storage import State
from models.topic.ensemble import calibration
from models.topic.ensemble.corpus import Corpus
from models.topic.ensemble.designs import CLASS_VOTING, Design, designs_for
from models.topic.ensemble.features import WORD_BLOCKS, Document, Space
from models.topic.ensemble.members import Forest, Linear, member_from_state
from models.topic.odds import sigmoid
from models.topic.options import FilterOptions
from models.topic.terms import Floats


@dataclass(frozen=True)
class Committee:
    options: FilterOptions
    space: Space
    members: dict[str, Linear | Forest]
    scaling: Floats
    """For each member, the slope and intercept that make log-odds of its decision."""
    weights: Floats
    """Each member's say. Equal, except in `stack`."""
    intercept: float

    @classmethod
    def train(
        cls, options: FilterOptions, corpus: Corpus, progress: Callable[[str], None]
    ) -> tuple[Self, Floats]:
        """The committee, and each document's cross-validated score."""
        from models.topic.ensemble.training import Trainer

        documents, labels = corpus.documents, corpus.labels
        space, trainer = (
            Space.of(documents),
            Trainer(labels, corpus.importance, options.random_seed),
        )
        if corpus.smaller_class < 2:
            raise FocusError(f"The filter {options.method} needs two pages of each class.")
        members, columns, scaling = {}, [], []
        for name, design in _designs(options).items():
            progress(f"Training {name}")
            rows = [space.rows(document, [design.view])[0] for document in documents]
            members[name], held_out = trainer.train(design, rows, options.grid_search)
            columns.append(held_out)
            # In the paper's votes only the SVM lacks probabilities of its own.
            is_scaled = options.method == "stack" or design.algorithm == "svm"
            scaling.append(calibration.platt(held_out, labels) if is_scaled else (1.0, 0.0))
        decisions, slopes_and_intercepts = np.column_stack(columns), np.array(scaling)
        weights, intercept = np.full(len(members), 1 / len(members)), 0.0
        if options.method == "stack":
            slopes, intercepts = slopes_and_intercepts.T
            weights, intercept = calibration.stack(decisions * slopes + intercepts, labels)
        committee = cls(options, space, members, slopes_and_intercepts, weights, intercept)
        return committee, committee._combine(decisions)

    def judge(self, document: Document) -> tuple[float, dict[str, float]]:
        """The score, and each member's probability."""
        rows = self.space.rows(document, [d.view for d in _designs(self.options).values()])
        pairs = zip(self.members.values(), rows, strict=True)
        decisions = np.array([member.decide(row) for member, row in pairs])
        votes = sigmoid(self._log_odds(decisions)).tolist()
        return float(self._combine(decisions)), dict(zip(self.members, votes, strict=True))

    def contributions(self, document: Document) -> dict[int, float]:
        """What each term adds to the weighted log-odds of the members that read words."""
        size = len(self.space.vocabulary)
        totals = np.zeros(size)
        for index, (name, design) in enumerate(_designs(self.options).items()):
            if isinstance(member := self.members[name], Linear) and design.view in WORD_BLOCKS:
                columns, values, _ = self.space.rows(document, [design.view])[0]
                parts = member.weights[columns] * values * self.scaling[index, 0]
                is_word = columns < WORD_BLOCKS[design.view] * size
                np.add.at(totals, columns[is_word] % size, self.weights[index] * parts[is_word])
        used = totals.nonzero()
        return dict(zip(self.space.vocabulary[used].tolist(), totals[used].tolist(), strict=True))

    def _log_odds(self, decisions: Floats) -> Floats:
        return np.asarray(decisions * self.scaling[:, 0] + self.scaling[:, 1])

    def _combine(self, decisions: Floats) -> Floats:
        log_odds = self._log_odds(decisions)
        if self.options.method == "stack":
            return sigmoid(log_odds @ self.weights + self.intercept)
        if self.options.method in CLASS_VOTING:  # equation 9
            return np.asarray((log_odds >= 0) @ self.weights)
        return np.asarray(sigmoid(log_odds) @ self.weights)  # equation 10

    def to_state(self) -> State:
        return {
            "space": dict(vars(self.space)),
            "members": {name: dict(vars(member)) for name, member in self.members.items()},
            "scaling": self.scaling,
            "weights": self.weights,
            "intercept": self.intercept,
        }

    @classmethod
    def from_state(cls, options: FilterOptions, state: State) -> Self:
        members = {name: member_from_state(value) for name, value in state["members"].items()}
        space = Space(**state["space"])
        return cls(options, space, members, state["scaling"], state["weights"], state["intercept"])


def _designs(options: FilterOptions) -> dict[str, Design]:
    return designs_for(options.method, bool(options.embeddings))
