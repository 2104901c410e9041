"""Reads dates from text."""

import re
from datetime import date, datetime

from dateutil.parser import parse

_NUMERIC_DATE = re.compile(r"\s*(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)")


def iso_date(text: str) -> str | None:
    """Return the ISO date in a stated time, if its year, month and day are beyond doubt."""
    try:
        if numeric := _NUMERIC_DATE.match(text):
            return date(*map(int, numeric.groups())).isoformat()
        if len(text) < 60 and re.search(r"[A-Za-z]{3}", text):
            return _spelled_date(text)
    except (ValueError, OverflowError):
        pass
    return None


def _spelled_date(text: str) -> str | None:
    # What is missing is taken from the default, so two defaults show whether anything was.
    defaults = (datetime(2000, 1, 1), datetime(2001, 3, 2))
    first, second = (parse(text, default=default, ignoretz=True).date() for default in defaults)
    return first.isoformat() if first == second else None
