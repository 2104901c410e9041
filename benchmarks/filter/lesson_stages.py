"""Fits the stages for examples and for marks, on simulated users of the same topics."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.filter.cases import FETCHED, Cases
from benchmarks.filter.signals import flat, table_of
from benchmarks.filter.topics import FOLDS, SIBLING, SOURCES, Topic, candidates, topics_of
from benchmarks.webs import cached, in_parallel, stored_web
from models.page import Page
from models.page.language import language_of
from models.page.urls import host_of
from models.topic.combiner import Stage, Stages
from models.topic.evidence import Evidence, Memo
from models.topic.languages import embedder_of
from models.topic.lessons import Corrections, Examples
from models.topic.likeness import Views
from models.topic.options import FilterOptions
from models.topic.scorer import TopicScorer
from models.topic.wording import read_topic

GIVEN = ((10, 10), (10, 0), (3, 0), (20, 40), (6, 6), (1, 0))
"""The numbers of examples and of counterexamples that users give."""
MARKED = (
    *("20 doubtful", "20 doubtful, with examples", "5 doubtful", "5 wrong", "60 by a teacher"),
    *("20 results", "12 results, of which a kind is unwanted", "6 wrong, as a kind is unwanted"),
)
_TEACHER_ERRS = 0.1
_views: dict[tuple[str, int], Views] = {}


@dataclass
class Crawl:
    """The sampled pages of one topic, as one of its wordings scores them."""

    topic: Topic
    wording: str
    pages: np.ndarray
    labels: np.ndarray
    stands_for: np.ndarray
    log_odds: np.ndarray

    @property
    def views(self) -> list[Views]:
        return [_views[self.topic.web, page] for page in self.pages.tolist()]

    def draw(self, random: np.random.Generator, wanted: int, others: int) -> np.ndarray:
        """Return the rows of a user's pages. Some users take all examples from one site."""
        rows, urls = np.flatnonzero(self.labels), candidates(self.topic.web)["urls"]
        wanted, hosts = min(wanted, len(rows) // 2), [host_of(urls[p]) for p in self.pages[rows]]
        same = rows[np.array(hosts) == random.choice(hosts)]
        rows = same if len(same) >= wanted and random.random() < 0.2 else rows
        # Half of the users give any pages as counterexamples, and the others near misses.
        chances = ~self.labels * (self.stands_for if random.random() < 0.6 else 1.0)
        unwanted = random.choice(len(chances), others, replace=False, p=chances / chances.sum())
        return np.append(random.choice(rows, wanted, replace=False), unwanted)

    def examples(self, rows: np.ndarray, has_topic: bool = True) -> list[dict]:
        """Return each page's signals, given the pages in these rows."""
        views, log_odds = self.views, self.log_odds * has_topic
        given = Examples(
            [views[r] for r in rows], self.labels[rows], log_odds[rows][self.labels[rows]]
        )
        return [
            given.signals(given.predictions(v), z) for v, z in zip(views, log_odds, strict=True)
        ]


class LessonCases:
    """The cases of the stages after the topic's. Their inputs are those of held-out weights."""

    def __init__(self, cases: Cases, log_odds: np.ndarray, stages: Stages) -> None:
        self._crawls: dict[tuple[int, int], list[Crawl]] = defaultdict(list)
        asked, groups = np.unique(cases.keys[:, :3], axis=0, return_inverse=True)
        by_group = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
        for (web, number, wording), rows in zip(asked.tolist(), by_group, strict=True):
            topic, columns = (
                topics_of(SOURCES[web])[number],
                (cases.labels, cases.stands_for, log_odds),
            )
            if topic.kind == SIBLING:
                continue
            own = (column[rows] for column in (cases.keys[:, 3], *columns))
            self._crawls[web, number].append(Crawl(topic, topic.wordings[wording], *own))
        self._stages, self._pages = stages, cases.keys[:, [0, 3]]
        by_stage = self._measured("examples", self._examples)
        self.cases = {name: own.with_near_misses() for name, own in by_stage.items()}
        self.cases["examples"] = by_stage["examples"].for_examples_alone()
        self._held_out = {fold: self.fit(fold)["examples and topic"] for fold in FOLDS}
        self.cases |= self._measured("marks", self._marks)
        self.cases["corrections"] = self.cases["corrections"].with_absent_topics_as_others()

    def fit(self, without: tuple[str, ...] = ()) -> dict[str, Stage]:
        """Return the stages, fitted on all other webs than these."""
        return {
            name: cases.where(~cases.is_of(without)).fit() for name, cases in self.cases.items()
        }

    def _measured(self, name: str, episodes) -> dict[str, Cases]:
        def measure() -> dict:
            if not _views:
                for own in in_parallel(partial(_views_of, self._pages), SOURCES):
                    _views.update(own)
            _jobs[name] = partial(self._tables, episodes)
            return dict(zip(SOURCES, in_parallel(partial(_run, name), SOURCES), strict=True))

        tables = cached(f"filter/{name}", measure)
        names = {stage for own in tables.values() for stage in own}
        return {
            n: Cases.of({web: own[n] for web, own in tables.items() if n in own}) for n in names
        }

    def _tables(self, episodes, web: str) -> dict:
        rows = defaultdict(list)
        for (source, number), crawls in self._crawls.items():
            random = np.random.default_rng([source, number])
            for stage, episode, crawl, given, signals in (
                episodes(crawls, random) if SOURCES[source] == web else ()
            ):
                for row in np.setdiff1d(np.arange(len(signals)), given):
                    rows[stage].append(((number, episode, crawl.pages[row]), flat(signals[row])))
        return {stage: table_of(own) for stage, own in rows.items()}

    def _examples(self, crawls: list[Crawl], random: np.random.Generator) -> Iterator[tuple]:
        for episode, sizes in enumerate(GIVEN if crawls[0].labels.sum() >= 8 else ()):
            crawl = crawls[episode % len(crawls)]
            rows = crawl.draw(random, *sizes)
            yield "examples and topic", episode, crawl, rows, crawl.examples(rows)
            yield "examples", episode, crawl, rows, crawl.examples(rows, has_topic=False)
        for episode, crawl in enumerate(crawls if crawls[0].topic.imagined else ()):
            wanted, near = crawl.topic.imagined["wanted"], crawl.topic.imagined["near"]
            pages = [_evidence(page) for page in wanted + near]
            scorer = TopicScorer(read_topic(crawl.wording), pages[0].reading.embedder, self._stages)
            scores = [
                scorer.score(e.reading, "english", quickly=True) for e in pages[: len(wanted)]
            ]
            labels = np.arange(len(pages)) < len(wanted)
            given = Examples(
                [e.views for e in pages], labels, np.array([s.log_odds for s in scores])
            )
            pairs = zip(crawl.views, crawl.log_odds, strict=True)
            yield (
                "imagined",
                episode,
                crawl,
                [],
                [given.signals(given.predictions(v), z) for v, z in pairs],
            )

    def _marks(self, crawls: list[Crawl], random: np.random.Generator) -> Iterator[tuple]:
        for episode, name in enumerate(MARKED):
            crawl = crawls[episode % len(crawls)]
            log_odds, labels, given = crawl.log_odds, crawl.labels, np.zeros(0, int)
            if "examples" in name:
                if labels.sum() < 8:
                    continue
                stage = next(s for fold, s in self._held_out.items() if crawl.topic.web in fold)
                given = crawl.draw(random, 6, 6)
                log_odds = np.array([stage(own).log_odds for own in crawl.examples(given)])
            is_spurned, views = np.zeros_like(labels), crawl.views
            if "a kind" in name:  # the user wants less than the words say
                if labels.sum() < 24:
                    continue
                dense = np.array([own.content.dense for own in views])
                nearness = dense @ dense[random.choice(np.flatnonzero(labels))]
                is_spurned = labels & (nearness > np.quantile(nearness[labels], 0.7))
            # The user sees only the pages that a crawl has fetched.
            is_seen = labels | (random.random(len(labels)) < FETCHED * crawl.stands_for)
            is_seen[given], labels = False, labels & ~is_spurned
            order = np.abs(log_odds).argsort()
            if "wrong" in name or "results" in name:
                order = random.permutation(
                    np.flatnonzero((log_odds > 0) & ~(labels & ("wrong" in name)))
                )
            if "teacher" in name:
                order = np.where(log_odds > 0, log_odds, 100 - log_odds).argsort()
                labels = labels ^ (random.random(len(labels)) < _TEACHER_ERRS)
            if len(rows := order[is_seen[order]][: int(name.split()[0])]):
                contents = [own.content for own in views]
                marks = Corrections([contents[row] for row in rows], labels[rows], log_odds[rows])
                signals = [marks.signals(*page) for page in zip(contents, log_odds, strict=True)]
                for own, spurned in zip(signals, is_spurned, strict=True):
                    own["user"] = {"unwanted": float(spurned)}
                yield "corrections", episode, crawl, np.append(given, rows), signals


_jobs: dict = {}  # forked processes inherit these, which spares copying the pages to them


def _run(name: str, web: str) -> dict:
    return _jobs[name](web)


def _evidence(page: Page) -> Evidence:
    return Evidence(page, embedder_of(FilterOptions(), True), "", Memo(language=language_of(page)))


def _views_of(pages: np.ndarray, web: str) -> dict[tuple[str, int], Views]:
    numbers, urls = np.unique(pages[pages[:, 0] == SOURCES.index(web), 1]), candidates(web)["urls"]
    return {(web, n): _evidence(stored_web(web).page(urls[n])).views for n in numbers.tolist()}
