"""Measures main text, headline, author and date on WCXB with sites held out.

    python -m benchmarks.main_text [--save]

With --save, it then trains on all sites and replaces the shipped weights. The page types that
these models read come from the shipped type model, which has seen these sites, so run
`benchmarks.page_types` first.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, islice
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks import page_networks
from benchmarks.data import DATA, records
from benchmarks.line_labels import declared_labels, line_labels, word_f1
from benchmarks.page_labels import site_in
from benchmarks.site_labels import recurrence_labelled
from models.page.content.author import author_candidates, author_of
from models.page.content.block_features import block_features
from models.page.content.blocks import Blocks
from models.page.content.byline import Byline, may_have_byline
from models.page.content.candidates import Candidates, letters
from models.page.content.headline import headline_candidates, with_headline
from models.page.content.main_text import by_markup, choose, needs_model
from models.page.content.page_type import likeliest_type, type_probabilities
from models.page.content.published import date_candidates, published_of
from models.page.content.type_features import type_features
from models.page.parsing.layout import Layout

_MANUAL_PAGES = 60  # of each site
_WEIGHT_WITHOUT_GOLD = 0.3


@dataclass
class Case:
    """A page with its gold, and what the models that have not seen its site made of it."""

    gold: dict[str, str]
    layout: Layout
    labels: np.ndarray
    types: np.ndarray
    fold: int
    """Negative for a page that is only trained on."""
    is_main: list[bool] | None = None
    byline: Byline | None = None
    is_known: np.ndarray | None = None
    """Which lines have a label, if not all."""


def load() -> list[Case]:
    cases = []
    for gold in records(DATA / "content/dev.jsonl.xz"):
        layout = Layout(gold.pop("html"), gold["url"])
        labels = line_labels(layout.lines.texts, layout.in_template, gold["text"])
        types = type_probabilities(type_features(layout))
        cases.append(
            Case(gold, layout, labels, types, page_networks.folds_of([site_in(gold["url"])])[0])
        )
    return cases


def unsigned() -> list[Case]:
    """Return pages of an encyclopedia and of manuals, whose names and dates are no byline."""
    cases = []
    for web, step in (("wikipedia", 30), ("manuals", 150)):
        for page in islice(records(DATA / f"webs/{web}/pages.jsonl.xz"), 0, None, step):
            layout = Layout(page["html"], page["url"])
            types = type_probabilities(type_features(layout))
            gold = dict.fromkeys(["title", "author", "published"], "")
            cases.append(Case(gold, layout, np.zeros(0), types, -2, (~layout.in_template).tolist()))
    return cases


def networks(name: str, rows: list[tuple], **settings) -> list[page_networks.Network]:
    """Return a network for each fold, from each page's fold, features, targets and weights."""
    folds = np.concatenate([np.full(len(targets), fold) for fold, _, targets, _ in rows])
    features, targets, weights = (np.concatenate([row[at] for row in rows]) for at in (1, 2, 3))

    def fit(fold: int) -> page_networks.Network:
        return page_networks.fit(features, targets[:, None], weights * (folds != fold), **settings)

    if "--save" in sys.argv:
        page_networks.save(name, fit(-1))
    return [fit(fold) for fold in range(page_networks.FOLDS)]


def manuals() -> list[Case]:
    """Return pages of manuals, labelled by their role="main". Every other page loses that role."""
    by_site = defaultdict(list)
    for page in records(DATA / "webs/manuals/pages.jsonl.xz"):
        if page["html"].count('role="main"') == 1:
            by_site[site_in(page["url"])].append(page)
    cases = []
    for site, pages in by_site.items():
        for number, page in enumerate(pages[:: len(pages) // _MANUAL_PAGES][:_MANUAL_PAGES]):
            mark = "data-content" + ' role="main"' * (number % 2)
            layout = Layout(page["html"].replace('role="main"', mark), page["url"])
            labels = declared_labels(layout, "data-content")
            if labels @ layout.prose > 300:
                types = type_probabilities(type_features(layout))
                cases.append(Case({}, layout, labels, types, page_networks.folds_of([site])[0]))
    return cases


def posts() -> list[Case]:
    """Return articles of the stored webs, labelled by what recurs on their sites."""
    cases = []
    for web in ("blogs", "organisations", "manuals"):
        for layout, labels, is_known in recurrence_labelled(web):
            types = type_probabilities(type_features(layout))
            fold = page_networks.folds_of([site_in(layout.metadata.url)])[0]
            cases.append(Case({}, layout, labels, types, fold, is_known=is_known))
    return cases


def block_rows(case: Case, blocks: Blocks) -> tuple:
    """Return a page's row for `networks`. A weight is about what a mistake costs in its F1."""
    sizes, labels = case.layout.lines.sizes + 10.0, case.labels
    weights = sizes / (sizes @ labels + 0.15 * sizes @ (1 - labels) + 100)
    weights *= 1 if case.is_known is None else case.is_known
    return (
        case.fold,
        block_features(case.layout, blocks, case.types).astype(np.float16),
        blocks.sum_lines(labels * sizes) / blocks.sum_lines(sizes),
        blocks.sum_lines(weights) * (1 if case.gold else _WEIGHT_WITHOUT_GOLD),
    )


def measure_text(cases: list[Case]) -> None:
    modelled = [(case, Blocks(case.layout)) for case in cases if needs_model(case.layout)]
    rows = [block_rows(*pair) for pair in modelled]
    fitted = networks("main_text", rows, hidden=64, steps=12_000, dropout=0.25, decay=1.0)
    for case in cases:
        case.is_main = by_markup(case.layout, case.types).tolist()
    for (case, blocks), (fold, features, _, _) in zip(modelled, rows, strict=True):
        odds = page_networks.run(fitted[fold], features)[:, 0]
        case.is_main = choose(case.layout, blocks, odds, case.types).tolist()
    scores = defaultdict(list)
    for case in cases:
        if case.gold:
            headline = headline_candidates(case.layout, case.is_main, likeliest_type(case.types))
            is_main = with_headline(case.layout, np.array(case.is_main, bool), headline.best())
            kept = "\n".join(compress(case.layout.lines.texts, is_main))
            for kind in ("all", case.gold["type"]):
                scores[kind].append(word_f1(kept, case.gold["text"]))
        elif case.is_known is None:
            sizes = case.labels * case.layout.lines.sizes
            scores["whole manuals"].append(int(sizes @ case.is_main >= 0.97 * sizes.sum()))
    print(
        "text:", "; ".join(f"{kind} {mean(values):.4f}" for kind, values in sorted(scores.items()))
    )


def measure_field(
    name: str,
    field: str,
    cases: list[Case],
    candidates: Callable[[Case], Candidates | None],
    answer: Callable[[Case], str | None],
) -> list[str | None]:
    """Train the network that ranks a field's candidates, and return its held-out answers."""
    golds = [
        letters((case.gold[field] or "")[: 10 if field == "published" else None]) for case in cases
    ]
    rows = []
    for case, gold in zip(cases, golds, strict=True):
        found = candidates(case)
        if found and found.texts and (gold in found.texts or (not gold and field != "title")):
            rows.append(
                (
                    case.fold,
                    found.rows(),
                    np.array(list(found.texts)) == gold,
                    np.ones(len(found.texts)),
                )
            )
    fitted = networks(name, rows, hidden=16, steps=1_500, dropout=0.05, decay=0.3)
    answers = []
    for case in cases:
        with patch("models.page.content.network._arrays", lambda _, fold=case.fold: fitted[fold]):
            answers.append(answer(case))
    pairs = [pair for case, *pair in zip(cases, golds, answers, strict=True) if case.fold >= 0]
    right = mean(gold == letters(said or "") for gold, said in pairs if gold)
    unasked = [bool(said) for gold, said in pairs if not gold]
    print(
        f"{name}: {right:.3f} right; given for {sum(unasked)} of {len(unasked)} pages without gold"
    )
    return answers


def measure_fields(cases: list[Case]) -> None:
    def headlines(case: Case) -> Candidates:
        return headline_candidates(case.layout, case.is_main, likeliest_type(case.types))

    chosen = measure_field(
        "headline", "title", cases, headlines, lambda case: headlines(case).best()
    )
    for case, headline in zip(cases, chosen, strict=True):
        if may_have_byline(case.layout, case.types):
            case.byline = Byline(case.layout, case.is_main, headline, likeliest_type(case.types))
    measure_field(
        "author",
        "author",
        cases,
        lambda case: case.byline and author_candidates(case.layout, case.byline),
        lambda case: case.byline and author_of(case.layout, case.byline),
    )
    measure_field(
        "published",
        "published",
        cases,
        lambda case: case.byline and date_candidates(case.layout, case.byline),
        lambda case: case.byline and published_of(case.layout, case.byline),
    )


if __name__ == "__main__":
    all_cases = load()
    measure_text(all_cases + manuals() + posts())
    measure_fields(all_cases + unsigned())
