"""Recorded crawls to fit the topic filter on, each read with several briefs."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from benchmarks.briefs import ABSENT, EXCLUSIONS, WORDINGS
from benchmarks.practice_tasks import blog_halves, on_hosts
from benchmarks.replay import crawl
from benchmarks.webs import CACHE, Task, stored_web, tasks_of
from models.topic.brief import read_brief
from models.topic.features import Extractor, PageFeatures
from models.topic.options import FilterOptions
from models.topic.query import SIGNALS
from models.topic.sample import EMBEDDING_SHARE, Kind, Sample
from models.topic.vector import COLUMNS, WIDTH
from models.value import PolicyOptions

_FETCHES = {"blogs": 700, "wikipedia": 320, "manuals": 120, "universities": 150}
_NEAR_PAGES, _FEWEST_WANTED = 100, 10


@dataclass
class Case:
    """One crawl, read with one brief."""

    group: str
    """The task's web, or "absent" if no page is on the topic."""
    task: str
    half: int
    """Which half of the blogs was crawled."""
    brief: str
    topics: int
    sample: Sample
    """The examples, the counterexamples, then every candidate page in the order of its fetch."""
    labels: NDArray[np.bool_]
    missed: float = 0
    """The wanted pages that the crawl did not reach."""
    excluded: NDArray[np.bool_] | None = None


def record() -> Iterator[Case]:
    """Yield the cases of all four webs."""
    for web in _FETCHES:
        seen: dict[str, PageFeatures] = {}
        for half, hosts in enumerate(blog_halves() if web == "blogs" else [frozenset()]):
            for whole in tasks_of(web):
                task = on_hosts(whole, hosts, Random(1)) if hosts else whole
                given, fetched = _features(task, f"{task.name} {half}" if hosts else task.name)
                seen |= {page.page.url: page for page in fetched if _is_candidate(page)}
                yield from _cases(task, half, given, fetched)
        if web in ("blogs", "wikipedia"):
            yield from (_absent(topic, list(seen.values())) for topic in ABSENT)


def _features(task: Task, name: str) -> tuple[list[PageFeatures], list[PageFeatures]]:
    """Return the features of the task's given pages, and of those that a crawl fetches."""
    path, web = CACHE / "crawls" / f"{name}.json", stored_web(task.web)
    if not path.exists():
        short = replace(task, budget=min(task.budget, _FETCHES[task.web]))
        path.parent.mkdir(exist_ok=True)
        rows = crawl(short, PolicyOptions(), "labelled" if task.web == "universities" else "topic")
        path.write_text(json.dumps([row.url for row, _ in rows]))
    extractor, fetched = Extractor(FilterOptions(), read_brief("")), []
    saved = (web.page(url, saved=True) for url in task.examples + task.counterexamples)
    given = [extractor(page) for page in saved if page]
    known = set(map(unquote, task.examples + task.counterexamples))
    for url in json.loads(path.read_text()):
        if unquote(url) not in known and (page := web.page(url)) and page.lines:
            fetched.append(extractor(page))
            extractor.observe(fetched[-1])
    return given, fetched


def _cases(
    task: Task, half: int, given: list[PageFeatures], fetched: list[PageFeatures]
) -> Iterator[Case]:
    pages = given + list(filter(_is_candidate, fetched))
    sample, wanted = _sample_of(pages), task.wanted
    sample.kinds[: len(given)] = Kind.COUNTEREXAMPLE
    sample.kinds[: len(task.examples)] = Kind.EXAMPLE
    urls = [unquote(features.page.url) for features in pages]
    labels = np.array([url in wanted for url in urls])
    if labels.sum() < _FEWEST_WANTED:
        return
    # A recording that was cut short says little of what the whole budget would have found.
    missed = min(len(wanted) - labels.sum(), 0.4 * labels.sum())
    case = Case(task.web, task.name, half, "", 0, sample, labels, missed)
    for brief in [task.description, *WORDINGS[task.name]]:
        yield _read(case, brief, given + fetched)
    for words, pattern in EXCLUSIONS.get(task.name, {}).items():
        excluded = labels & [bool(pattern and re.search(pattern, url)) for url in urls]
        narrower = replace(case, labels=labels & ~excluded, excluded=excluded)
        yield _read(narrower, f"{task.description}, but not {words}", given + fetched)


def _absent(topic: str, pages: list[PageFeatures]) -> Case:
    """Return a crawl of the pages nearest to a topic that none of them is about."""
    query = Extractor(FilterOptions(), read_brief(topic)).wanted
    order = np.argsort([-features.embedding @ query.vectors[0] for features in pages])
    near = [pages[index] for index in order[: 3 * _NEAR_PAGES]]
    near = [f for f in near if query.words("en").coverage([f.page.title]).max() < 0.99]
    near = Random(0).sample(near[: 2 * _NEAR_PAGES], _NEAR_PAGES)
    case = Case("absent", topic, 0, "", 0, _sample_of(near), np.zeros(len(near), bool))
    return _read(case, topic, near)


def _read(case: Case, brief: str, pages: Sequence[PageFeatures]) -> Case:
    """Return the case with the signals that its pages give for a brief."""
    extractor, matched = Extractor(FilterOptions(), read_brief(brief)), []
    for features in pages:
        if _is_candidate(features):
            matched.append(extractor.of_content(features.page, features.content, features.language))
        if features.page.url:  # a page of any type may be a table of contents
            extractor.observe(features)
    sample = Sample(0, 0)
    vars(sample).update(vars(case.sample))
    sample.signals = np.array([features.signals for features in matched])
    sample.topics = np.array([features.topic for features in matched])
    return replace(case, brief=brief, topics=len(extractor.wanted.topics), sample=sample)


def _is_candidate(features: PageFeatures) -> bool:
    return not features.page.url or features.page.page_type not in ("listing", "error")


def _sample_of(pages: Sequence[PageFeatures]) -> Sample:
    """Return a sample that holds all the pages, as rejected ones."""
    sample, size = Sample(0, 0), len(pages)
    sample.keys, sample.kinds = np.arange(size), np.full(size, Kind.REJECTED, np.int8)
    sample.hosts = np.array([features.host for features in pages])
    sample.topics, sample.signals = np.zeros(size, int), np.zeros((size, 2, len(SIGNALS)))
    sample.embeddings = np.array([features.embedding for features in pages])
    sample.columns, sample.values = (np.zeros((size, WIDTH), t) for t in (np.int32, np.float32))
    for row, (columns, values) in enumerate(features.vector for features in pages):
        sample.columns[row, : len(columns)], sample.values[row, : len(values)] = columns, values
    used = sample.values.nonzero()
    matrix = sparse.csr_matrix(
        (sample.values[used], (used[0], sample.columns[used])), (size, COLUMNS)
    )
    meanings = EMBEDDING_SHARE * sample.embeddings @ sample.embeddings.T
    sample.similarity = (matrix @ matrix.T).toarray() + meanings
    return sample
