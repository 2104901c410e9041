"""Crawl policies: which link to fetch next. See docs/papers.md."""

from models.value.options import PolicyOptions
from models.value.policy import LinkFeatures, LinkTextScorer, Policy, Visit

__all__ = ["LinkFeatures", "LinkTextScorer", "Policy", "PolicyOptions", "Visit", "make_policy"]


def make_policy(options: PolicyOptions, scorer: LinkTextScorer) -> Policy:
    """Return the policy that `options.method` names."""
    # Imported late, so that reading the options does not wait for the models.
    from models.value.baselines import BreadthFirst, ParentRelevance, RandomOrder
    from models.value.td import TemporalDifference

    match options.method:
        case "breadth":
            return BreadthFirst()
        case "random":
            return RandomOrder(options.random_seed)
        case "relevance":
            return ParentRelevance()
        case "yafc":
            from models.value.yafc import Yafc  # it alone needs SciPy

            return Yafc(options)
        case _:
            return TemporalDifference(options, scorer)
