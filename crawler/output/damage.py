"""Skips a job's damaged records, so that one of them does not cost all the others."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.storage.records import Fetch
from models.errors import FocusError

logger = logging.getLogger(__name__)


@contextmanager
def skip_if_damaged(fetch: Fetch) -> Iterator[None]:
    """Leave a block that cannot decode a stored part of `fetch`, with a warning that names it."""
    try:
        yield
    except (AttributeError, FocusError, KeyError, TypeError, ValueError, zlib.error):
        logger.warning("Skipped %s: its record in the job is damaged.", fetch.url)
