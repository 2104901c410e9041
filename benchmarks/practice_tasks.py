"""Tasks to pre-train on. The given ones are too few, so more are made up from the same webs."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any
from urllib.parse import unquote

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.webs import CACHE, Task, stored_web, tasks_of
from models.page import Page
from models.page.tokens import words
from models.page.urls import host_of, resolve

MAX_BUDGET = 300
_MAX_POSTS = 200

Topic = tuple[str, list[str]]
"""A description, and the pages that count as relevant to it."""


def practice_tasks(random: Random) -> Iterator[Task]:
    """Yield one round: the given tasks with other examples and seeds, and made-up ones."""
    for web, repeats, made_up in [
        ("wikipedia", 1, random.sample(_clusters("wikipedia", 60), 5)),
        ("universities", 3, random.sample(_clusters("universities", 24), 2)),
        ("manuals", 1, [_chapters(random, count) for count in (1, 1, 1, 2, 3)]),
    ]:
        for task in tasks_of(web) * repeats + [_made_up(web, topic) for topic in made_up]:
            yield _redrawn(task, random)
    for half in blog_halves():
        made_up = random.sample(_tag_topics(half), 7)
        for task in tasks_of("blogs") + [_made_up("blogs", topic) for topic in made_up]:
            posts, hosts = Counter(map(host_of, task.relevant)), set[str]()
            for host in random.sample(sorted(half), len(half)):
                if sum(posts[other] for other in hosts | {host}) <= _MAX_POSTS:
                    hosts.add(host)
            if sum(posts[host] for host in hosts) >= 25:
                yield on_hosts(task, frozenset(hosts), random)


def blog_halves() -> list[frozenset[str]]:
    """Return the blogs in two halves, so that weights can be tried on sites they have not seen."""
    hosts = sorted(set(map(host_of, stored_web("blogs").urls())) - {"portal.test"})
    return [frozenset(hosts[0::2]), frozenset(hosts[1::2])]


def on_hosts(task: Task, hosts: frozenset[str], random: Random) -> Task:
    """Return a task of the blogs as it would be if there were only some of them."""
    relevant = [url for url in task.relevant if host_of(url) in hosts]
    others = sorted({url for url in _posts() if host_of(url) in hosts}.difference(relevant))
    return replace(
        task,
        hosts=hosts,
        relevant=relevant,
        examples=random.sample(relevant, 10),
        counterexamples=random.sample(others, 50),
        budget=max(3 * len(relevant), 10 * len(hosts)),
    )


def _made_up(web: str, topic: Topic) -> Task:
    description, relevant = topic
    name, seeds = f"made up: {description}", tasks_of(web)[0].seeds
    return Task(web, name, description, seeds, [], [], relevant, 2 * len(relevant))


def _redrawn(task: Task, random: Random) -> Task:
    web, relevant = stored_web(task.web), task.wanted | set(task.examples)
    urls, seeds = web.urls(), task.seeds
    if task.web == "wikipedia":
        seeds = [random.choice(task.relevant if random.random() < 0.3 else urls)]
    elif task.web == "universities" and random.random() < 0.5:
        roots = [url for url in urls if url.count("/") == 3 and url.endswith("/")]
        linking = [url for url in roots if (page := web.page(url)) and len(page.links) >= 4]
        seeds = [*random.sample(seeds, 3), *random.sample(linking, 3)]
    return replace(
        task,
        seeds=list(dict.fromkeys(resolve("", url) or url for url in seeds)),
        examples=random.sample(task.relevant, min(max(len(task.relevant) // 8, 10), 20)),
        counterexamples=random.sample([url for url in urls if url not in relevant], 40),
        budget=min(task.budget, 2 * MAX_BUDGET if task.web == "universities" else MAX_BUDGET),
    )


def _kept(function: Callable[..., Any]) -> Callable[..., Any]:
    """Cache a function's result on disk, as it reads every page of a web."""

    @cache
    def read(*arguments: object) -> Any:
        path = CACHE / f"{'-'.join(map(str, (function.__name__, *arguments)))}.json"
        if not path.exists():
            path.write_text(json.dumps(function(*arguments)))
        return json.loads(path.read_text())

    return read


@_kept
def _posts() -> dict[str, list[str]]:
    """Return the tags of each blog post: its own, and those of the tag pages that list it."""
    web, posts, listed = stored_web("blogs"), {}, defaultdict(set)
    for url in web.urls():
        page = web.page(url) or Page()
        if tag := re.search(r"/(?:tags?|categor(?:y|ies))/([^/.]+)", url):
            for link in page.links:
                if not link.boilerplate:
                    listed[unquote(link.url)].add(tag[1])
        elif page.page_type != "listing":
            posts[url] = {tag.text for tag in page.tags}
    return {
        url: sorted({" ".join(words(tag)) for tag in tags | listed[url]})
        for url, tags in posts.items()
    }


@cache
def _tag_topics(hosts: frozenset[str]) -> list[Topic]:
    """Return a topic for each tag that several blogs use, with the posts under any tag like it."""
    filed = defaultdict(set)
    for host in hosts:
        posts = {url: tags for url, tags in _posts().items() if host_of(url) == host}
        counts = Counter(tag for tags in posts.values() for tag in tags)
        for url, tags in posts.items():
            for tag in tags:
                if counts[tag] < 0.7 * len(posts):  # else it may be a menu that was misread
                    filed[tag].add(url)
    topics = []
    for tag in sorted(tag for tag in filed if len(set(map(host_of, filed[tag]))) >= 3):
        urls = {url for other in filed if f" {tag}" in f" {other}" for url in filed[other]}
        if len(urls) >= 30 and tag[2:3].isalpha():
            topics.append((tag, sorted(urls)))
    return topics


@_kept
def _clusters(name: str, count: int) -> list[Topic]:
    """Return topics found by k-means over the pages' words."""
    web = stored_web(name)
    urls = web.urls()
    vectorizer = TfidfVectorizer(
        sublinear_tf=True, min_df=5, max_df=0.3, stop_words="english", token_pattern="[a-z]{3,}"
    )
    vectors = vectorizer.fit_transform(page.text[:3_000] for page in map(web.page, urls) if page)
    reduced = normalize(TruncatedSVD(100, n_iter=3, random_state=0).fit_transform(vectors))
    labels = KMeans(count, n_init=1, random_state=0).fit_predict(reduced)
    topics, names = [], vectorizer.get_feature_names_out()
    for members in (np.flatnonzero(labels == label) for label in range(count)):
        if len(urls) / count / 2 <= len(members) <= 2 * len(urls) / count:
            typical = names[np.argsort(-vectors[members].mean(0).A1)[:3]]
            topics.append((" ".join(typical), [urls[index] for index in members]))
    return topics


def _chapters(random: Random, count: int) -> Topic:
    """Return a topic made of one folder or file-name prefix from each of so many manuals."""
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
            parts = re.findall(r"[a-z]{2,}", prefix.replace(".test", "").lower())[1:]
            by_host[host_of(urls[0])].append((" ".join([parts[0], *parts[1:][-2:]]), urls))
    return by_host
