"""Finds the link to a page's next page."""

import re

from models.page.urls import origin_of

_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
_INDEX_FILE = re.compile(r"(?:/index)?\.\w{3,5}$|/$")
_SECOND_PAGE = re.compile(r"[/?&_-][a-z]{0,12}[/=_-]?2(?:/|/index\.\w+|\.\w+)?|[/?&][\w/.]*\?\w+=2")


def numbered_next_page(own: str, urls: list[str]) -> str | None:
    """Return the one of `urls` that is the page's own URL with the next page number."""
    if not own:
        return None
    numbers = list(_NUMBER.finditer(own, len(origin_of(own))))
    for number in reversed(numbers[-3:]):
        successor = f"{own[: number.start()]}{int(number[0]) + 1}{own[number.end() :]}"
        if int(number[0]) < 1900 and successor in urls:  # a larger one is a year or an id
            return successor
    stem = _INDEX_FILE.sub("", own)
    following = (url for url in urls if url.startswith(stem))
    return next((url for url in following if _SECOND_PAGE.fullmatch(url, len(stem))), None)
