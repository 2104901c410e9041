"""Measure what Kim and Kim's classifiers would add to the ensemble, by the number of labels.

    python -m benchmarks.filter.paper_members

They are trained on each simulated user's labels. A logistic regression over their log-odds and the
ensemble's is then cross-validated by web.
"""

import numpy as np

from benchmarks.filter.topics import SOURCES, Topic, sample_of, topics_of
from benchmarks.webs import in_parallel, stored_web
from models.logistic import fit_logistic, logit
from models.topic import FilterOptions, TopicFilter
from models.topic.labels import Document
from models.topic.paper.voting import Committee

USERS = {"10 and 10 examples": (10, 10), "20 and 40 examples": (20, 40), "20 marks": None}
_TESTED = 120


def trials(topic: Topic) -> dict[str, np.ndarray]:
    """Return for each user a row for each other page: its label, and the log-odds of each side."""
    sample, random = sample_of(topic), np.random.default_rng(0)
    wanted, others = (random.permutation(np.flatnonzero(sample.is_wanted == k)) for k in (1, 0))
    rows = np.append(wanted[:45], others[:_TESTED])
    pages, labels = (
        [stored_web(topic.web).page(sample.urls[r]) for r in rows],
        sample.is_wanted[rows],
    )
    counts, results = [Document.of(page, "").counts for page in pages], {}
    for user, sizes in USERS.items():
        ensemble = TopicFilter().fit(topic=topic.wordings[1])
        if sizes:
            given = np.append(
                np.flatnonzero(labels)[: sizes[0]], np.flatnonzero(~labels)[: sizes[1]]
            )
        else:
            given = np.abs(ensemble.predict_proba(pages) - 0.5).argsort()[:20]
        right, wrong = ([pages[row] for row in given if labels[row] == k] for k in (True, False))
        if min(len(right), len(wrong)) < 3:
            continue
        ensemble.fit(right, wrong, ensemble.topic) if sizes else ensemble.correct(right, wrong)
        training = [counts[row] for row in given], labels[given], np.ones(len(given))
        paper, _ = Committee.train(FilterOptions("P2"), *training, None, lambda message: None)
        rest = np.setdiff1d(np.arange(len(pages)), given)
        votes = np.clip([[*paper.log_odds(counts[row]).values()] for row in rest], -5, 5)
        own = logit(ensemble.predict_proba([pages[row] for row in rest]))
        results[user] = np.column_stack([labels[rest], own, votes])
    return results


def mean_f1(tables: list[tuple[Topic, np.ndarray]], columns: int) -> float:
    """Return the mean F1 of a regression on the first so many log-odds."""
    figures = []
    for web in {topic.web for topic, _ in tables}:
        seen = np.vstack([table for topic, table in tables if topic.web != web])
        slopes, intercept = fit_logistic(seen[:, 1 : 1 + columns], seen[:, 0], shrinkage=1.0)
        for table in (table for topic, table in tables if topic.web == web):
            kept = table[:, 1 : 1 + columns] @ slopes + intercept > 0
            figures.append(2 * kept @ table[:, 0] / (kept.sum() + table[:, 0].sum()))
    return float(np.mean(figures))


def main() -> None:
    every = [t for web in SOURCES for t in topics_of(web) if sample_of(t).is_wanted.sum() >= 40]
    topics = [t for number, t in enumerate(every) if "kind" in t.kind or number % 4 == 0]
    results = list(zip(topics, in_parallel(trials, topics), strict=True))
    print("| labels | topics | F1 | with RF_meta, NB_mbow and SVM_mbow |\n|---|---|---|---|")
    for user in USERS:
        for kind in ("", "kind"):
            tables = [(t, own[user]) for t, own in results if user in own and kind in t.kind]
            name = f"{user}, kinds of page" if kind else user
            print(
                f"| {name} | {len(tables)} | {mean_f1(tables, 1):.3f} | {mean_f1(tables, 4):.3f} |"
            )


if __name__ == "__main__":
    main()
