"""A stand-in for DNS, for `-s TWISTED_DNS_RESOLVER`: it asks no name server."""

from scrapy.resolver import CachingThreadedResolver
from twisted.internet import defer, error

ADDRESSES = {"seed.test": "127.0.0.1", "inside.test": "127.0.0.2", "127.0.0.1": "127.0.0.1"}


class Resolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):  # noqa: N802
        if name.endswith(".seed.test"):
            name = "seed.test"
        if name in ADDRESSES:
            return defer.succeed(ADDRESSES[name])
        return defer.fail(error.DNSLookupError(name))
