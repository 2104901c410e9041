"""What the crawl has learned: the policy's strongest link features, and the detector's rules."""

from typing import NamedTuple

from crawler.jobs.stored import current_model
from crawler.options import Options
from crawler.runtime.learner import load_checkpoint
from crawler.storage.base import Store
from crawler.storage.records import Part
from models.lsod import RuleInfo
from models.model import Model
from models.value import Policy, make_policy

_PREFERENCES = 10


class Learning(NamedTuple):
    policy: str
    liked: list[tuple[str, float]]
    avoided: list[tuple[str, float]]
    strongest: float
    rules: list[RuleInfo]


def learning_of(store: Store, options: Options) -> Learning:
    model = current_model(store)
    weights = _current_policy(store, model, options).preferences(_PREFERENCES)
    return Learning(
        options.policy.method,
        liked=[(feature, weight) for feature, weight in weights if weight > 0],
        avoided=[(feature, weight) for feature, weight in reversed(weights) if weight < 0],
        strongest=max((abs(weight) for _, weight in weights), default=1.0),
        rules=model.detector.rules if model.detector else [],
    )


def _current_policy(store: Store, model: Model, options: Options) -> Policy:
    """Return the policy of the last checkpoint, updated with the journal's later transitions."""
    policy = make_policy(options.policy, model.filter)
    if checkpoint := load_checkpoint(store):
        policy.load_weights(checkpoint["weights"])
        policy.load_memory(checkpoint["memory"])
    elif weights := model.policies.get(options.policy.method):
        policy.load_weights(weights)
    for _, parts in store.journal(checkpoint["position"] if checkpoint else 0, [Part.TRANSITION]):
        if parts:
            policy.observe(parts[Part.TRANSITION])
            policy.train()
    return policy
