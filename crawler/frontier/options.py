"""The frontier's limits. settings.py explains each, and holds the defaults that users get."""

from dataclasses import dataclass
from typing import Self

from crawler.options import Options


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

    @classmethod
    def of(cls, options: Options) -> Self:
        """Return the limits that the settings give."""
        return cls(
            budget=options["FOCUS_BUDGET"],
            target=options["FOCUS_TARGET"],
            site_min=options["FOCUS_SITE_MIN"],
            site_max=options["FOCUS_SITE_MAX"],
            concurrency=options["CONCURRENT_REQUESTS"],
            patience=options["FOCUS_PATIENCE"],
            queue_size=options["FOCUS_FRONTIER_SIZE"],
            trap_limit=options["FOCUS_TRAP_LIMIT"],
            crash_limit=options["FOCUS_CRASH_LIMIT"],
        )
