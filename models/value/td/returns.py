"""The temporal-difference target and the priority, for the crawl and for pre-training alike.

For a link whose page brings the links c to light,

    future   = max(log(1 + Σ reward(c)), γ max future(c))
    priority = (reward + w γ future) / (1 + w γ future)

In a crawl, the right-hand side of `future` is the network's own prediction for each c. A sum,
unlike Q-learning's max, tells a list of a hundred wanted pages from a page that links to one, and
its logarithm keeps one huge list from outweighing all. Only the best way onward counts, since most
ways lead to the same pages. The weight w of the future is fitted with the network.
"""

import numpy as np

from models.value.policy import Floats
from models.value.td.network import ALIVE, FUTURE, REWARD

# Chosen by crawls with networks that had not seen the web.
_PULL, _HALF_PULL = 5.0, 20.0  # log-odds for each unit of the prior; rewards that halve it
_FAIR_PRIOR = 0.3  # leaves a priority as it is


def priorities(outputs: Floats, look_ahead: float) -> Floats:
    """Return the priority, from 0 to 1, of links that are alive. `look_ahead` is w γ."""
    future = look_ahead * outputs[..., FUTURE]
    return np.asarray((outputs[..., REWARD] + future) / (1 + future))


def with_prior(values: Floats, prior: Floats, earned: float) -> Floats:
    """Return priorities drawn towards the order of a best-first search, whose score is `prior`.

    On a kind of web that it has not seen, the network alone may never reach the right site. The
    pull fades as the crawl earns rewards to learn from.
    """
    pull = _PULL / (1 + earned / _HALF_PULL)
    raised = values * np.exp(pull * (prior - _FAIR_PRIOR))
    return np.asarray(raised / (raised + 1 - values))


def gains(outputs: Floats) -> Floats:
    """Return the reward to expect of each link, which may be dead."""
    return np.asarray(outputs[..., ALIVE] * outputs[..., REWARD])


def onward(outputs: Floats) -> Floats:
    """Return the future to expect of each link."""
    return np.asarray(outputs[..., ALIVE] * outputs[..., FUTURE])


def backup(rewards: Floats, best_future: Floats, discount: float) -> Floats:
    """Return the future of pages, from the summed rewards and the best future of their links."""
    return np.asarray(np.maximum(np.log1p(rewards), discount * best_future))


def future_target(successors: Floats, sample_weights: Floats, discount: float) -> Floats:
    """Return the future of each fetch, from the outputs for a sample of its links.

    Args:
        successors: For each fetch, links drawn for their gain, and last the best way onward.
        sample_weights: How many of the fetch's links each of them counts as.
        discount: γ.
    """
    rewards = (sample_weights[:, :-1] * gains(successors[:, :-1])).sum(axis=1)
    return backup(rewards, sample_weights[:, -1] * onward(successors[:, -1]), discount)
