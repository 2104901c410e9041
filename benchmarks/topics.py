"""The topic filter: Kim and Kim's table 11 on our data, few labels, and training times.

python -m benchmarks.topics [table | few | time] [--embeddings MODEL] [--tagger MODEL]
"""

import argparse
import random
from collections.abc import Callable, Sequence
from functools import cache, partial
from statistics import fmean
from time import process_time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.data import DATA, records
from models.page import Page
from models.page.tokens import words
from models.topic import FilterOptions, TopicFilter
from models.topic.options import SINGLE_MODELS

TASKS = ("fire-zh", "heatwave-ko", "crude-en", "interest-en", "hockey-en")
PAPER_F1 = {"LR_meta": 0.782, "RF_meta": 0.823, "NB_bow": 0.904, "NB_mbow": 0.903}
PAPER_F1 |= {"NB_total": 0.897, "SVM_bow": 0.882, "SVM_mbow": 0.913, "SVM_total": 0.892}
PAPER_F1 |= {"M1": 0.870, "M2": 0.913, "P1": 0.911, "P2": 0.906}
DRAWS = 3


class Split(NamedTuple):
    right: list[Page]
    wrong: list[Page]


Method = Callable[[Split, Sequence[Page]], NDArray[np.bool_]]


@cache
def load(task: str, split: str) -> Split:
    pages = Split([], [])
    for case in records(DATA / "topics" / task / f"{split}.jsonl.xz"):
        pages[1 - case["label"]].append(Page.from_text(case["body"], case["title"]))
    return pages


def ours(options: FilterOptions, train: Split, pages: Sequence[Page]) -> NDArray[np.bool_]:
    return TopicFilter(options).fit(*train).predict(pages)


def plain(estimator: object, train: Split, pages: Sequence[Page]) -> NDArray[np.bool_]:
    """TF-IDF over the same words and character bigrams."""
    features = TfidfVectorizer(analyzer=lambda p: words(f"{p.title} {p.text}"), sublinear_tf=True)
    model = make_pipeline(features, estimator).fit([*train.right, *train.wrong], truth_of(train))
    return model.predict(pages)


BASELINES: dict[str, Method] = {
    "TF-IDF + logistic regression": partial(plain, LogisticRegression(class_weight="balanced")),
    "TF-IDF + linear SVM": partial(plain, LinearSVC(class_weight="balanced", random_state=0)),
}


def truth_of(split: Split) -> NDArray[np.bool_]:
    return np.repeat([True, False], [len(split.right), len(split.wrong)])


def measure(method: Method, train: Split, task: str) -> list[float]:
    """Accuracy, precision, recall and F1 on the task's test split."""
    test = load(task, "test")
    truth, said = truth_of(test), method(train, [*test.right, *test.wrong])
    rates = (precision_score, recall_score, f1_score)
    return [accuracy_score(truth, said), *(rate(truth, said, zero_division=0) for rate in rates)]


def show(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*cells: object) -> None:
    print()
    show(*cells)
    print("|---" * len(cells) + "|")


def table(methods: dict[str, Method]) -> None:
    heading("model", *TASKS, "accuracy", "precision", "recall", "F1", "F1 in the paper")
    for name, method in methods.items():
        figures = np.array([measure(method, load(task, "train"), task) for task in TASKS])
        show(name, *figures[:, 3], *figures.mean(axis=0), PAPER_F1.get(name, ""))


def few(methods: dict[str, Method]) -> None:
    """Mean F1 from a random part of each training split, in its own proportions."""
    sizes = (20, 60, 200)
    heading("labelled pages", *sizes)

    def drawn(task: str, size: int, seed: int) -> Split:
        split, sample = load(task, "train"), random.Random(seed).sample
        share = size / sum(map(len, split))
        return Split(*(sample(pages, round(share * len(pages))) for pages in split))

    for name, method in methods.items():
        trials = [(task, seed) for task in TASKS for seed in range(DRAWS)]
        means = (fmean(measure(method, drawn(t, n, s), t)[3] for t, s in trials) for n in sizes)
        show(name, *means)


def times() -> None:
    """On the Korean and Chinese articles. Imports are not counted."""
    splits = [load("heatwave-ko", "train"), load("heatwave-ko", "test"), load("fire-zh", "train")]
    right, wrong = ([page for split in splits for page in split[side]] for side in (0, 1))
    TopicFilter().fit(*load("crude-en", "test"))
    heading("method", "CPU s for 60 pages", "CPU s for 2,000 pages")
    for method in ("stack", "P2"):
        costs = []
        for size in (60, 2_000):
            began = process_time()
            TopicFilter(FilterOptions(method)).fit(right[: size // 4], wrong[: size - size // 4])
            costs.append(f"{process_time() - began:.1f}")
        show(method, *costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["table", "few", "time"])
    parser.add_argument("--only", help="these models, comma-separated")
    parser.add_argument("--embeddings", default="", help="a sentence model for stack")
    parser.add_argument("--tagger", default="", help="a spaCy model")
    args = parser.parse_args()
    methods = {
        name: partial(ours, FilterOptions(name, tagger=args.tagger))
        for name in (*SINGLE_MODELS, "M1", "M2", "P1", "P2")
    } | BASELINES
    stack = FilterOptions(tagger=args.tagger, embeddings=args.embeddings)
    methods["stack"] = partial(ours, stack)
    if args.only:
        methods = {name: methods[name] for name in args.only.split(",")}
    if "table" in args.parts:
        table(methods)
    if "few" in args.parts:
        few({name: methods[name] for name in methods if name not in PAPER_F1})
    if "time" in args.parts:
        times()


if __name__ == "__main__":
    main()
