"""A job's seeds, and what their hosts are trusted with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from w3lib.http import basic_auth_header

from crawler.inputs.urls import SeedUrl
from crawler.storage.base import Store, load_json, to_json
from crawler.storage.records import Flag, LinkRow
from models.page.urls import host_of, origin_of, url_key


@dataclass
class Searches:
    """What a job remembers of its searches for seeds."""

    queries: list[str]
    """Those that the job has sent."""
    first_urls: list[str]
    """What its first searches gave. They count as seeds for FOCUS_ALLOWED_DOMAINS."""
    hosts: set[str]
    """Those of the services that serve their own hits, as a wiki does. They may be private."""

    @classmethod
    def load(cls, store: Store) -> Self:
        """Return those of the job's earlier runs."""
        queries, first_urls, hosts = load_json(store, "search", ([], [], []))
        return cls(queries, first_urls, set(hosts))

    def save(self, store: Store) -> None:
        """Store what `load` reads."""
        store.save({"search": to_json([self.queries, self.first_urls, sorted(self.hosts)])})


class Seeds:
    """The seeds of this run and of the earlier ones. Their credentials are never stored."""

    def __init__(self, given: Sequence[SeedUrl], earlier: Sequence[str]) -> None:
        self.urls = list(dict.fromkeys([*earlier, *(seed.url for seed in given)]))
        self.hosts = set(map(host_of, self.urls))
        self._given = given
        plain = [url for url in self.urls if url.startswith("http:")]
        plain += [url for url, is_guess, _ in given if is_guess]
        self._plain_hosts = set(map(host_of, plain))
        self._logins = {
            origin_of(seed.url): basic_auth_header(*seed.credentials, encoding="utf-8")
            for seed in given
            if seed.credentials
        }

    @staticmethod
    def stored(store: Store) -> list[str]:
        """Return the URLs of a job's seeds."""
        return list(load_json(store, "seeds", []))

    def save(self, store: Store) -> None:
        """Store the seeds' URLs with the job."""
        store.save({"seeds": to_json(self.urls)})

    def rows(self) -> list[LinkRow]:
        """Return the frontier's rows for the seeds of this run."""
        guessed = Flag.SEED | Flag.GUESSED_SCHEME
        return [
            LinkRow(url_key(url), url, flags=(guessed if is_guess else Flag.SEED).value)
            for url, is_guess, _ in self._given
        ]

    @property
    def has_login(self) -> bool:
        """Whether a seed's URL has credentials."""
        return bool(self._logins)

    def is_downgrade(self, url: str) -> bool:
        """Return whether a URL has plain http, although its host's seeds, or all, have https."""
        if not url.startswith("http:"):
            return False
        host = host_of(url)
        return host not in self._plain_hosts if host in self.hosts else not self._plain_hosts

    def authorization(self, url: str) -> bytes | None:
        """Return the header for a seed's own origin, or for the same host over https."""
        origin = origin_of(url)
        return self._logins.get(origin) or self._logins.get(origin.replace("https:", "http:", 1))
