"""Members that are trained on the user's pages, and the combiner of their votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.errors import FocusError
from models.logistic import fit_logistic, logit, sigmoid
from models.storage import State
from models.topic.options import FilterOptions
from models.topic.paper.counts import TermCounts
from models.topic.paper.designs import designs_for
from models.topic.paper.members import Forest, Linear
from models.topic.paper.views import WORD_BLOCKS, Space, View
from models.topic.terms import Floats

_SHRINKAGE = 3.0


class Member(NamedTuple):
    """A trained model. `slope` and `intercept` turn its decision value into log-odds."""

    view: View
    model: Linear | Forest
    slope: float
    intercept: float


class Combiner(NamedTuple):
    """A weighted sum of log-odds, or one of the paper's two voting rules."""

    weights: Floats
    """For each member. `stack` has one more, for the score that the filter has without them."""
    intercept: float
    method: str

    def __call__(self, log_odds: Floats) -> Floats:
        """Return the probability for each row of `log_odds`."""
        if self.method == "stack":
            return sigmoid(log_odds @ self.weights + self.intercept)
        votes = log_odds >= 0 if self.method in ("M1", "M2") else sigmoid(log_odds)
        return np.asarray(votes @ self.weights)  # equations 9 and 10


@dataclass(frozen=True)
class Committee:
    space: Space
    members: dict[str, Member]
    combiner: Combiner

    @classmethod
    def train(
        cls,
        options: FilterOptions,
        documents: Sequence[TermCounts],
        labels: NDArray[np.bool_],
        importance: Floats,
        others: Floats | None,
        progress: Callable[[str], None],
    ) -> tuple[Self, Floats]:
        """Return the trained committee, and each page's cross-validated score.

        For `stack`, `others` are the held-out log-odds of the rest of the ensemble.
        """
        from models.topic.paper.training import Trainer

        if min(labels.sum(), (~labels).sum()) < 2:
            raise FocusError(f"The filter {options.method} needs two pages of each class.")
        space, trainer = Space.of(documents), Trainer(labels, importance, options.random_seed)
        members, columns = {}, []
        for name, design in designs_for(options.method).items():
            progress(f"Training {name}")
            rows = [space.row(document, design.view) for document in documents]
            model, held_out = trainer.train(design, rows, options.grid_search)
            # In the paper's votes only the SVM lacks probabilities of its own.
            is_scaled = options.method == "stack" or design.algorithm == "svm"
            slope, intercept = _platt(held_out, labels) if is_scaled else (1.0, 0.0)
            members[name] = Member(design.view, model, slope, intercept)
            columns.append(slope * held_out + intercept)
        log_odds = np.column_stack(columns if others is None else [*columns, others])
        even = np.full(log_odds.shape[1], 1 / log_odds.shape[1])
        combiner = Combiner(even, 0.0, options.method)
        if options.method == "stack":
            combiner = _stack(log_odds, labels, even)
        return cls(space, members, combiner), combiner(log_odds)

    def log_odds(self, document: TermCounts) -> dict[str, float]:
        """Return each member's log-odds for a page."""
        return {
            name: slope * model.decide(self.space.row(document, view)) + intercept
            for name, (view, model, slope, intercept) in self.members.items()
        }

    def contributions(self, document: TermCounts) -> dict[int, float]:
        """Return what each term adds to the weighted log-odds of the members that read words."""
        size = len(self.space.vocabulary)
        totals = np.zeros(size)
        for member, weight in zip(self.members.values(), self.combiner.weights, strict=False):
            if isinstance(member.model, Linear) and member.view in WORD_BLOCKS:
                columns, values, _ = self.space.row(document, member.view)
                parts = member.model.weights[columns] * values * member.slope * weight
                is_word = columns < WORD_BLOCKS[member.view] * size
                np.add.at(totals, columns[is_word] % size, parts[is_word])
        used = totals.nonzero()
        return dict(zip(self.space.vocabulary[used].tolist(), totals[used].tolist(), strict=True))

    def to_state(self) -> State:
        members = {name: [m.view, vars(m.model), *m[2:]] for name, m in self.members.items()}
        return {"space": vars(self.space), "members": members, "combiner": self.combiner}

    @classmethod
    def from_state(cls, state: State) -> Self:
        members = {
            name: Member(view, (Forest if "roots" in model else Linear)(**model), *scaling)
            for name, (view, model, *scaling) in state["members"].items()
        }
        return cls(Space(**state["space"]), members, Combiner(*state["combiner"]))


def _platt(decisions: Floats, labels: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the slope and intercept that turn one member's decisions into log-odds."""
    slopes, intercept = fit_logistic(
        decisions[:, None], _targets(labels), shrinkage=0.01, signs=[1]
    )
    return float(slopes[0]), intercept


def _stack(log_odds: Floats, labels: NDArray[np.bool_], even: Floats) -> Combiner:
    """Fit a combiner on held-out log-odds, such that 0.5 is the threshold with the best F1.

    The weights are never negative and are drawn towards an even vote, so that a few dozen pages
    cannot mislead them far.
    """
    weights, intercept = fit_logistic(
        log_odds, _targets(labels), shrinkage=_SHRINKAGE, prior=even, signs=[1] * len(even)
    )
    # With calibrated probabilities, F1 peaks where the threshold is half that peak.
    predicted = log_odds @ weights + intercept >= 0
    threshold = max((predicted & labels).sum() / (predicted.sum() + labels.sum()), 0.25)
    return Combiner(weights, intercept - float(logit(threshold)), "stack")


def _targets(labels: NDArray[np.bool_]) -> Floats:
    """Return Platt's targets, which keep the slopes finite when the classes separate."""
    wanted, others = int(labels.sum()), int((~labels).sum())
    return np.where(labels, 1 - 1 / (wanted + 2), 1 / (others + 2))
