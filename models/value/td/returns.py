"""The temporal-difference target and the priority, for the crawl and for pre-training alike.

For a link whose page brings the links c to light,

    future   = Σ reward(c) (reward(c) + 0.15) + coverage + γ max(0, future(c) − 0.1)
    priority = (reward + 3 γ future) / (1 + 3 γ future)

The right-hand side of `future` is the network's own prediction for each c. The product counts a
link by how likely it is both to be wanted and to be picked out. A sum, unlike Q-learning's max,
tells a list of a hundred wanted pages from a page that links to one. Only the best way onward
counts, less the cost of its fetch, since most ways lead to the same pages. The priority is a
harvest rate: wanted pages over the fetches that they take. `coverage` is a little for each new link
on a listing, so that a site is explored by its listings, not by its articles.
"""

import numpy as np

from models.value.policy import Floats
from models.value.td.network import ALIVE, FUTURE, REWARD

_PICKED = 0.15
_FETCH_COST = 0.1
_COVERAGE, _MAX_LISTED = 0.01, 12
_LOOK_AHEAD = 3.0
_MAX_FUTURE = 40


def priorities(outputs: Floats, discount: float) -> Floats:
    """Return the priority, from 0 to 1, of links that are alive."""
    future = _LOOK_AHEAD * discount * outputs[..., FUTURE]
    return np.asarray((outputs[..., REWARD] + future) / (1 + future))


def gains(outputs: Floats) -> Floats:
    """Return what each link adds to the future of the page that brings it to light."""
    rewards = outputs[..., ALIVE] * outputs[..., REWARD]
    return np.asarray(rewards * (rewards + _PICKED))


def onward(outputs: Floats) -> Floats:
    """Return each link's own future, less what its fetch costs."""
    return np.maximum(outputs[..., ALIVE] * outputs[..., FUTURE] - _FETCH_COST, 0)


def future_target(
    successors: Floats, stands_for: Floats, listed: Floats, discount: float
) -> Floats:
    """Return the future of each fetch, from the outputs for a sample of its links.

    Args:
        successors: For each fetch, links drawn for their gain, and last the best way onward.
        stands_for: How many of the fetch's links each of them counts as.
        listed: How many new links each fetch showed, if it was a listing.
        discount: γ.
    """
    opened = (stands_for[:, :-1] * gains(successors[:, :-1])).sum(axis=1)
    opened += _COVERAGE * np.minimum(listed, _MAX_LISTED)
    future = opened + discount * stands_for[:, -1] * onward(successors[:, -1])
    return np.asarray(future / (1 + future / _MAX_FUTURE))
