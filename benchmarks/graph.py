"""A stored web's links and made-up sitemaps, and the true returns that follow from them."""

from collections import defaultdict
from functools import cache
from random import Random
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from benchmarks.webs import cached, stored_web
from models.page import Link, Page
from models.page.urls import host_of, resolve
from models.value.td.returns import backup

_FEWEST_FOR_A_SITEMAP = 10
_SWEEPS = 3


class Graph:
    """The pages of a web by number, followed by a sitemap for each host of some size."""

    def __init__(self, web: str) -> None:
        self._web, urls, hosts = stored_web(web), stored_web(web).urls(), defaultdict(list)
        for number, url in enumerate(urls):
            hosts[host_of(url)].append(number)
        self._entries = {
            sitemap_of(host): own
            for host, own in hosts.items()
            if len(own) >= _FEWEST_FOR_A_SITEMAP
        }
        self.urls = [*urls, *self._entries]
        self.numbers = {url: number for number, url in enumerate(self.urls)}
        stored = cached(f"graph-{web}", lambda: self._read(urls))
        self._dates, starts, targets = stored["dates"], stored["starts"], stored["targets"]
        self._links = csr_array(
            (np.ones(len(targets), np.float32), targets, starts), (len(self.urls),) * 2
        )

    def sitemap(self, url: str) -> Page | None:
        """Return a sitemap as the crawler reads it. It has dates on half of the hosts."""
        if url not in self._entries:
            return None
        random = Random(url)
        has_dates = random.random() < 0.5
        links = [
            Link(resolve("", self.urls[n]), path="url", date=self._dates[n] * has_dates)
            for n in random.sample(self._entries[url], len(self._entries[url]))
        ]
        return Page(url, links=tuple(links))

    def has_sitemap(self, host: str) -> bool:
        return sitemap_of(host) in self._entries

    def futures(self, rewards: np.ndarray, is_unseen: np.ndarray, discount: float) -> np.ndarray:
        """Return each page's true future, by value iteration over the pages not yet seen."""
        links, futures = self._links, np.zeros(len(self.urls), np.float32)
        opened, has_links = links @ (rewards * is_unseen), np.diff(links.indptr) > 0
        for _ in range(_SWEEPS):
            best = np.zeros_like(futures)
            onward = (futures * is_unseen)[links.indices]
            best[has_links] = np.maximum.reduceat(onward, links.indptr[:-1][has_links])
            futures = backup(opened, best, discount)
        return futures

    def _read(self, urls: list[str]) -> dict:
        rows, dates = [], []
        for url in urls:
            page = self._web.page(url)
            targets = {self.numbers.get(unquote(k.url)) for k in page.links if not k.nofollow}
            rows.append(sorted(targets - {None, self.numbers[url]}))
            dates.append(page.published or "")
        rows += self._entries.values()
        targets = np.array([target for row in rows for target in row], np.int32)
        return {"starts": np.cumsum([0, *map(len, rows)]), "targets": targets, "dates": dates}


def sitemap_of(host: str) -> str:
    return f"http://{host}/sitemap.xml"


graph_of = cache(Graph)
