"""One leased link on its way through Scrapy, and the ways in which a middleware may stop it."""

from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.frontier.links import Result
from crawler.storage.records import LinkRow, Outcome
from models.page import Page
from models.verdict import Verdict

META_KEY = "focus_attempt"


@dataclass(eq=False)
class Attempt:
    row: LinkRow
    result: Result = field(default_factory=lambda: Result(Outcome.ERROR))
    verdict: Verdict = field(default_factory=Verdict)
    sent: bool = False
    redirect_to: str | None = None
    """Where a meta refresh leads."""
    response: Response | None = None
    item_to_store: Any = None
    is_over: bool = False
    is_lost: bool = False
    """Another worker took the link over, and exports its page."""

    @property
    def page(self) -> Page:
        assert self.result.page is not None
        return self.result.page


def attempt_of(request: Request | None) -> Attempt | None:
    """None for requests that the scheduler did not hand out, such as those for robots.txt."""
    attempt: Attempt | None = request.meta.get(META_KEY) if request else None
    return attempt if attempt and not attempt.is_over else None


class RefusedError(IgnoreRequest):
    """The request must not be sent."""


class PostponedError(IgnoreRequest):
    """The request must wait for its host: robots.txt has just been asked for, or has failed."""

    def __init__(self, cause: BaseException | Response | None = None) -> None:
        super().__init__("robots.txt")
        self.cause = cause
