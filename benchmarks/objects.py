"""Object detection: Barbosa and Freire's table on our data, line location, few lines, and drift.

python -m benchmarks.objects [DOMAIN ...]
"""

import gc
import random
import sys
import time
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC, OneClassSVM

from benchmarks.data import DATA, f1, records
from models.lsod import DetectorOptions, ObjectDetector
from models.lsod.examples import letters
from models.page import Page, segment

DOMAINS = ("recipe", "bibliography", "camera")
ROUNDS = 6
FEW_LINES = 15
DRAWS = 10
ROBUST = DetectorOptions()
# The paper's RAP keeps every line that it finds.
PAPER = DetectorOptions("paper", rap_capacity=10**6, rap_site_lines=10**6)


class Case(NamedTuple):
    page: Page
    site: str
    label: bool
    lines: list[str]


def load(domain: str, split: str) -> list[Case]:
    """Pages are segmented without their address, which may give the label away."""
    return [
        Case(segment(r["html"]), r["site"], bool(r["label"]), r["sentences"])
        for r in records(DATA / "objects" / domain / f"{split}.jsonl.xz")
    ]


def example_lines(domain: str) -> list[str]:
    return (DATA / "objects" / domain / "examples.txt").read_text("utf-8").splitlines()


class Scores(NamedTuple):
    hits: int
    said: int
    true: int

    @property
    def f1(self) -> float:
        return f1(*self)

    def __str__(self) -> str:
        return f"{self.hits / max(self.said, 1):.2f} / {self.hits / self.true:.2f} / {self.f1:.3f}"


def verdict_scores(cases: Sequence[Case], verdicts: Iterable[bool]) -> Scores:
    accepted = [case.label for case, verdict in zip(cases, verdicts, strict=True) if verdict]
    return Scores(sum(accepted), len(accepted), sum(case.label for case in cases))


def page_scores(detector: ObjectDetector, cases: Sequence[Case]) -> Scores:
    return verdict_scores(cases, detector.predict(case.page for case in cases))


def line_scores(detector: ObjectDetector, cases: Sequence[Case]) -> Scores:
    hits = said = true = 0
    for case in cases:
        if wanted := set(map(letters, case.lines)):
            found = {letters(line.text) for line in detector.detect(case.page).lines}
            hits, said, true = hits + len(found & wanted), said + len(found), true + len(wanted)
    return Scores(hits, said, true)


def rap_round(detector: ObjectDetector, cases: Sequence[Case]) -> Scores:
    """As in the paper, RAP reads the unlabelled test pages, which are then judged again."""
    for case in cases:
        detector.augment(detector.harvest(case.page, detector.detect(case.page)), case.site)
    detector.derive_all()
    return page_scores(detector, cases)


def crawl_cost(trained: ObjectDetector, cases: Sequence[Case]) -> str:
    """What a crawl does for each page: the mean time, and the longest call of `derive`."""
    detector = ObjectDetector.from_state(trained.to_state())
    began, longest = time.process_time(), 0.0
    for case in cases:
        detector.augment(detector.harvest(case.page, detector.detect(case.page)), case.site)
        judged = time.process_time()
        detector.derive()
        longest = max(longest, time.process_time() - judged)
    return f"{1000 * (time.process_time() - began) / len(cases):.1f} ms, {1000 * longest:.0f} ms"


def baselines(train: Sequence[Case], test: Sequence[Case]) -> dict[str, Scores]:
    def texts(cases: Iterable[Case]) -> list[str]:
        return ["\n".join(line.text for line in case.page.lines) for case in cases]

    bag = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    one_class = OneClassSVM(kernel="linear").fit(
        bag.fit_transform(texts(case for case in train if case.label))
    )
    alone = verdict_scores(test, one_class.predict(bag.transform(texts(test))) > 0)
    search = GridSearchCV(LinearSVC(random_state=0), {"C": [0.1, 1, 10, 100]}, cv=10)
    search.fit(bag.fit_transform(texts(train)), [case.label for case in train])
    both = verdict_scores(test, search.predict(bag.transform(texts(test))))
    return {"one-class SVM": alone, "SVM, with negative pages": both}


def few_lines(lines: list[str], test: Sequence[Case]) -> dict[str, str]:
    before, after = [], []
    for draw in range(DRAWS):
        detector = ObjectDetector().fit(random.Random(draw).sample(lines, FEW_LINES))
        before.append(page_scores(detector, test).f1)
        after.append(rap_round(detector, test).f1)
    return {
        name: f"{fmean(values):.3f} ({min(values):.2f} to {max(values):.2f})"
        for name, values in [("robust", before), ("robust + RAP", after)]
    }


def measure(domain: str) -> dict[str, dict[str, object]]:
    """One column of each table."""
    train, test, lines = load(domain, "train"), load(domain, "test"), example_lines(domain)
    examples = [case.page for case in train if case.label]
    pages: dict[str, object] = dict(baselines(train, test))
    located: dict[str, object] = {}
    drift: dict[str, object] = {}
    cost: dict[str, object] = {}
    for name, options in [("LSOD", PAPER), ("robust", ROBUST)]:
        began = time.process_time()
        detector = ObjectDetector(options).fit(lines, examples)
        cost[name] = f"{time.process_time() - began:.2f} s, {crawl_cost(detector, test)}"
        pages[name] = first = page_scores(detector, test)
        located[name] = line_scores(detector, test)
        rounds = [rap_round(detector, test) for _ in range(ROUNDS)]
        pages[f"{name} + RAP"] = rounds[0]
        drift[name] = " → ".join(f"{scores.f1:.3f}" for scores in (first, rounds[0], rounds[-1]))
    pages["robust, lines only"] = page_scores(ObjectDetector().fit(lines), test)
    return {
        "pages: precision / recall / F1": pages,
        "lines: precision / recall / F1": located,
        f"F1 from {FEW_LINES} lines, {DRAWS} draws": dict(few_lines(lines, test)),
        f"F1 after 0, 1 and {ROUNDS} rounds of RAP": drift,
        "CPU: training, a page with RAP, longest pause": cost,
    }


def main(domains: Sequence[str]) -> None:
    gc.disable()  # collections over a whole data set in memory would pass for pauses
    columns = [measure(domain) for domain in domains]
    for title, rows in columns[0].items():
        print(f"\n| {title} | {' | '.join(domains)} |\n|{'---|' * (len(domains) + 1)}")
        for row in rows:
            print(f"| {row} | {' | '.join(str(column[title][row]) for column in columns)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or DOMAINS)
