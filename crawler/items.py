"""The item: one judged page. docs/reference.md explains the fields."""

import json
import zlib
from dataclasses import replace
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.frontier.result import Result
from crawler.storage.migrations import ITEM_TAG, upgrade_item
from crawler.storage.records import Fetch, Lease
from models.errors import FocusError
from models.page import Page
from models.page.language import language_of
from models.page.markdown import markdown_of
from models.verdict import Verdict


class PageItem(dict[str, Any]):
    """One judged page, as a dictionary.

    Every field of docs/reference.md is always present. A spider's `extract` may add more.
    """

    # An item has these while it is in flight: from `fetched` to `detach`.
    lease: Lease
    result: Result
    response: Response
    page: Page

    _verdict = Verdict()

    @classmethod
    def of(cls, page: Page, fetch: Fetch | None = None) -> Self:
        """Return an item that awaits its `verdict` and `complete`."""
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
            license=page.license,
            opt_outs=None if page.opt_outs is None else list(page.opt_outs),
            votes={},
            fetched_at=fetch and fetch.fetched_at,
            depth=fetch and fetch.depth,
            referrer=(fetch and fetch.referrer) or None,
            priority=fetch and round(fetch.priority, 6),
        )

    @classmethod
    def fetched(cls, lease: Lease, result: Result, response: Response) -> Self:
        """Return the item that takes a fetched page through the pipelines."""
        assert result.page is not None
        item = cls.of(result.page, result.journal_entry(lease.row))
        item.lease, item.result, item.response, item.page = lease, result, response, result.page
        item.verdict = Verdict()  # it accepts, until a pipeline lowers it
        return item

    @classmethod
    def judged(cls, page: Page, verdict: Verdict, fetch: Fetch | None = None) -> Self:
        """Return the whole item of a page."""
        item = cls.of(page, fetch)
        item.verdict = verdict
        item.complete(page)
        return item

    @property
    def verdict(self) -> Verdict:
        """The page's verdict. The fields `relevant` and `score` are part of it."""
        return replace(self._verdict, relevant=self["relevant"], score=self["score"])

    @verdict.setter
    def verdict(self, verdict: Verdict) -> None:
        self._verdict = verdict
        lines = verdict.detection.lines if verdict.detection and verdict.detection.found else ()
        self.update(
            relevant=bool(verdict.relevant),
            score=float(verdict.score),
            objects=[line._asdict() | {"links": list(line.links)} for line in lines],
            votes={member: round(float(vote), 6) for member, vote in verdict.votes.items()},
        )

    @property
    def is_attached(self) -> bool:
        """Whether the item still has its lease and page, as it does until the selection."""
        return hasattr(self, "lease")

    def complete(self, page: Page) -> None:
        """Fill in the fields that cost too much to compute for every page."""
        if self["content_hash"] is None:
            self.update(
                markdown=markdown_of(page),
                language=language_of(page),
                content_hash=page.content_hash,
            )

    def detach(self) -> None:
        """Leave only the fields, since the user's pipelines may copy or keep the item."""
        vars(self).clear()


def item_to_bytes(item: Any) -> bytes:
    """Return an item of any of Scrapy's types as the job stores it."""
    fields = item if isinstance(item, dict) else ItemAdapter(item).asdict()
    text = _Encoder(ensure_ascii=False).encode(fields)
    data = text.encode(errors="backslashreplace")  # as JSON escapes a surrogate
    return ITEM_TAG + zlib.compress(data, 1)


def item_from_bytes(data: bytes) -> PageItem:
    """Return a stored item."""
    return PageItem(json.loads(json_from_bytes(data)))


def json_from_bytes(data: bytes) -> bytes:
    """Return a stored item as one line of JSON in UTF-8."""
    try:
        return zlib.decompress(upgrade_item(data)[len(ITEM_TAG) :])
    except (zlib.error, ValueError) as error:
        raise FocusError(f"The job is damaged: an item cannot be read ({error}).") from error


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:  # an odd field of the user's must not cost the page
            return str(o)
