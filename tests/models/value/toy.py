"""Made-up webs, and the plainest frontier that keeps the contract of `Policy`."""

from dataclasses import dataclass, field

import numpy as np

from models.page import Line, Link, Page
from models.page.tokens import stems
from models.page.urls import url_key
from models.value import PolicyOptions, Visit, make_policy

NEAR_OWLS = {"falcon"}


@dataclass
class WordScorer:
    topic: str = "owls"
    example_titles: list[str] = field(default_factory=list)

    def link_scores(self, texts):
        wanted = set(stems(self.topic))
        found = [bool(wanted.intersection(stems(text))) for text in texts]
        near = [bool(NEAR_OWLS.intersection(text.split())) for text in texts]
        return np.float32(
            np.outer(found, [0.7, 1, 0, 0.8, 0.8, 0.4]) + np.outer(near, [0.3, 0, 0, 0.5, 0.5, 0.3])
        )


def policy_for(method, **options):
    return make_policy(PolicyOptions(method, **options), WordScorer())


def url_of(name):
    return name if "://" in name else f"http://toy.test/{name}"


class Web(dict):
    def add(self, name, links=(), *, text="plain words", score=0.0, **fields):
        """A link is a name, or a name and its anchor, or those and its list."""
        made = []
        for link in links:
            target, anchor, block = (*([link] if isinstance(link, str) else link), "", "")[:3]
            made.append(Link(url_of(target), anchor, path="body ul li", block=block))
        self[url_of(name)] = Page(url_of(name), "", (Line(text),), tuple(made), **fields), score

    def add_listing(self, name, links, *, next_page=None, score=0.0):
        more = [(next_page, "older", "pager")] if next_page else []
        kind = {"page_type": "listing", "listing_probability": 1.0}
        self.add(name, links + more, score=score, next_page=next_page and url_of(next_page), **kind)


class Crawl:
    def __init__(self, web, policy, seeds=("",)):
        self.web, self.policy = web, policy
        urls = list(map(url_of, seeds))
        blank = policy.blank(urls)
        self.waiting = {url: blank[index : index + 1] for index, url in enumerate(urls)}
        self.depths = dict.fromkeys(urls, 0)
        self.rewards, self.visits, self.transitions = {}, [], []

    @property
    def fetched(self):
        return [url.removeprefix(url_of("")) for url in self.rewards]

    def value(self, name):
        return float(self.policy.values(self.waiting[url_of(name)])[0])

    def run(self, budget):
        while self.waiting and len(self.rewards) < budget:
            values = self.policy.values(np.concatenate(list(self.waiting.values())))
            self.fetch(list(self.waiting)[values.argmax()])
        return self

    def fetch(self, name):
        url = url_of(name)
        page, score = self.web.get(url, (None, 0.0))
        reward = self.rewards[url] = 0.0 if page and page.page_type == "listing" else score
        links = page.links if page else ()
        urls = [link.url for link in links]
        nothing = np.zeros(1, self.policy.dtype)
        visit = Visit(
            url,
            url_key(url),
            self.depths[url],
            self.waiting.pop(url),
            page,
            score,
            reward,
            links,
            np.array(list(map(url_key, urls)), np.int64),
            np.concatenate([nothing[:0], *(self.waiting.get(u, nothing) for u in urls)]),
            np.array([u not in self.depths for u in urls], bool),
            np.array([u in self.rewards for u in urls], bool),
            np.array([self.rewards.get(u, np.nan) for u in urls], np.float32),
        )
        link_features, _, transition = self.policy.rank(visit)
        for index, target in enumerate(u for u in urls if u not in self.rewards):
            self.waiting[target] = link_features[index : index + 1]
            self.depths.setdefault(target, visit.depth + 1)
        self.visits.append(visit)
        self.transitions.append(transition)
        self.policy.observe(transition)
        self.policy.train()
