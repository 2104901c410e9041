"""The baseline to beat: best-first search by the words of a link and of the page that it is on."""

import re

import numpy as np

from models.page.urls import host_of
from models.value import LinkTextScorer, PolicyOptions, Visit
from models.value.baselines import FixedPriority
from models.value.td.features import ANCHOR_SHARE, LEAD_LENGTH
from models.value.td.groups import key
from models.value.td.text import MATCHES

_MEANING = MATCHES.index("meaning")


class BestFirst(FixedPriority):
    """Ranks by cosines with the topic, reads each sitemap, and passes over hosts that seem dead."""

    dtype = np.dtype([("priority", "<f4"), ("host", "<u2")])
    seed_priority = 1.0

    def __init__(self, options: PolicyOptions, scorer: LinkTextScorer) -> None:
        self._scorer = scorer
        self._failures, self._pages = np.zeros((2, 1 << 16), int)

    def values(self, link_features: np.ndarray) -> np.ndarray:
        hosts = link_features["host"]
        return link_features["priority"] - ((self._failures[hosts] > 0) & (self._pages[hosts] == 0))

    def rank(self, visit: Visit) -> tuple[np.ndarray, np.ndarray, bytes]:
        (self._pages if visit.page else self._failures)[key("host", host_of(visit.url))] += 1
        link_features, _ = visit.waiting()
        links = [link for link, done in zip(visit.links, visit.is_fetched, strict=True) if not done]
        if links:
            texts = [f"{k.anchor} {re.sub(r'^https?|[_]', ' ', k.url)}" for k in links]
            own = f"{visit.page.title} {visit.page.text[:LEAD_LENGTH]}"
            *cosines, parent = self._scorer.link_scores([*texts, own])[:, _MEANING]
            priorities = ANCHOR_SHARE * np.array(cosines) + (1 - ANCHOR_SHARE) * parent
            link_features["priority"] = np.maximum(link_features["priority"], priorities)
            link_features["host"] = [key("host", host_of(link.url)) for link in links]
        return link_features, self.values(link_features), b""

    def train(self) -> bool:
        return True
