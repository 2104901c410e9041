"""Measures the cases of the stage for topics that name a kind of page."""

from collections import defaultdict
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
from models.topic.wording import read_topic


def genre_cases(cases: Cases, log_odds: np.ndarray, fits: dict[tuple, Stages]) -> Cases:
    """Return the cases whose topic is one kind of page, given their log-odds by its words."""

    def measure() -> State:
        tables = in_parallel(partial(_table, cases.keys, log_odds, fits), SOURCES)
        return {web: table for web, table in zip(SOURCES, tables, strict=True) if table["names"]}

    return Cases.of(cached("filter/genres", measure)).with_plain_wordings().with_whole_kinds()


def _table(keys: np.ndarray, log_odds: np.ndarray, fits: dict[tuple, Stages], web: str) -> State:
    stages = next(own for fold, own in fits.items() if web in fold)
    embedder, kinds = embedder_of(FilterOptions(), True), {}
    for number, topic in enumerate(topics_of(web)):
        for wording, text in enumerate(topic.wordings):
            scorer = TopicScorer(read_topic(text), embedder, stages)
            if scorer.kinds and not scorer.subjects and not scorer.excluded:
                kinds[number, wording] = partial(
                    scorer.kind_signals, scorer.kinds[scorer.queries[0]]
                )
    by_page, own = defaultdict(list), keys[:, 0] == SOURCES.index(web)
    for (_, *asked, page), earlier in zip(keys[own].tolist(), log_odds[own].tolist(), strict=True):
        if tuple(asked) in kinds:
            by_page[page].append((tuple(asked), earlier))
    rows = []
    for page, entries in sorted(by_page.items()):
        reading = Reading(stored_web(web).page(candidates(web)["urls"][page]), embedder)
        for asked, earlier in entries:
            rows.append(((*asked, page), flat(kinds[asked](reading, earlier))))
    return table_of(rows)
