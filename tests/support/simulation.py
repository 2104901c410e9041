"""A crawl's own frontier, leases and probes on a simulated clock, without Scrapy's engine."""

import heapq
from functools import cache
from itertools import count

from scrapy.http import Response
from scrapy.signalmanager import SignalManager

from crawler.frontier.failures import DeniedError, PostponedError
from crawler.frontier.finish import finish_reason
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Hosts, Politeness
from crawler.frontier.leases import Leases
from crawler.frontier.probes import is_robots_probe
from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.frontier.screening import screen
from crawler.options import Options
from crawler.storage.records import Flag, LinkRow, Outcome, Part
from crawler.storage.sqlite import SqliteStore
from models.model import Model
from models.page import segment
from models.page.urls import origin_of, url_key
from models.topic import FilterOptions
from models.value import PolicyOptions, make_policy
from models.verdict import UNWANTED_TYPES, Verdict

LATENCY = 0.125


class Moved(str):
    """A redirect to this URL."""


class Simulation:
    """`web(url)` gives HTML, a status, a `Response` or `Result`, `Moved`, an error, or None."""

    def __init__(self, folder, web):
        self.now = 0.0
        self.requests = []
        """The time and URL of each, robots.txt included."""
        self.web, self._folder = web, folder

    @property
    def fetched(self):
        return [url for _, url in self.requests if not url.endswith("/robots.txt")]

    def run(self, seeds, kill=lambda url: False, seed_flags=Flag.SEED, **settings):
        """Crawl, and return why that ended. `kill` is asked whenever a response arrives."""
        options = Options.of(**{"FOCUS_BUDGET": 0, "FOCUS_PATIENCE": 0} | settings)
        self.store = store = SqliteStore(self._folder, clock=lambda: self.now)
        hosts = Hosts(Politeness.of(options), lambda: self.now)
        policy = make_policy(PolicyOptions("breadth"), _topic_filter())
        self.frontier = Frontier(store, policy, options, Scope(), hosts)
        self.frontier.open()
        self.frontier.add([LinkRow(url_key(url), url, flags=seed_flags.value) for url in seeds])
        self._leases, self._known = Leases(self.frontier, options, SignalManager()), set()
        try:
            if (reason := self._loop(options, kill)) != "killed":
                self.frontier.close()
            return reason
        finally:
            self.pages = {fetch.url for fetch, _ in store.journal() if fetch.found}
            self.spent, self.found = store.progress().spent, store.progress().found
            store._database.close()  # as a kill would, with the leases in place

    def _loop(self, options, kill):
        order, flying = count(), []
        while flying or not (reason := finish_reason(self.store, options, self.frontier)):
            assert self.now < 1e5, "the crawl does not end"
            self.frontier.retry_hosts()
            while len(flying) < options["CONCURRENT_REQUESTS"] and (lease := self._leases.take()):
                heapq.heappush(flying, (self.now + LATENCY, next(order), lease, self._send(lease)))
            self.now = flying[0][0] if flying else self.now + 0.25
            if flying:
                *_, lease, reply = heapq.heappop(flying)
                if kill(lease.row.url):
                    return "killed"
                self._receive(lease, reply, options)
        return reason

    def _ask(self, url):
        self.requests.append((self.now, url))
        return self.web(url) or 404

    def _send(self, lease):
        url = lease.row.url
        if is_robots_probe(lease.row):
            return self._ask(url)
        if (origin := origin_of(url)) in self._known:
            self._leases.charge(lease)
            return self._ask(url)
        reply = _response(url, self._ask(f"{origin}/robots.txt"))
        if isinstance(reply, Response) and reply.status < 500 and reply.status != 407:
            self._known.add(origin)
            reply = None
        return PostponedError(reply)

    def _receive(self, lease, reply, options):
        leases, url, result = self._leases, lease.row.url, None
        if type(reply) is str:
            page = _segment(reply, url)
            result = Result(Outcome.PAGE, page=page, links=page.links)
        elif isinstance(reply, Result):
            result = reply
        if lease.row.flags & Flag.PROBE:
            leases.end_probe(lease, _response(url, reply), result)
        elif isinstance(reply, Moved):
            leases.redirect(lease, str(reply))
        elif result is None:
            leases.fail(lease, _response(url, reply))
        elif result.page is None:
            leases.succeed(lease, result)
        elif leases.is_denial(lease.row, page):
            leases.fail(lease, DeniedError())
        else:
            is_relevant = page.title.startswith(("Birds", "Cars"))
            screen(result, is_relevant, self.frontier, options)
            reason = UNWANTED_TYPES["error"] if page.page_type == "error" else ""
            result.settle(Verdict(is_relevant, float(is_relevant), reason=reason))
            result.parts[Part.PAGE] = page.to_bytes()
            leases.succeed(lease, result)


def _response(url, reply):
    if isinstance(reply, Moved):
        return Response(url, 302, {"Location": str(reply)})
    if isinstance(reply, Exception | Response):
        return reply
    return Response(url, reply if isinstance(reply, int) else 200)


_segment = cache(segment)


@cache
def _topic_filter():
    return Model.train(topic="birds", filter_options=FilterOptions()).filter
