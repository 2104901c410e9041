"""Reads dates from metadata and from running text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

# The starts of each month's names in English and the larger European languages.
_MONTHS = (
    "jan|ene|gen|jän|stycz|ocak|янв",
    "feb|fév|fev|lut|şubat|фев",
    "mar|mär|maart|мар",
    "apr|avr|abr|kwie|nisan|апр",
    "may|mai|mag|mei|maj|ма[йя]",
    "jun|juin|giu|czerw|haziran|июн",
    "jul|juil|lug|lip|temmuz|июл",
    "aug|ago|aoû|sierp|ağustos|авг",
    "sep|set|wrze|eylül|сен",
    "oct|okt|ott|out|paźdz|ekim|окт",
    "nov|listop|kasım|ноя",
    "dec|déc|dez|dic|grud|aralık|дек",
)
_MONTH_NAME = re.compile("|".join(f"({names})" for names in _MONTHS), re.IGNORECASE)
_YEAR, _WORD, _DAY = r"((?:19|20)\d\d)", r"([^\W\d_]{3,12})\.?", r"(\d\d?)(?:st|nd|rd|th|er|\.)?"
_TIME = r"(?: \d\d?:\d\d(?::\d\d)?(?: [A-Z]{3,4})?)?"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR} ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)|(\d\d?)([-/.]) ?(\d\d?)\5 ?{_YEAR}"
    rf"|{_DAY}[ /-](?:of |de )?{_WORD},?[ /-](?:de )?{_YEAR}"
    rf"|\b{_WORD} {_DAY}{_TIME}(?:, ?| ){_YEAR}|{_YEAR} {_WORD} {_DAY})(?!\d)"
)
_ANY_YEAR = re.compile(_YEAR)  # many times faster to rule out
_COMPACT = re.compile(r"\s*(\d{4})-?(\d\d)-?(\d\d)")
_TWO_DIGIT_YEAR = re.compile(r"(?<=\d [A-Z][a-z]{2} )(?=\d\d \d\d:)")  # in old feeds


def iso_date(text: str) -> str | None:
    """Return the ISO date in a stated time, if its year, month and day are beyond doubt."""
    if compact := _COMPACT.match(text):
        return _checked(*compact.groups())
    return next((day for day, _ in dates_in(_TWO_DIGIT_YEAR.sub("20", text[:80]))), None)


def dates_in(text: str, locale: str = "") -> Iterator[tuple[str, int]]:
    """Yield each whole date in a text as an ISO date, with its position.

    Args:
        text: Tidied text.
        locale: A language tag in lower case, such as "en-us". Without one, 01/02/2024 is no date.
    """
    for match in _DATE.finditer(text) if _ANY_YEAR.search(text) else ():
        parts = [part for part in match.groups() if part]
        if match[1]:
            day = _checked(*parts)
        elif match[4]:
            day = _numeric(*parts, locale=locale)
        else:
            number, year = sorted(filter(str.isdecimal, parts), key=len)
            month = _MONTH_NAME.match(next(part for part in parts if not part.isdecimal()))
            day = _checked(year, month.lastindex or 0, number) if month else None
        if day:
            yield day, match.start()


def _numeric(*parts: str, locale: str) -> str | None:
    first, separator, second, year = parts
    day_first, month_first = _checked(year, second, first), _checked(year, first, second)
    if not day_first or not month_first or day_first == month_first:
        return day_first or month_first
    if locale == "en-us":
        return month_first
    return day_first if separator == "." or locale not in ("", "en") else None


def _checked(*parts: str | int) -> str | None:
    with suppress(ValueError):
        return date(*map(int, parts)).isoformat()
    return None
