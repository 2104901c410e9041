"""Correcting a job's topic with the user's marks, and judging its stored pages again."""

from crawler.rejudging.rejudging import Changes, Rejudging

__all__ = ["Changes", "Rejudging"]
