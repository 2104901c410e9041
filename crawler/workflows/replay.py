"""A policy goes through the job's fetches again, as if they had had their new scores all along.

What it remembers and what it knows of each waiting link both come from the old scores and the old
filter's words, and neither can be patched. So a new policy crawls the journal into a scratch store.
"""

from collections.abc import Mapping
from contextlib import closing
from itertools import islice

import numpy as np

from crawler.frontier.links import LinkRanker, Result
from crawler.frontier.scope import Scope
from crawler.frontier.traps import Traps
from crawler.jobs.stores import stored_settings
from crawler.options import Options
from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import Store, all_links
from crawler.storage.records import Fetch, LinkRow, Outcome, Part, Status
from crawler.storage.sqlite import SqliteStore
from models.model import Model
from models.page import Link, Page
from models.page.urls import url_key
from models.storage import State
from models.value import Policy, make_policy

_BATCH = 2_000


def replay(store: Store, model: Model, options: Options, marks: Mapping[str, bool]) -> State:
    """Ranks the store's open links anew, and returns the checkpoint that goes with them."""
    policy = make_policy(options.policy, model.filter)
    # What a job has inherited from an earlier one is in no journal.
    inherited = store.load("hubs") and load_checkpoint(store)
    if weights := inherited["weights"] if inherited else model.policies.get(options.policy.method):
        policy.load_weights(weights)
    with closing(SqliteStore()) as scratch:
        crawl = _Replay(store, scratch, policy, marks)
        for fetch, parts in store.journal(parts=[Part.PAGE, Part.TRANSITION]):
            crawl.repeat(fetch, parts)
        crawl.rank_open_links()
    position = store.progress().fetched
    return {"position": position, "weights": policy.weights(), "memory": policy.memory()}


class _Replay:
    def __init__(
        self, store: Store, scratch: Store, policy: Policy, marks: Mapping[str, bool]
    ) -> None:
        self._store = store
        self._scratch = scratch
        self._policy = policy
        self._marks = marks
        self._has_own_reward = bool(stored_settings(store).get("own_reward"))
        self._intake = LinkRanker(scratch, policy, Scope(), Traps(0))

    def repeat(self, fetch: Fetch, parts: Mapping[Part, bytes]) -> None:
        key = url_key(fetch.url)
        row = self._scratch.lookup([key]).get(key) or LinkRow(key, fetch.url)
        row = row._replace(depth=fetch.depth)
        done = row._replace(status=Status.DONE.value, link_features=b"")
        if fetch.outcome == Outcome.REDIRECT:
            self._scratch.add([done, row._replace(key=url_key(fetch.detail), url=fetch.detail)])
        if (transition := parts.get(Part.TRANSITION)) is None:
            return
        result, links = self._result(fetch, parts), list[LinkRow]()
        if fetch.outcome != Outcome.LISTING:  # a sitemap's links are not stored with it
            own = row.link_features or self._policy.blank([row.url]).tobytes()
            link_features = np.frombuffer(bytearray(own), self._policy.dtype)
            links, transition = self._intake.rows(row, link_features, result)
        self._scratch.add([*links, done._replace(reward=result.earned)])
        self._policy.observe(transition)
        self._policy.train()

    def rank_open_links(self) -> None:
        rows = (row for row in all_links(self._store) if _is_open(row))
        while batch := list(islice(rows, _BATCH)):
            replayed = self._scratch.lookup([row.key for row in batch])
            records = [
                replayed.get(row.key, row).link_features or row.link_features for row in batch
            ]
            link_features = np.frombuffer(bytearray().join(records), self._policy.dtype)
            values = self._policy.values(link_features).tolist()
            self._store.add(
                [
                    row._replace(
                        link_features=record, priority=row.priority if row.urgent else value
                    )
                    for row, record, value in zip(batch, records, values, strict=True)
                ]
            )

    def _result(self, fetch: Fetch, parts: Mapping[Part, bytes]) -> Result:
        result = Result(Outcome(fetch.outcome), score=fetch.score, relevant=fetch.found)
        if Part.PAGE in parts:
            result.page = Page.from_bytes(parts[Part.PAGE])
            result.links = self._followed(result.page)
        if self._has_own_reward and self._marks.get(fetch.url, True):
            key = url_key(fetch.url)
            result.reward = self._store.lookup([key]).get(key, LinkRow(key, "")).reward
        return result

    def _followed(self, page: Page) -> list[Link]:
        """The links that the crawl showed its policy, whatever its scope was at the time."""
        known = self._store.lookup([url_key(link.url) for link in page.links])
        shown = {
            key for key, row in known.items() if row.link_features or row.status == Status.DONE
        }
        return [link for link in page.links if url_key(link.url) in shown]


def _is_open(row: LinkRow) -> bool:
    return bool(row.link_features) and row.status != Status.DONE
