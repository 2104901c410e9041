"""Is a page on the topic? See docs/topics.md."""

from models.topic.filter import TopicFilter, TopicVerdict, Validation
from models.topic.options import METHODS, FilterOptions

__all__ = ["METHODS", "FilterOptions", "TopicFilter", "TopicVerdict", "Validation"]
