"""The pages that are worth a mark: the doubtful ones to teach, and a random sample to measure."""

import heapq
import math
from collections.abc import Container, Iterable

from crawler.storage.records import Fetch, Outcome
from models.page.urls import text_key

DOUBTFUL = 20
SAMPLE_SIZE = 30
_Z = 1.96  # for 95%


def least_certain(
    fetches: Iterable[Fetch], threshold: float, marked: Container[str], count: int = DOUBTFUL
) -> list[Fetch]:
    """Return the unmarked pages that their score decided, nearest to the threshold first."""
    scored = (f for f in fetches if f.outcome == Outcome.PAGE and (f.found or not f.detail))
    unmarked = (fetch for fetch in scored if fetch.url not in marked)
    return heapq.nsmallest(count, unmarked, key=lambda fetch: abs(fetch.score - threshold))


def random_sample(
    fetches: Iterable[Fetch], marked: Container[str], count: int = SAMPLE_SIZE
) -> list[Fetch]:
    """Return results in random order. The same job always gives the same ones.

    Marked pages are left out: a rejudge has removed the wrong ones, so the rest would flatter.
    """
    results = (fetch for fetch in fetches if fetch.found and fetch.url not in marked)
    return heapq.nsmallest(count, results, key=lambda f: text_key(f"{f.url} {f.fetched_at}"))


def share_in_words(right: int, total: int) -> str:
    """Return a share with Wilson's 95% interval. sample.js has the same for the report.

    >>> share_in_words(24, 30)
    '80% (95% interval: 63% to 90%)'
    """
    middle = (right + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
    low, high = max(middle - margin, 0), middle + margin
    return f"{right / total:.0%} (95% interval: {low:.0%} to {high:.0%})"
