"""Measures the cases of the stages for topics that name a broad field, a kind of page or a name."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.filter.cases import Cases
from benchmarks.filter.signals import flat, table_of
from benchmarks.filter.topics import SOURCES, candidates, topics_of
from benchmarks.webs import cached, in_parallel, stored_web
from models.storage import State
from models.topic.combiner import Stages
from models.topic.languages import embedder_of
from models.topic.options import FilterOptions
from models.topic.reading import Reading
from models.topic.scorer import TopicScorer
from models.topic.signals import field_signals, name_signals
from models.topic.wording import read_topic


def catalogue_cases(
    stage: str, cases: Cases, log_odds: np.ndarray, fits: dict[tuple, Stages]
) -> Cases:
    """Return the cases of the stage "field", "genre" or "name", given their log-odds so far."""

    def measure() -> State:
        tables = in_parallel(partial(_table, stage, cases.keys, log_odds, fits), SOURCES)
        return {web: table for web, table in zip(SOURCES, tables, strict=True) if table["names"]}

    return Cases.of(cached(f"filter/{stage}s", measure)).with_plain_wordings().with_whole_kinds()


def _measure_for(stage: str, scorer: TopicScorer) -> Callable | None:
    """Return the function that gives a page's signals, if the topic needs this stage."""
    if scorer.subjects or scorer.excluded:
        return None
    found, measure = {
        "field": (scorer.fields, field_signals),
        "genre": (scorer.kinds, scorer.kind_signals),
        "name": (scorer.names, name_signals),
    }[stage]
    return partial(measure, found[scorer.queries[0]]) if found else None


def _table(
    stage: str, keys: np.ndarray, log_odds: np.ndarray, fits: dict[tuple, Stages], web: str
) -> State:
    stages = next(own for fold, own in fits.items() if web in fold)
    embedder, measures = embedder_of(FilterOptions(), True), {}
    for number, topic in enumerate(topics_of(web)):
        for wording, text in enumerate(topic.wordings):
            if measure := _measure_for(stage, TopicScorer(read_topic(text), embedder, stages)):
                measures[number, wording] = measure
    by_page, own = defaultdict(list), keys[:, 0] == SOURCES.index(web)
    for (_, *asked, page), earlier in zip(keys[own].tolist(), log_odds[own].tolist(), strict=True):
        if tuple(asked) in measures:
            by_page[page].append((tuple(asked), earlier))
    rows = []
    for page, entries in sorted(by_page.items()):
        reading = Reading(stored_web(web).page(candidates(web)["urls"][page]), embedder)
        for asked, earlier in entries:
            rows.append(((*asked, page), flat(measures[asked](reading, earlier))))
    return table_of(rows)
