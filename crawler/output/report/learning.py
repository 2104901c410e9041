"""What the crawl has learned: the policy's strongest link features, and the detector's rules."""

from typing import NamedTuple

from crawler.options import Options
from crawler.runtime.jobs import current_models
from crawler.storage.base import Store
from models.lsod import RuleInfo

_PREFERENCES = 10


class Learning(NamedTuple):
    policy: str
    liked: list[tuple[str, float]]
    avoided: list[tuple[str, float]]
    strongest: float
    rules: list[RuleInfo]


def learning_of(store: Store, options: Options) -> Learning:
    model, policy = current_models(store, options)
    weights = policy.preferences(_PREFERENCES)
    return Learning(
        options.policy.method,
        liked=[(feature, weight) for feature, weight in weights if weight > 0],
        avoided=[(feature, weight) for feature, weight in reversed(weights) if weight < 0],
        strongest=max((abs(weight) for _, weight in weights), default=1.0),
        rules=model.detector.rules if model.detector else [],
    )
