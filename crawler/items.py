"""The item: one judged page. docs/reference.md explains the fields."""

import hashlib
import json
import zlib
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.frontier.lease import Lease
from crawler.storage.records import Fetch
from models.errors import FocusError
from models.page import Page
from models.page.language import language_of
from models.page.markdown import markdown_of
from models.verdict import Verdict

_FORMAT = b"\x02"  # format 1 is bare zlib, and lacks the fields below
_NEW_FIELDS = (
    "page_type",
    "markdown",
    "headline",
    "author",
    "canonical_url",
    "content_hash",
    "media_type",
)


class PageItem(dict[str, Any]):
    """One judged page, as a dictionary.

    Every field of docs/reference.md is always present. A spider's `extract` may add more.
    """

    # The fetch that the item stands for, while it passes this project's pipelines.
    lease: Lease | None = None
    response: Response | None = None

    @classmethod
    def of(cls, page: Page, fetch: Fetch | None = None) -> Self:
        """Return an item that awaits `take` and `complete`."""
        return cls(
            url=page.url or None,
            title=page.title,
            text=page.text,
            markdown=None,
            headline=page.headline,
            author=page.author,
            page_type=page.page_type,
            media_type=page.media_type,
            canonical_url=page.canonical or page.url or None,
            content_hash=None,
            relevant=False,
            score=0.0,
            objects=[],
            language=None,
            published=page.published,
            structured=list(page.structured),
            votes={},
            fetched_at=fetch and fetch.fetched_at,
            depth=fetch and fetch.depth,
            referrer=(fetch and fetch.referrer) or None,
            priority=fetch and round(fetch.priority, 6),
        )

    @classmethod
    def judged(cls, page: Page, verdict: Verdict, fetch: Fetch | None = None) -> Self:
        """Return the whole item of a page."""
        item = cls.of(page, fetch)
        item.take(verdict)
        item.complete(page)
        return item

    def complete(self, page: Page, without_template: Page | None = None) -> None:
        """Fill in the fields that cost too much to compute for every page.

        The hash is that of `page`, so that it does not depend on which pages came before.
        """
        shown = without_template or page
        self.update(text=shown.text, markdown=markdown_of(shown))
        self["language"] = language_of(page)
        self["content_hash"] = hashlib.sha256(page.text.encode(errors="replace")).hexdigest()

    def take(self, verdict: Verdict) -> None:
        """Fill in the fields of the verdict."""
        lines = verdict.detection.lines if verdict.detection and verdict.detection.found else ()
        self.update(
            relevant=bool(verdict.relevant),
            score=float(verdict.score),
            objects=[line._asdict() | {"links": list(line.links)} for line in lines],
            votes={member: round(float(vote), 6) for member, vote in verdict.votes.items()},
        )


def item_to_bytes(item: Any) -> bytes:
    """Return an item of any of Scrapy's types as the job stores it."""
    fields = item if isinstance(item, dict) else ItemAdapter(item).asdict()
    text = _Encoder(ensure_ascii=False).encode(fields)
    data = text.encode(errors="backslashreplace")  # as JSON escapes a surrogate
    return _FORMAT + zlib.compress(data, 1)


def item_from_bytes(data: bytes) -> PageItem:
    """Return a stored item."""
    return PageItem(json.loads(json_from_bytes(data)))


def json_from_bytes(data: bytes) -> bytes:
    """Return a stored item as one line of JSON in UTF-8."""
    try:
        if data.startswith(_FORMAT):
            return zlib.decompress(data[len(_FORMAT) :])
        fields = json.loads(zlib.decompress(data))
        return json_from_bytes(item_to_bytes(fields | {n: fields.get(n) for n in _NEW_FIELDS}))
    except (zlib.error, ValueError) as error:
        raise FocusError(f"The job is damaged: an item cannot be read ({error}).") from error


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:  # an odd field of the user's must not cost the page
            return str(o)
