"""The frontier's limits. settings.py explains each, and holds the defaults that users get."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrontierOptions:
    """When a crawl stops, and how it chooses among hosts. For a limit, 0 is none."""

    budget: int = 0
    target: int = 0
    site_min: int = 0
    site_max: int = 0
    concurrency: int = 1
    patience: float = 0.0
    queue_size: int = 30_000
    trap_limit: int = 20
    crash_limit: int = 3
