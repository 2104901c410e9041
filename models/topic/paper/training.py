"""Training and cross-validating one member. The only module that imports scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from models.logistic import logit
from models.topic.paper.designs import GRIDS, Design
from models.topic.paper.members import Forest, Linear
from models.topic.paper.views import Row
from models.topic.terms import Floats

_FOLDS, _GRID_FOLDS = 5, 10


@dataclass(frozen=True)
class Trainer:
    labels: NDArray[np.bool_]
    weights: Floats
    random_seed: int

    def train(self, design: Design, rows: Sequence[Row], tune: bool) -> tuple[Any, Floats]:
        """Return the trained model, and its decision on each page when trained without it."""
        matrix = _matrix(rows)
        if tune and design.algorithm in GRIDS:
            grid = [design._replace(parameters=p) for p in product(*GRIDS[design.algorithm])]
            design = max(grid, key=lambda candidate: self._f1(candidate, matrix))
        return self._cross_validate(design, matrix, _FOLDS)

    def _f1(self, design: Design, matrix: Any) -> float:
        predicted = self._cross_validate(design, matrix, _GRID_FOLDS)[1] > 0
        return float(f1_score(self.labels, predicted, zero_division=0))

    def _cross_validate(self, design: Design, matrix: Any, folds: int) -> tuple[Any, Floats]:
        if design.algorithm == "forest":
            trees, depth = map(int, design.parameters)
            forest = RandomForestClassifier(
                trees, max_depth=depth, oob_score=True, random_state=self.random_seed
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
                forest.fit(matrix.toarray(), self.labels, self.weights)
            return _flatten(forest), logit(forest.oob_decision_function_[:, 1])
        folds = min(folds, int(self.labels.sum()), int((~self.labels).sum()))
        splitter = StratifiedKFold(folds, shuffle=True, random_state=self.random_seed)
        decisions = np.zeros(len(self.labels))
        for seen, unseen in splitter.split(decisions, self.labels):
            member = self._fit(design, matrix, seen)
            decisions[unseen] = matrix[unseen] @ member.weights + member.bias
        return self._fit(design, matrix, np.arange(len(decisions))), decisions

    def _fit(self, design: Design, matrix: Any, pages: NDArray[np.intp]) -> Linear:
        matrix, labels, weights = matrix[pages], self.labels[pages], self.weights[pages]
        if design.algorithm == "bayes":
            bayes = MultinomialNB(alpha=design.parameters[0]).fit(matrix, labels, weights)
            ratios, prior = np.diff(bayes.feature_log_prob_.T), np.diff(bayes.class_log_prior_)
            return Linear(ratios.ravel().astype(np.float32), float(prior[0]))
        scales = np.ones(matrix.shape[1])
        if design.algorithm == "bayes svm":
            # Features scaled by naive Bayes' log-count ratios, after Wang and Manning's NBSVM.
            scales = np.diff(MultinomialNB().fit(matrix, labels).feature_log_prob_.T).ravel()
            matrix = matrix @ sparse.diags(scales)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = self._estimator(design, len(pages)).fit(matrix, labels, sample_weight=weights)
        return Linear((model.coef_[0] * scales).astype(np.float32), float(model.intercept_[0]))

    def _estimator(self, design: Design, pages: int) -> Any:
        seed = self.random_seed
        if design.algorithm in ("exact svm", "bayes svm"):
            return LinearSVC(C=design.parameters[0], class_weight="balanced", random_state=seed)
        alpha, beta = design.parameters  # the elastic net of equations 5 and 6
        if design.algorithm == "svm":
            # The default schedule stops far from the optimum on raw counts.
            schedule = {"learning_rate": "adaptive", "eta0": 0.002, "random_state": seed}
            return SGDClassifier(penalty="elasticnet", alpha=alpha, l1_ratio=beta, **schedule)
        solver = "saga" if beta else "lbfgs"
        return LogisticRegression(
            C=1 / (alpha * pages), l1_ratio=beta, solver=solver, random_state=seed
        )


def _matrix(rows: Sequence[Row]) -> Any:
    starts = np.cumsum([0, *(len(row.columns) for row in rows)])
    values = np.concatenate([row.values for row in rows])
    columns = np.concatenate([row.columns for row in rows])
    return sparse.csr_matrix((values, columns, starts), shape=(len(rows), rows[0].width))


def _flatten(forest: Any) -> Forest:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return Forest(
        roots.astype(np.int32),
        np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int16),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate(children).astype(np.int32),
        np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float32),
        max(tree.max_depth for tree in trees),
    )
