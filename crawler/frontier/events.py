"""What can happen to a host. `health.advance` says what follows from each."""

import re
from enum import Enum, auto
from typing import NamedTuple, Self

from crawler.storage.records import Lease
from models.page import Page
from models.page.shingles import Sketch, similarity

_ALIKE = 0.3  # a notice is short, so an id or a time in it changes many of its phrases
_SAME = 0.85
_ID = re.compile(r"(?<!\S)[^\s\d/]*+[\d/]\S*")
_LONGEST_TEASER = 2_000  # characters
_CUT = 0.6  # a teaser has less than this share of a whole page
_LAST_WORDS = 5


class Symptom(Enum):
    """A kind of failure that may be the link's own, or else an outage or a block."""

    ERROR = auto()
    """No response, or a server's or proxy's error."""
    ROBOTS = auto()
    """The same for robots.txt, which costs no budget."""
    DENIED = auto()
    """403 and the like, or a page that only denies access or asks for a login."""
    REDIRECT = auto()
    """A redirect to the same place as the one before."""
    MISSING = auto()
    """404 and the like, or an answer with no page in it."""
    NOTICE = auto()
    """A page that says the same as the one before, or ends in the same notice."""


class Answer(NamedTuple):
    """A page's title and the sketch of its text, by which a repeated notice is recognised."""

    title: str
    sketch: Sketch | None = None
    has_content: bool = False
    """Whether the page is long and on the topic, so that only a copy of it is like it."""
    ending: str = ""
    """The last words. In a teaser, a notice follows the page's own title and first lines."""
    length: int = 0

    @classmethod
    def of(cls, page: Page, sketch: Sketch | None, *, has_content: bool = False) -> Self:
        """Return what a page says."""
        ending = " ".join(_ID.sub("", page.text[-_LONGEST_TEASER:]).split()[-_LAST_WORDS:])
        return cls(page.title, sketch, has_content, ending, len(page.text))

    def ends_like(self, other: "Answer | None") -> bool:
        """Return whether this page is short, and has the other's last words."""
        is_short = 0 < self.length < _LONGEST_TEASER
        return bool(is_short and other and self.ending and self.ending == other.ending)

    def is_cut_from(self, other: "Answer | None") -> bool:
        """Return whether this could be what a block has left of the other page."""
        return bool(other and self.length < _CUT * other.length and self.ending != other.ending)

    def is_like(self, other: "Answer | None") -> bool:
        """Return whether two pages say the same. Without a sketch, the title decides."""
        if other is None:
            return False
        if self.sketch is None or other.sketch is None:
            return self.title == other.title
        if _ID.sub("", self.title) != _ID.sub("", other.title):
            return False
        are_empty = not (self.sketch.any() or other.sketch.any())
        least = _SAME if self.has_content or other.has_content else _ALIKE
        return are_empty or similarity(self.sketch, other.sketch) >= least


class Served(NamedTuple):
    """The host has given a page or a file."""

    lease: Lease
    answer: Answer | None = None
    """None for a file."""
    can_repeat: bool = False
    """Whether the request had something new, and may be sent again as a probe."""
    is_result: bool = False
    is_bare: bool = False
    """Whether the page has a few words and no link, as a notice often does."""


class Redirected(NamedTuple):
    """The host has sent the request on to another page."""

    lease: Lease
    place: str
    """The target without its query, where a login page notes the way back."""


class Failed(NamedTuple):
    """A request has failed."""

    lease: Lease
    symptom: Symptom
    cause: str
    penalty: float = 0.0
    """How much it counts against a host that has never served a page."""
    may_retry: bool = False
    is_result: bool = False
    """Whether the page was exported all the same."""
    answer: Answer | None = None
    """What a notice has said."""


class Probed(NamedTuple):
    """A probe has come back."""

    has_failed: bool
    answer: Answer | None = None
    url: str = ""


class Turn(Enum):
    """An event that is no response."""

    NO_LINKS_LEFT = auto()
    ASKS_TOO_LONG_A_PAUSE = auto()
    ANOTHER_CHANCE = auto()


Event = Served | Redirected | Failed | Probed | Turn
