"""A job's seeds, and what their hosts are trusted with."""

import json
from collections.abc import Sequence

from w3lib.http import basic_auth_header

from crawler.inputs.urls import SeedUrl
from crawler.storage.base import Store
from crawler.storage.records import Flag, LinkRow
from models.page.urls import host_of, origin_of, url_key


class Seeds:
    """Those of this run and of the earlier ones. Their credentials are never stored."""

    def __init__(self, addresses: Sequence[SeedUrl], earlier: Sequence[str]) -> None:
        self.urls = list(dict.fromkeys([*earlier, *(address.url for address in addresses)]))
        self.hosts = set(map(host_of, self.urls))
        self._addresses = addresses
        self._logins = {
            origin_of(address.url): basic_auth_header(*address.credentials, encoding="utf-8")
            for address in addresses
            if address.credentials
        }

    @staticmethod
    def stored(store: Store) -> list[str]:
        urls: list[str] = json.loads(store.load("seeds") or "[]")
        return urls

    def save(self, store: Store) -> None:
        store.save({"seeds": json.dumps(self.urls).encode()})

    def rows(self) -> list[LinkRow]:
        guessed = Flag.SEED | Flag.GUESSED_SCHEME
        return [
            LinkRow(url_key(url), url, flags=(guessed if is_guess else Flag.SEED).value)
            for url, is_guess, _ in self._addresses
        ]

    def admit(self, url: str) -> None:
        self.hosts.add(host_of(url))

    def authorization(self, url: str) -> bytes | None:
        """For the seed's own origin, and for the same host over https."""
        origin = origin_of(url)
        return self._logins.get(origin) or self._logins.get(origin.replace("https:", "http:", 1))
