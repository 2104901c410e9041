"""The default crawl policy, which values a link before it is fetched."""

from models.value.td.policy import TemporalDifference

__all__ = ["TemporalDifference"]
