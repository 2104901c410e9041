"""Notes which features each weights file was fitted to, so that a test can tell when they change.

    python -m benchmarks.features NAME...

`make weights` runs this after each fit. A file's record is the mean of each of its inputs, over the
pages of the sample web.
"""

import json
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.filter.signals import flat
from crawler.learning.replay import Replay
from crawler.options import Options
from examples import sample_web
from models.model import Model
from models.page import Page, segment
from models.page.content import network
from models.topic import FilterOptions, TopicFilter
from models.topic.combiner import Stage
from models.value import PolicyOptions, make_policy
from models.value.td.statistics import GroupStatistics
from models.verdict import Judge

RECORDED = Path(__file__).with_suffix(".json")
_HOME = "http://town.test/"
_TOPIC = "I cook a lot, and want recipes for soups and pies, but nothing about cakes."
_BYLINE = "<title>Pie | Town</title><h1>Pie</h1><p class=byline>By Ann Lee, <time>3 May 2021</time>"


def of_pages() -> dict[str, list[float]]:
    """Return the inputs of the networks in `models.page.content`."""
    seen = defaultdict(list)

    def spy(name: str):
        class Weights:
            __array_ufunc__ = None

            def __rmatmul__(self, features: np.ndarray) -> np.ndarray:
                seen[name].append(np.atleast_2d(features))
                return features @ first

        first, *others = arrays(name)
        return Weights(), *others

    arrays = network._arrays
    with patch.object(network, "_arrays", spy):
        _pages()
        segment(f"{_BYLINE}<p>{'Bake it slowly, and serve it warm. ' * 9}", _HOME)
    return {name: np.vstack(rows).mean(axis=0).tolist() for name, rows in sorted(seen.items())}


def of_filter() -> dict[str, list[float]]:
    """Return the signals of the filter's stages."""
    pages, seen, call = list(_pages().values())[::3], defaultdict(list), Stage.__call__

    def spy(stage: Stage, signals, earlier=None):
        for name, value in flat(signals).items():
            seen[name].append(value)
        return call(stage, signals, earlier)

    # Each page passes all stages, so that no rounding decides which pages are in the mean.
    with patch.dict("models.topic.scorer.SETTINGS", english=(-np.inf, np.inf)):
        topic_filter = TopicFilter().fit(pages[-4:], pages[:4], _TOPIC)
        topic_filter.correct(pages[4:6], pages[6:8])
        with patch.object(Stage, "__call__", spy):
            topic_filter.predict(pages)
            TopicFilter().fit(topic="soup recipes").predict(pages)
            TopicFilter().fit(topic="sport").predict(pages)
            TopicFilter().fit(topic="pies from Cornwall").predict(pages)
    return {"filter": [float(np.mean(seen[name])) for name in sorted(seen)]}


def of_links() -> dict[str, list[float]]:
    """Return the inputs of the link network, for the first pages of a breadth-first crawl."""
    pages, seen, features = _pages(), [], GroupStatistics.features
    model = Model.train(topic=_TOPIC, filter_options=FilterOptions())
    policy = make_policy(PolicyOptions(pretrained=False, online=False), model.filter)

    def spy(statistics: GroupStatistics, link_features: np.ndarray):
        seen.append(found := features(statistics, link_features))
        return found

    with closing(Replay(Judge(model), policy, Options.of(DOWNLOAD_DELAY=0))) as replay:
        queue = [_HOME]
        for url in queue:
            queue += [k.url for k in pages[url].links if k.url in pages and k.url not in queue][
                : 30 - len(queue)
            ]
            replay.process(replay.lease(url, url.count("/") - 3), pages[url])
        with patch.object(GroupStatistics, "features", spy):
            replay.frontier.queue.fill()
    return {"links": np.vstack([found.statistics for found in seen]).mean(axis=0).tolist()}


def _pages() -> dict[str, Page]:
    urls = {f"{_HOME}{path[1:]}": html for path, html in sample_web.pages().items()}
    return {url: segment(html, url) for url, html in urls.items()}


MEASURES = {"pages": of_pages, "filter": of_filter, "links": of_links}

if __name__ == "__main__":
    recorded = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    for group in sys.argv[1:]:
        recorded |= {name: np.round(row, 3).tolist() for name, row in MEASURES[group]().items()}
    lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(recorded.items()))
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
