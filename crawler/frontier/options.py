"""The frontier's limits. settings.py explains each, and holds the defaults that users get."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class FrontierOptions:
    budget: int = 0
    target: int = 0
    site_min: int = 0
    site_max: int = 0
    concurrency: int = 1
    patience: float = 0.0
    queue_size: int = 30_000
    trap_limit: int = 20


@dataclass(frozen=True)
class Politeness:
    delay: float = 0.0
    jitter: float = 0.0
    host_concurrency: int = 1
    slots: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Scrapy's DOWNLOAD_SLOTS: a `delay` or `concurrency` for single hosts."""
    stall: float = 3.0
    backoff: float = 1.0
    max_pause: float = 600.0
