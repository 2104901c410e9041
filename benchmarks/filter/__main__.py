"""Fit the topic filter's weights from nothing, and print how they do on unseen webs.

    python -m benchmarks.filter [--without open] [--output FILE]

It takes about half an hour of CPU time. The signals are cached: delete the cache's folder `filter`
after a change to them.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.filter.cases import FETCHED, Cases
from benchmarks.filter.lesson_stages import LessonCases
from benchmarks.filter.topic_stages import TopicCases
from benchmarks.filter.topics import FOLDS, SOURCES, candidates
from benchmarks.filter.wording import fit_list, fit_words
from benchmarks.webs import in_parallel
from models.topic.combiner import WEIGHTS_FILE
from models.topic.scorer import SETTINGS


def held_out(cases: Cases, log_odds_without) -> np.ndarray:
    """Return each case's log-odds by weights that were fitted without its web."""
    return sum(np.where(cases.is_of(fold), log_odds_without(fold), 0) for fold in FOLDS)


def print_row(name: str, cases: Cases, log_odds: np.ndarray) -> None:
    """Print the mean precision and F1 of the wordings or episodes, and absent topics' strays."""
    rows = cases.figures(log_odds)
    precision, f1 = np.nanmean([row[2:4] for row in rows if row[0].wanted], axis=0)
    strays = [row[4] / FETCHED for row in rows if not row[0].wanted]
    print(
        f"| {name} | {precision:.2f} | {f1:.2f} | {f'{np.median(strays):.0f}' if strays else ''} |"
    )


def _prepare(web: str) -> None:
    candidates(web)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--without", nargs="*", default=[], choices=SOURCES)
    parser.add_argument("--output", type=Path, default=Path(str(WEIGHTS_FILE)))
    args = parser.parse_args()
    in_parallel(_prepare, SOURCES)
    stages = {"words": (words := fit_words()), "list": fit_list(words)}
    topic = TopicCases(stages)
    fits = {fold: topic.fit(fold) for fold in FOLDS}
    print(
        "| webs held out | precision | F1 | median pages for an absent topic |\n|---|---|---|---|"
    )
    scores = {}
    for setting in SETTINGS:
        cases = topic.quick[setting]
        scores[setting] = held_out(cases, lambda fold, s=setting: topic.log_odds(fits[fold], s))
        quick = held_out(cases, lambda f, c=cases, s=setting: c.log_odds(fits[f][f"{s}, quick"]))
        print_row(f"{setting}, without the sentence model", cases, quick)
        print_row(setting, cases, scores[setting])
    stages |= topic.fit(tuple(args.without))
    lessons = LessonCases(topic.quick["english"], scores["english"], stages)
    fits = {fold: lessons.fit(fold) for fold in FOLDS}
    for name, cases in sorted(lessons.cases.items()):
        print_row(name, cases, held_out(cases, lambda f, c=cases, n=name: c.log_odds(fits[f][n])))
    stages |= sorted(lessons.fit(tuple(args.without)).items())
    rounded = json.loads(
        json.dumps({n: s._asdict() for n, s in stages.items()}, default=float),
        parse_float=lambda text: round(float(text), 4),
    )
    args.output.write_text(json.dumps(rounded, indent=1) + "\n")


if __name__ == "__main__":
    main()
