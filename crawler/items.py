"""The item: one judged page. docs/reference.md explains the fields."""

import json
import zlib
from typing import TYPE_CHECKING, Any, Self

from itemadapter import ItemAdapter
from scrapy.utils.serialize import ScrapyJSONEncoder

from models.errors import FocusError

if TYPE_CHECKING:
    from crawler.runtime.lease import Attempt
    from crawler.storage.records import Fetch
    from models.page import Page
    from models.verdict import Verdict


class PageItem(dict[str, Any]):
    """Every field is always present. A spider's `extract` may add more."""

    attempt: "Attempt | None" = None
    """The fetch that the item stands for, while it passes the pipelines."""

    @classmethod
    def of(cls, page: "Page", fetch: "Fetch | None" = None) -> Self:
        """Not yet judged, and with no language: detecting one is worth it only for kept pages."""
        return cls(
            url=page.url or None,
            title=page.title,
            text=page.text,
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

    def take(self, verdict: "Verdict") -> None:
        lines = verdict.detection.lines if verdict.detection and verdict.detection.found else ()
        self.update(
            relevant=bool(verdict.relevant),
            score=float(verdict.score),
            objects=[line._asdict() | {"links": list(line.links)} for line in lines],
            votes={member: round(float(vote), 6) for member, vote in verdict.votes.items()},
        )


def item_to_bytes(item: Any) -> bytes:
    fields = item if isinstance(item, dict) else ItemAdapter(item).asdict()
    text = _Encoder(ensure_ascii=False).encode(fields)
    return zlib.compress(text.encode(errors="backslashreplace"), 1)  # as JSON escapes a surrogate


def item_from_bytes(data: bytes) -> PageItem:
    return PageItem(json.loads(json_from_bytes(data)))


def json_from_bytes(data: bytes) -> bytes:
    """A stored item as one line of JSON in UTF-8."""
    try:
        return zlib.decompress(data)
    except zlib.error as error:
        raise FocusError(f"The job is damaged: an item cannot be read ({error}).") from error


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:  # an odd field of the user's must not cost the page
            return str(o)
