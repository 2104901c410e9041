"""Keeps the crawl out of loopback, private and link-local addresses."""

import asyncio
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.exceptions import CannotResolveHostError
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from tldextract import TLDExtract
from twisted.internet.defer import Deferred

from crawler.frontier.failures import RefusedError
from crawler.job import Component, Job
from crawler.utils.networks import Address, is_private_name, literal_address
from models.page.urls import host_of, resolve

_PRIVATE = "a private address (see FOCUS_ALLOW_PRIVATE)"


class AddressGuardMiddleware(Component):
    """Refuses private addresses, also for robots.txt and each hop of a redirect.

    A name is resolved through Scrapy's DNS cache, so the connection goes to the address that was
    checked. Behind a proxy nothing is resolved, since only the proxy knows what a name means
    there. Names that are private by convention are refused instead.
    """

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._networks = job.private_networks
        self._seed_hosts = job.seeds.hosts if job.options["FOCUS_TRUST_SEEDS"] else set()
        self._dns_timeout = crawler.settings.getfloat("DNS_TIMEOUT")
        # Scrapy's own would download the public suffix list, past every check, and block meanwhile.
        cookies._split_domain = TLDExtract(
            suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True
        )

    async def process_request(self, request: Request) -> None:
        if (host := self._untrusted_host(request)) is None:
            return
        if literal := literal_address(host):
            addresses = [literal]
        elif request.meta.get("proxy"):
            if is_private_name(host):
                raise RefusedError(_PRIVATE)
            return
        else:
            addresses = await _addresses_of(host, self._dns_timeout)
        if not all(map(self._networks.allows, addresses)):
            raise RefusedError(_PRIVATE)

    def process_response(self, request: Request, response: Response) -> Response:
        # Without the cache, a name may change its address between the check and the connection.
        peer = None if request.meta.get("proxy") else response.ip_address
        if peer and not self._networks.allows(peer) and self._untrusted_host(request):
            raise RefusedError(_PRIVATE)
        return response

    def _untrusted_host(self, request: Request) -> str | None:
        if (url := resolve("", request.url)) is None:
            raise RefusedError("not an http or https URL")
        host = host_of(url)
        is_trusted = host in self._seed_hosts or self._networks.allows_host(host)
        return None if is_trusted else host


async def _addresses_of(host: str, timeout: float) -> list[Address]:
    from twisted.internet import reactor

    receiver: Any = _Receiver()
    reactor.nameResolver.resolveHostName(receiver, host)
    with suppress(TimeoutError):
        if addresses := await asyncio.wait_for(maybe_deferred_to_future(receiver.done), timeout):
            return list(addresses)
    raise CannotResolveHostError(host)


class _Receiver:
    """Twisted's IResolutionReceiver."""

    def __init__(self) -> None:
        self.done: Deferred[list[Address]] = Deferred()
        self._addresses: list[Address] = []

    def resolutionBegan(self, resolution: object) -> None:  # noqa: N802
        pass

    def addressResolved(self, address: Any) -> None:  # noqa: N802
        self._addresses.append(ip_address(address.host))

    def resolutionComplete(self) -> None:  # noqa: N802
        self.done.callback(self._addresses)
