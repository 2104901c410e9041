"""Measures the filter's signals for each topic, wording and sampled page, into tables."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np

from benchmarks.filter.topics import candidates, sample_of, topics_of
from benchmarks.sentences import cache_sentences
from benchmarks.webs import stored_web
from models.storage import State
from models.topic.combiner import Signals, Stages
from models.topic.languages import ENGLISH, embedder_of, languages_of, setting_of
from models.topic.options import FilterOptions
from models.topic.reading import Reading
from models.topic.scorer import TopicScorer
from models.topic.wording import read_topic

_OPTIONS = FilterOptions()
CASE = ("topic", "wording", "page")
"""What the columns of a table's `cases` number."""


def flat(signals: Signals) -> dict[str, float]:
    """Return the signals under names of the form "member/signal"."""
    return {f"{member}/{name}": v for member, own in signals.items() for name, v in own.items()}


def table_of(rows: list[tuple[tuple[int, ...], dict[str, float]]]) -> State:
    """Return rows as arrays. A signal that a row lacks is 0."""
    names = sorted({name for keys in {tuple(values) for _, values in rows} for name in keys})
    inputs = np.array([[values.get(name, 0) for name in names] for _, values in rows], np.float32)
    return {"names": names, "cases": np.array([case for case, _ in rows]), "inputs": inputs}


def measure(web: str, stages: Stages, is_doubtful: Callable[[str, tuple], bool] | None) -> State:
    """Return a table for each setting: of the first stage, or of the second for doubtful cases."""
    cache_sentences()
    pages = candidates(web)
    numbers = {url: number for number, url in enumerate(pages["urls"])}
    by_page = defaultdict(list)
    for topic_number, topic in enumerate(topics_of(web)):
        sampled = [numbers[url] for url in sample_of(topic).urls]
        for wording, text in enumerate(topic.wordings):
            languages = languages_of(text, _OPTIONS)
            for page in sampled:
                language, case = pages["languages"][page], (topic_number, wording, page)
                is_english = languages == ENGLISH and language in ("en", None)
                # Few pages are in other languages, so English ones also stand in for those.
                is_stand_in = is_english and wording == topic_number % 2
                for is_own in [is_english] + [False] * is_stand_in:
                    embedder = embedder_of(_OPTIONS, is_own)
                    setting = setting_of(languages, language, embedder)
                    if not is_doubtful or is_doubtful(setting, case):
                        by_page[page].append((case, text, embedder, setting))

    scorer_for = cache(lambda text, embedder: TopicScorer(read_topic(text), embedder, stages))
    rows = defaultdict(list)
    for page, entries in sorted(by_page.items()):
        stored = stored_web(web).page(pages["urls"][page])
        readings = {embedder: Reading(stored, embedder) for embedder in {e[2] for e in entries}}
        for case, text, embedder, setting in entries:
            scorer, reading = scorer_for(text, embedder), readings[embedder]
            query = scorer.nearest(reading)
            signals = scorer.quick_signals(query, reading)
            if is_doubtful:
                signals = scorer.all_signals(query, reading, signals)
            rows[setting].append((case, flat(signals)))
    return {setting: table_of(own) for setting, own in rows.items()}
