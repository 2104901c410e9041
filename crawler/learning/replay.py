"""Crawls without a network: the one replay behind `rejudge`, `train --from-job` and benchmarks."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Hosts, Politeness
from crawler.frontier.result import Result
from crawler.frontier.scope import Scope
from crawler.frontier.screening import screen
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.parsing.responses import ResponseParser
from crawler.storage.base import Store, Terms, all_links, readable
from crawler.storage.records import Fetch, Flag, LinkRow, Outcome, Part, Status
from crawler.storage.sqlite import SqliteStore
from models.page import Page
from models.page.urls import url_key
from models.value import Policy
from models.verdict import Judge

_BATCH = 2_000


class Replay:
    """A crawl's own frontier and learner, on a temporary store, fed with pages that are at hand."""

    def __init__(
        self, judge: Judge, policy: Policy, options: Options, clock: Callable[[], float] = time.time
    ) -> None:
        self.store = SqliteStore(clock=clock)
        hosts = Hosts(Politeness.of(options), clock)
        self.frontier = Frontier(self.store, policy, options, Scope(), hosts)
        self.learner = Learner(self.store, policy, judge.model, self.frontier.queue)
        self._judge, self._policy, self._options = judge, policy, options
        self._parser = ResponseParser.from_options(options)

    def process(self, row: LinkRow, page: Page | None) -> Result:
        """Judge, commit and learn from the page of a link that `frontier.dispatcher` has leased.

        A `page` of None is a dead link.
        """
        self.frontier.hosts.responded(row.host)
        result = self._parser.result_of(page) if page else Result(Outcome.ERROR, "HTTP 404")
        if page and row.flags & Flag.SITEMAP:
            result.outcome = Outcome.SITEMAP
        elif page and result.page:  # a page that only refreshes to another is a redirect
            verdict = self._judge(page)
            screen(result, verdict.relevant, self.frontier, self._options)
            result.settle(verdict)
        self._end(row, result)
        return result

    def repeat(
        self, job: Store, result_of: Callable[[Fetch, Page | None], Result]
    ) -> Iterator[tuple[LinkRow, Result]]:
        """Repeat a job's fetches in their order, and yield each just before it is committed.

        Args:
            job: The job, which is only read.
            result_of: Gives a fetch its verdict and reward.
        """
        self.learner = Learner(self.store, self._policy, self._judge.model, None)
        hosts = self.frontier.hosts
        hosts.politeness = replace(hosts.politeness, delay=0, slots={})
        last = {fetch.url: fetch.number for fetch, _ in job.journal()}
        for fetch, parts in job.journal(parts=[Part.PAGE, Part.TRANSITION]):
            status = Status.REFUSED if fetch.number < last.get(fetch.url, 0) else Status.DONE
            if fetch.outcome == Outcome.REDIRECT:
                self._end(
                    self.lease(fetch.url, fetch.depth),
                    Result(Outcome.REDIRECT, fetch.detail),
                    status,
                )
            elif Part.TRANSITION in parts:
                page = readable(Page.from_bytes, parts.get(Part.PAGE))
                row, result = self.lease(fetch.url, fetch.depth), result_of(fetch, page)
                if page:  # with the links that the job's policy saw, whatever its scope was then
                    keys = {url_key(link.url): link for link in page.links}
                    seen = job.lookup(list(keys))
                    links = [link for key, link in keys.items() if _was_ranked(seen.get(key))]
                    result.links = links
                yield row, result
                self._end(row, result, status)

    def rank_waiting_links(self, job: Store) -> None:
        """Give the open links of a repeated job the features and priorities that they have here."""
        rows = (row for row in all_links(job) if row.link_features and row.status != Status.DONE)
        while batch := list(islice(rows, _BATCH)):
            own = self.store.lookup([row.key for row in batch])
            records = [own.get(row.key, row).link_features or row.link_features for row in batch]
            values = self._policy.values(self._policy.decode(records)).tolist()
            job.add(
                [
                    row._replace(
                        link_features=record, priority=row.priority if row.urgent else value
                    )
                    for row, record, value in zip(batch, records, values, strict=True)
                ]
            )

    def close(self) -> None:
        """Delete the temporary store."""
        self.store.close()

    def lease(self, url: str, depth: int) -> LinkRow:
        """Lease this link, whatever the dispatcher would have chosen."""
        key = url_key(url)
        row = self.store.lookup([key]).get(key) or LinkRow(key, url)
        row = row._replace(depth=depth, status=Status.WAITING.value)
        self.store.add([row])
        self.store.lease(row, Terms())
        self.frontier.hosts.begin(row.host)
        return row

    def _end(self, row: LinkRow, result: Result, status: Status = Status.DONE) -> None:
        self.frontier.end(row, result, status)
        self.learner.step()


def stored_reward(job: Store, fetch: Fetch) -> float | None:
    """Return the reward that the job's crawl gave a fetch."""
    row = job.lookup([key := url_key(fetch.url)]).get(key)
    return row.reward if row else None


def _was_ranked(row: LinkRow | None) -> bool:
    return row is not None and (bool(row.link_features) or row.status == Status.DONE)
