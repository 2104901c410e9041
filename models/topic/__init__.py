"""Is a page on the topic? See docs/topics.md and docs/papers.md."""

from models.topic.filter import TAUGHT_SCORES, TopicFilter, TopicVerdict, Validation
from models.topic.options import METHODS, FilterOptions

__all__ = ["METHODS", "TAUGHT_SCORES", "FilterOptions", "TopicFilter", "TopicVerdict", "Validation"]
