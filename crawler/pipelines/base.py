"""What the pipelines have in common."""

from abc import ABC, abstractmethod
from typing import Any

from crawler.items import PageItem
from crawler.jobs.component import JobComponent
from crawler.runtime.lease import Attempt


class PagePipeline(JobComponent, ABC):
    """Works on the items of fetched pages, and lets all others pass."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item.attempt:
            self.process_page(item, item.attempt)
        return item

    @abstractmethod
    def process_page(self, item: PageItem, attempt: Attempt) -> None: ...
