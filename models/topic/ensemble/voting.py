"""The ensemble: members trained on labelled pages, and the combiner of their votes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.errors import FocusError
from models.storage import State
from models.topic.combiner import Combiner, platt, stack
from models.topic.counts import TermCounts
from models.topic.ensemble.designs import designs_for
from models.topic.ensemble.members import Forest, Linear
from models.topic.ensemble.training_set import TrainingSet
from models.topic.ensemble.views import WORD_BLOCKS, Space, View
from models.topic.features import PageFeatures
from models.topic.options import FilterOptions
from models.topic.terms import Floats


class Member(NamedTuple):
    """A trained model as a `Scorer`. `slope` and `intercept` calibrate its decision value."""

    space: Space
    view: View
    model: Linear | Forest
    slope: float
    intercept: float

    def log_odds(self, features: PageFeatures) -> float:
        row = self.space.row(features.counts, self.view)
        return self.slope * self.model.decide(row) + self.intercept


@dataclass(frozen=True)
class Ensemble:
    space: Space
    members: dict[str, Member]
    combiner: Combiner

    @classmethod
    def train(
        cls,
        options: FilterOptions,
        pages: TrainingSet,
        has_many: bool,
        progress: Callable[[str], None],
    ) -> tuple[Self, Floats]:
        """Return the trained ensemble, and each page's cross-validated score.

        With `has_many` labels from the user, `stack` has more members.
        """
        from models.topic.ensemble.training import Trainer

        if pages.smaller_class < 2:
            raise FocusError(f"The filter {options.method} needs two pages of each class.")
        space, labels, is_stack = Space.of(pages.documents), pages.labels, options.method == "stack"
        folds = 5 if has_many else 2  # without many labels, training happens during a crawl
        trainer = Trainer(labels, pages.importance, options.random_seed, folds)
        members, columns = {}, []
        for name, design in designs_for(options.method, bool(options.embeddings), has_many).items():
            progress(f"Training {name}")
            rows = [space.row(document, design.view) for document in pages.documents]
            model, held_out = trainer.train(design, rows, options.grid_search)
            # In the paper's votes only the SVM lacks probabilities of its own.
            is_scaled = is_stack or design.algorithm == "svm"
            slope, intercept = platt(held_out, labels) if is_scaled else (1.0, 0.0)
            members[name] = Member(space, design.view, model, slope, intercept)
            columns.append(slope * held_out + intercept)
        log_odds, even = np.column_stack(columns), np.full(len(members), 1 / len(members))
        combiner = stack(log_odds, labels) if is_stack else Combiner(even, 0.0, options.method)
        return cls(space, members, combiner), combiner(log_odds)

    def contributions(self, document: TermCounts) -> dict[int, float]:
        """Return what each term adds to the weighted log-odds of the members that read words."""
        size = len(self.space.vocabulary)
        totals = np.zeros(size)
        for member, weight in zip(self.members.values(), self.combiner.weights, strict=True):
            if isinstance(member.model, Linear) and member.view in WORD_BLOCKS:
                columns, values, _ = self.space.row(document, member.view)
                parts = member.model.weights[columns] * values * member.slope * weight
                is_word = columns < WORD_BLOCKS[member.view] * size
                np.add.at(totals, columns[is_word] % size, parts[is_word])
        used = totals.nonzero()
        return dict(zip(self.space.vocabulary[used].tolist(), totals[used].tolist(), strict=True))

    def to_state(self) -> State:
        members = {name: [m.view, vars(m.model), *m[3:]] for name, m in self.members.items()}
        return {"space": vars(self.space), "members": members, "combiner": self.combiner}

    @classmethod
    def from_state(cls, state: State) -> Self:
        space = Space(**state["space"])
        members = {
            name: Member(space, view, (Forest if "roots" in model else Linear)(**model), *scaling)
            for name, (view, model, *scaling) in state["members"].items()
        }
        return cls(space, members, Combiner(*state["combiner"]))
