"""Decides whether a judged page counts: copies, old pages and noindex pages are no results."""

import math
from collections.abc import Callable
from typing import Any

from crawler.frontier.frontier import Frontier
from crawler.frontier.result import Result
from crawler.options import Options
from crawler.storage.records import Outcome
from models.errors import FocusError


def screen(result: Result, is_relevant: bool, frontier: Frontier, options: Options) -> None:
    """Give the result of a judged page its final outcome."""
    assert result.page is not None
    date = result.page.published
    is_old = date < options.published_after if date else options["FOCUS_REQUIRE_DATE"]
    is_no_longer_wanted = result.was_other_result and not is_relevant
    if result.noindex:
        result.outcome = Outcome.NOINDEX
    elif is_old or (result.seen_before and not is_no_longer_wanted):
        result.outcome = Outcome.OLD
    frontier.mark_copy(result, is_relevant)
    frontier.mark_stale(result, is_relevant)


def custom_reward(function: Callable[[Any], float], item: Any) -> float:
    """Return the user's FOCUS_REWARD for `item`. Raise `FocusError` if it is out of range."""
    value = function(item)
    try:
        reward = float(value)
    except (TypeError, ValueError):
        reward = math.nan
    if not 0 <= reward <= 1:
        raise FocusError(f"FOCUS_REWARD must return a number from 0 to 1, not {value!r}.")
    return reward
