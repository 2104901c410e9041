"""Starts a job from an earlier one, to find what is new since."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import Store, all_links, load_json, to_json
from crawler.storage.records import URGENT, Flag, LinkRow, Outcome, Status
from models.page.urls import url_key
from models.storage import pack

_HUB_SHARE_OF_BUDGET = 0.3
_FADING = 0.7
_FORGOTTEN = 0.1


def warm_start(
    old: Store, new: Store, seeds: Iterable[str], budget: int, same_policy: bool
) -> None:
    """Copy what `old` saw and learned. Its seeds, feeds and best hubs are to be visited again."""
    hubs = _hubs(old)
    best = hubs.most_common(int(budget * _HUB_SHARE_OF_BUDGET) if budget else None)
    again = {url_key(url) for url in (*seeds, *(url for url, _ in best))}
    rows = (_carried(row, again, same_policy) for row in all_links(old))
    while batch := list(islice(rows, 5_000)):
        new.add(batch)
    for sketch, keys in old.registered():
        new.register(sketch, keys)
    new.save({"hubs": to_json(hubs)})
    if same_policy and (checkpoint := load_checkpoint(old)):
        new.save({"checkpoint": pack(checkpoint | {"position": 0})})


def _hubs(old: Store) -> Counter[str]:
    """Return how many finds each page has led to. Those of still earlier jobs count less."""
    earlier = load_json(old, "hubs", {})
    hubs = Counter({url: _FADING * finds for url, finds in earlier.items()})
    for fetch, _ in old.journal():
        if fetch.found:
            hubs[fetch.referrer] += 1
            hubs[fetch.url] -= 1  # an article that links to one other is no hub
        elif fetch.outcome == Outcome.LISTING:
            hubs[fetch.url] += 1
    return Counter({url: finds for url, finds in hubs.items() if url and finds > _FORGOTTEN})


def _carried(row: LinkRow, again: set[int], same_policy: bool) -> LinkRow:
    flags = Flag(row.flags) & ~Flag.URGENT
    row = row._replace(tries=0, hops=0, link_features=row.link_features if same_policy else b"")
    if row.status == Status.DONE and (row.key in again or Flag.SEED in flags):
        flags |= Flag.URGENT | (Flag.SEEN_BEFORE if row.reward is not None else 0)
        return row._replace(
            status=Status.WAITING.value, flags=flags.value, priority=URGENT, reward=None
        )
    status = Status.WAITING.value if row.status == Status.LEASED else row.status
    return row._replace(status=status, flags=flags.value)
