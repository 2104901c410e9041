"""Reads a Retry-After header."""

import time
from datetime import UTC
from email.utils import parsedate_to_datetime


def seconds_to_wait(header: str) -> float | None:
    """Return the wait that the header asks for, as a number or as a date, or None if neither."""
    value = header.strip()
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), 1e9)
    try:
        date = parsedate_to_datetime(value)  # the asctime format names no zone, and means GMT
        return max(date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time(), 0.0)
    except (ValueError, OverflowError):
        return None
