"""A stand-in for DNS, for `-s TWISTED_DNS_RESOLVER`: it asks no name server."""

import socket

from scrapy.resolver import CachingThreadedResolver
from scrapy.utils.misc import load_object
from twisted.internet import defer, error

from crawler import settings

ADDRESSES = {"seed.test": "127.0.0.1", "inside.test": "127.0.0.2", "127.0.0.1": "127.0.0.1"}


class Resolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):  # noqa: N802
        if name.endswith(".seed.test"):
            name = "seed.test"
        if name in ADDRESSES:
            return defer.succeed(ADDRESSES[name])
        return defer.fail(error.DNSLookupError(name))


class OnlyIPv6(load_object(settings.TWISTED_DNS_RESOLVER)):
    """The project's own resolver, where each name has no address but IPv6's loopback."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.original_resolver._getaddrinfo = lambda _, *rest: socket.getaddrinfo("::1", *rest)
