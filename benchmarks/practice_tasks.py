"""Tasks to pre-train on. The given ones are too few, so more are made up from the same webs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.webs import Task, stored_web, tasks_of
from models.page.urls import host_of, resolve

MAX_BUDGET = 300

Topic = tuple[str, list[str]]
"""A description, and the pages that count as relevant to it."""


def practice_tasks(random: Random) -> Iterator[Task]:
    """One round: the given tasks with other examples and often other seeds, and made-up ones."""
    for web, repeats, made_up in [
        ("wikipedia", 1, random.sample(_clusters("wikipedia", 60), 9)),
        ("universities", 4, random.sample(_clusters("universities", 24), 4)),
        ("manuals", 1, [_chapters(random, count) for count in (1, 1, 1, 1, 2, 2, 3, 3)]),
    ]:
        given = tasks_of(web)
        for task in given * repeats:
            yield _redrawn(task, random)
        for description, relevant in made_up:
            name, budget = f"made up: {description}", 2 * len(relevant)
            task = Task(web, name, description, given[0].seeds, [], [], relevant, budget)
            yield _redrawn(task, random)


def _redrawn(task: Task, random: Random) -> Task:
    urls, relevant = stored_web(task.web).urls(), task.wanted | set(task.examples)
    seeds = task.seeds
    if task.web == "wikipedia":
        seeds = [random.choice(task.relevant if random.random() < 0.3 else urls)]
    elif task.web == "universities" and random.random() < 0.5:
        roots = [url for url in urls if url.count("/") == 3 and url.endswith("/")]
        linking = [url for url in roots if len(stored_web(task.web).targets(url)) >= 4]
        seeds = [*random.sample(seeds, 3), *random.sample(linking, 3)]
    return replace(
        task,
        seeds=list(dict.fromkeys(resolve("", url) or url for url in seeds)),
        examples=random.sample(task.relevant, min(max(len(task.relevant) // 8, 10), 20)),
        counterexamples=random.sample([url for url in urls if url not in relevant], 40),
        budget=min(task.budget, 2 * MAX_BUDGET if len(relevant) > 600 else MAX_BUDGET),
    )


@cache
def _clusters(name: str, count: int) -> list[Topic]:
    """Topics by k-means over the pages' words."""
    web = stored_web(name)
    urls = web.urls()
    words = TfidfVectorizer(
        sublinear_tf=True, min_df=5, max_df=0.3, stop_words="english", token_pattern="[a-z]{3,}"
    )
    vectors = words.fit_transform(page.text[:3_000] for page in map(web.page, urls) if page)
    reduced = normalize(TruncatedSVD(100, n_iter=3, random_state=0).fit_transform(vectors))
    labels = KMeans(count, n_init=1, random_state=0).fit_predict(reduced)
    topics = []
    for members in (np.flatnonzero(labels == label) for label in range(count)):
        if len(urls) / count / 2 <= len(members) <= 2 * len(urls) / count:
            typical = words.get_feature_names_out()[np.argsort(-vectors[members].mean(0).A1)[:3]]
            topics.append((" ".join(typical), [urls[index] for index in members]))
    return topics


def _chapters(random: Random, count: int) -> Topic:
    """A topic made of one folder or file-name prefix from each of so many manuals."""
    by_host = _chapters_by_host()
    chosen = [random.choice(by_host[host]) for host in random.sample(sorted(by_host), count)]
    return ", ".join(name for name, _ in chosen), [url for _, urls in chosen for url in urls]


@cache
def _chapters_by_host() -> dict[str, list[Topic]]:
    chapters, by_host = defaultdict(list), defaultdict(list)
    for url in stored_web("manuals").urls():
        for end in re.finditer(r"/|(?<=[a-z])[-_](?=[^/]*$)", url):
            if url.count("/", 0, end.start()) >= 3:
                chapters[url[: end.start()]].append(url)
    for prefix, urls in chapters.items():
        if 40 <= len(urls) <= 400:
            words = re.findall(r"[a-z]{2,}", prefix.replace(".test", "").lower())[1:]
            by_host[host_of(urls[0])].append((" ".join([words[0], *words[1:][-2:]]), urls))
    return by_host
