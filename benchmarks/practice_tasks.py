"""Tasks to pre-train on: the labelled topics in any of their wordings, from varied seeds."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from random import Random

from benchmarks.filter.topics import Topic, candidates, topics_of
from benchmarks.graph import graph_of
from benchmarks.webs import Task, stored_web, tasks_of
from models.page.urls import host_of, resolve

TASKS = {
    "open": 34,
    "organisations": 26,
    "blogs": 22,
    "wikipedia": 10,
    "universities": 10,
    "manuals": 10,
}
"""How many tasks each web gives to a round. The first two are nearest to a user's job."""
_BUDGET = 300
_FEWEST_WANTED = 20
_MOST_POSTS = 250
_SITEMAPS = 0.35


def practice_tasks(random: Random) -> Iterator[tuple[Task, str]]:
    """Yield one round of tasks, each with what the crawl is given."""
    for web, count in TASKS.items():
        topics = [topic for topic in topics_of(web) if len(topic.wanted) >= _FEWEST_WANTED]
        # People labelled the older webs' own tasks, so those come up twice as often.
        topics += [
            topic for topic in topics if topic.is_task and web not in ("open", "organisations")
        ]
        for topic in random.sample(topics, count, counts=[1 + count // len(topics)] * len(topics)):
            yield (
                _task(topic, random),
                random.choice(["topic"] * 4 + ["labelled"] * 2 + ["examples"]),
            )


def _task(topic: Topic, random: Random) -> Task:
    web, wanted = topic.web, sorted(topic.wanted)
    seeds, hosts = random.choice(tasks_of(web)).seeds, frozenset()
    if web == "wikipedia":
        seeds = [random.choice(wanted if random.random() < 0.3 else stored_web(web).urls())]
    elif web in ("open", "universities") and random.random() < 0.6:
        seeds = random.sample(_front_pages(web), random.choice([1, 2, 4]) + 2 * (web != "open"))
    elif web == "blogs":
        hosts = _some_blogs(wanted, random)
        wanted = [url for url in wanted if host_of(url) in hosts]
    elif web == "manuals":
        seeds = tasks_of(web)[0].seeds
    others = [url for url in candidates(web)["urls"] if url not in topic.wanted]
    return Task(
        web,
        topic.name,
        random.choice(topic.wordings[:2] + topic.wordings[:-1]),
        [resolve("", url) or url for url in seeds],
        random.sample(wanted, min(len(wanted) // 4, random.choice([5, 10, 20]))),
        random.sample(others, random.choice([10, 40])),
        wanted,
        _BUDGET * (2 if len(wanted) > _BUDGET / 2 and random.random() < 0.5 else 1),
        either=sorted(topic.either & stored_web(web).stored),
        hosts=hosts,
        has_sitemaps=web not in ("wikipedia", "manuals") and random.random() < _SITEMAPS,
    )


@cache
def _front_pages(web: str) -> list[str]:
    roots = (url for url in stored_web(web).urls() if url.count("/") == 3 and url.endswith("/"))
    return [url for url in roots if graph_of(web).has_sitemap(host_of(url))]


def _some_blogs(wanted: list[str], random: Random) -> frozenset[str]:
    """Return blogs whose wanted posts a small budget could fetch, among half of the others."""
    posts, chosen = Counter(map(host_of, wanted)), set()
    hosts = sorted(set(map(host_of, stored_web("blogs").urls())))
    for host in random.sample(hosts, len(hosts)):
        total = sum(posts[other] for other in chosen)
        fits = total < _FEWEST_WANTED or total + posts[host] <= _MOST_POSTS
        if fits if posts[host] else random.random() < 0.5:
            chosen.add(host)
    return frozenset(chosen)
