"""The limits on what is read as a page. Each is checked before the work that it bounds."""

from typing import NamedTuple

from models.page.page import PageError


class Limit(NamedTuple):
    """The most of something that a page may have."""

    reason: str
    """The `PageError.reason` of a page past it."""
    most: int
    unit: str

    def check(self, count: int) -> None:
        """Raise `PageError` if `count` is past the limit."""
        if count > self.most:
            raise PageError(self.reason, f"The page has over {self.most:,} {self.unit}.")


TAGS = Limit("tags", 1_000_000, "tags")
NESTING = Limit("nesting", 2_000, "levels of nesting")  # libxml2's trees end at 2,048
LINES = Limit("lines", 500_000, "lines")
LINKS = Limit("links", 50_000, "links")
# A long base URL is repeated in every relative link.
URL_CHARACTERS = Limit("links", 10_000_000, "characters in its links")
MARKUP = Limit("tags", 1_000_000, "punctuation marks and line breaks of Markdown")
CELLS = Limit("tags", TAGS.most // 2, "table cells")
