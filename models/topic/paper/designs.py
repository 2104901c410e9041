"""Which algorithm sees which features, and with what hyper-parameters (tables 7 to 10)."""

from typing import Literal, NamedTuple

from models.topic.paper.views import View

Algorithm = Literal["logistic", "forest", "bayes", "svm", "exact svm", "bayes svm"]


class Design(NamedTuple):
    algorithm: Algorithm
    view: View
    parameters: tuple[float, ...]
    """α and β for logistic regression and the SVM, T and D for the forest, γ for naive Bayes."""


PAPER = {
    "LR_meta": Design("logistic", "scaled meta", (0.1, 0)),
    "RF_meta": Design("forest", "meta", (800, 25)),
    "NB_bow": Design("bayes", "bow", (0.1,)),
    "NB_mbow": Design("bayes", "mbow", (0.1,)),
    "NB_total": Design("bayes", "total", (0.1,)),
    "SVM_bow": Design("svm", "bow", (0.1, 0.2)),
    "SVM_mbow": Design("svm", "mbow", (0.1, 0)),
    "SVM_total": Design("svm", "scaled total", (0.1, 0)),
}
VOTERS = {
    "M1": ("LR_meta", "RF_meta", "SVM_mbow"),
    "M2": ("RF_meta", "NB_mbow", "SVM_mbow"),
    "P1": ("LR_meta", "RF_meta", "SVM_mbow"),
    "P2": ("RF_meta", "NB_mbow", "SVM_mbow"),
}

# The paper's γ = 0 and α = 0 divide by zero, so 0.001 replaces them.
GRIDS: dict[Algorithm, tuple[tuple[float, ...], ...]] = {
    "logistic": ((0.001, 0.01, 0.1, 1, 10, 100), (0, 0.5, 1)),
    "forest": ((120, 300, 500, 800), (5, 8, 15, 25)),
    "bayes": ((0.001, 0.1, 0.3, 0.65, 1),),
    "svm": ((0.001, 0.01, 0.1, 1), (0, 0.2, 0.5, 0.8, 1)),
}

_STACK = {
    "SVM_tfidf": Design("exact svm", "tfidf", (1,)),
    "NBSVM": Design("bayes svm", "presence", (0.01,)),
    "NBSVM_tfidf": Design("bayes svm", "tfidf", (10,)),
    "NB_mbow": PAPER["NB_mbow"],
    "SVM_mbow": PAPER["SVM_mbow"],
    "RF_meta": Design("forest", "meta", (120, 15)),
}


def designs_for(method: str) -> dict[str, Design]:
    """Return the members of a method, by name."""
    if method == "stack":
        return _STACK
    return {name: PAPER[name] for name in VOTERS.get(method, (method,))}
