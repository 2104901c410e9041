"""The base of the pipelines."""

from abc import ABC, abstractmethod
from typing import Any

from crawler.items import PageItem
from crawler.job import Component


class PagePipeline(Component, ABC):
    """Processes the items of fetched pages, and lets all others pass."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem) and item.is_attached:
            await self.process_page(item)
        return item

    @abstractmethod
    async def process_page(self, item: PageItem) -> None:
        """Do this stage's work on the item, or raise `DropItem`."""
