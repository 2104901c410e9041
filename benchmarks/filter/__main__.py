"""Fit the topic filter's weights from nothing, and print how they do on unseen webs.

    python -m benchmarks.filter [--output FILE]

It takes about half an hour of CPU time. The signals are cached, and so are the weights that have
not seen a web: delete the cache's folder `filter` after a change to the signals.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.filter.cases import FETCHED, Cases
from benchmarks.filter.catalogue_stages import catalogue_cases
from benchmarks.filter.lesson_stages import LessonCases
from benchmarks.filter.topic_stages import TopicCases
from benchmarks.filter.topics import FOLDS, SIBLING, SOURCES, candidates, weights_without
from benchmarks.filter.wording import fit_list, fit_words
from benchmarks.webs import in_parallel
from models.topic.combiner import WEIGHTS_FILE, Stages
from models.topic.scorer import SETTINGS


def held_out(cases: Cases, log_odds_without) -> np.ndarray:
    """Return each case's log-odds by weights that were fitted without its web."""
    return sum(np.where(cases.is_of(fold), log_odds_without(fold), 0) for fold in FOLDS)


def print_row(name: str, cases: Cases, log_odds: np.ndarray) -> None:
    """Print the mean precision and F1 of the wordings or episodes, and what is wrongly kept."""
    rows = cases.figures(log_odds)
    precision, f1 = np.nanmean(
        [(row.precision, row.f1) for row in rows if row.topic.wanted], axis=0
    )
    siblings = [row.share for row in rows if row.topic.kind == SIBLING]
    strays = [
        row.kept / FETCHED for row in rows if not row.topic.wanted and row.topic.kind != SIBLING
    ]
    wrongly = (
        f"{np.median(strays):.0f}" if strays else "",
        f"{np.mean(siblings):.2f}" if siblings else "",
    )
    print(f"| {name} | {precision:.2f} | {f1:.2f} | {' | '.join(wrongly)} |", flush=True)


def write(stages: Stages, file: Path) -> None:
    """Write the stages in the form of weights.json."""
    rounded = json.loads(
        json.dumps({name: stage._asdict() for name, stage in stages.items()}, default=float),
        parse_float=lambda text: round(float(text), 4),
    )
    file.write_text(json.dumps(rounded, indent=1) + "\n")


def _prepare(web: str) -> None:
    candidates(web)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path(str(WEIGHTS_FILE)))
    args = parser.parse_args()
    in_parallel(_prepare, SOURCES)
    stages = {"words": (words := fit_words()), "list": fit_list(words)}
    topic = TopicCases(stages)
    fits = {fold: stages | topic.fit(fold) for fold in [*FOLDS, ()]}
    print("| webs held out | precision | F1 | for an absent topic | of a sibling's pages |")
    print("|---|---|---|---|---|")
    scores = {}
    for setting in SETTINGS:
        cases = topic.quick[setting]
        scores[setting] = held_out(cases, lambda fold, s=setting: topic.log_odds(fits[fold], s))
        quick = held_out(cases, lambda f, c=cases, s=setting: c.log_odds(fits[f][f"{s}, quick"]))
        print_row(f"{setting}, without the sentence model", cases, quick)
        print_row(setting, cases, scores[setting])
    english = topic.quick["english"]
    for name, title in [("field", "broad fields"), ("genre", "kinds of page"), ("name", "names")]:
        cases = catalogue_cases(name, english, scores["english"], fits)
        for fold, own in fits.items():
            own[name] = cases.where(~cases.is_of(fold)).fit()
        refined = held_out(cases, lambda f, c=cases, n=name: c.log_odds(fits[f][n]))
        rows = english.rows_of(cases.keys)
        print_row(f"{title}, without their stage", cases, scores["english"][rows])
        print_row(title, cases, refined)
        scores["english"][rows] = refined
        print_row(f"english, with {title}", english, scores["english"])
    lessons = LessonCases(english, scores["english"], fits[()])
    for fold, own in fits.items():
        own |= sorted(lessons.fit(fold).items())
    for name, cases in sorted(lessons.cases.items()):
        print_row(name, cases, held_out(cases, lambda f, c=cases, n=name: c.log_odds(fits[f][n])))
    for fold in FOLDS:
        for web in fold:
            write(fits[fold], weights_without(web))
    write(fits[()], args.output)


if __name__ == "__main__":
    main()
