"""Stops the crawl on an error. Scrapy would log one in a scheduler or signal handler, and idle."""

import logging
import sys

from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro

from crawler.frontier.failures import LocalError
from crawler.signals import crawl_failed
from models.errors import FocusError

logger = logging.getLogger(__name__)


class ErrorGuard:
    """A context manager that turns any exception into the crawl's failure."""

    def __init__(self, crawler: Crawler) -> None:
        self.failure: str | None = None
        """Why the run must exit with an error."""
        self._crawler = crawler

    def fail(self, message: str) -> None:
        """Stop the crawl. What is committed stays; the links in flight wait for the next run."""
        if self.failure is None:
            self.failure = message
            # Closed while it opens, the engine would never say that it has stopped. Until it
            # runs, the scheduler hands out nothing, and then ends the crawl.
            if self._crawler.engine.running and self._crawler.engine.spider is not None:
                deferred_from_coro(self._crawler.engine.close_spider_async(reason="failed"))

    def report(self) -> None:
        """Tell the command of a failure, so that it exits with an error."""
        crawler = self._crawler
        if not self.failure or crawler.signals.send_catch_log(crawl_failed, message=self.failure):
            return
        logger.error("%s", self.failure)
        if "scrapy.cmdline" in sys.modules:
            # Scrapy's own commands do not listen. They fail for a crawler that has no spider.
            crawler.spider = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, FocusError | LocalError):
            self.fail(str(error))
        elif isinstance(error, MemoryError):
            self.fail("The crawl ran out of memory. The same command goes on.")
        elif isinstance(error, OSError):
            self.fail(f"The disk is full or failing: {error}.")
        elif isinstance(error, Exception):
            if self.failure is None:
                logger.error("The crawl cannot go on", exc_info=error)
            self.fail(f"An unexpected error stopped the crawl: {error!r}.")
        return isinstance(error, Exception)
