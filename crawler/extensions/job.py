"""The job: what the scheduler, the middlewares and the pipelines share."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro

from crawler.frontier.frontier import Frontier
from crawler.frontier.links import Result
from crawler.frontier.scope import Scope
from crawler.jobs.stores import record_settings, store_for_crawl
from crawler.options import Options
from crawler.politeness.hosts import Hosts
from crawler.politeness.networks import PrivateNetworks
from crawler.runtime.commit import Attempts
from crawler.runtime.finish import why_nothing_was_fetched
from crawler.runtime.learner import Learner
from crawler.storage.records import Outcome
from crawler.utils.feed_paths import check_feeds
from crawler.utils.log import keep_log_clean
from crawler.utils.process import collect_garbage_if_due, tune_for_pages
from crawler.workflows.setup import Opening
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.value import make_policy

logger = logging.getLogger(__name__)

_HEARTBEAT = 1.0
_NATURAL_ENDS = ("finished", "budget", "dry")


class Job:
    """An extension, since those are built first: bad input ends the run before a feed is opened."""

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider is not None
        keep_log_clean()
        crawler.signals.connect(keep_log_clean, signals.spider_opened)  # the handler is new by then
        self.crawler = crawler
        self.spider = crawler.spider
        self.failure: str | None = None
        """Why the run must exit with an error."""
        self._has_news = False  # whether the journal has grown since the learner caught up
        self.options = options = Options(crawler.settings)
        if not crawler.settings.getbool("TWISTED_REACTOR_ENABLED"):
            raise FocusError("The address guard needs Twisted: leave TWISTED_REACTOR_ENABLED on.")
        check_feeds(crawler.settings)
        self.private_networks = PrivateNetworks(options["FOCUS_ALLOW_PRIVATE"])
        opening = Opening(options, self.spider)
        self.store = store_for_crawl(options)
        with ExitStack() as stack:
            stack.callback(self.store.close)
            with _interruptible():
                self.model, self.seeds, scope = opening.settle(self.store)
            self._assemble(scope)
            self.at_exit = stack.pop_all()
            """What is added here runs when the engine has stopped, while the store is open."""
        self._last_heartbeat = time.monotonic()
        crawler.signals.connect(self.at_exit.close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if job := crawler.get_extension(cls):
            return job
        raise FocusError("The focused components need the add-on crawler.addon.FocusAddon.")

    def _assemble(self, scope: Scope) -> None:
        options = self.options
        self.judge = judge_for(self.model, options)
        policy = make_policy(options.policy, self.model.filter)
        if weights := self.model.policies.get(options.policy.method):
            policy.load_weights(weights)
        tune_for_pages()
        self.frontier = Frontier(
            self.store, policy, options.frontier, scope, Hosts(options.politeness)
        )
        self.learner = Learner(self.store, policy, self.model, self.frontier.queue)
        self.learner.leads = self.store.heartbeat()
        self.learner.restore()
        record_settings(self.store, options, self.model)
        self.seeds.save(self.store)
        self.frontier.open()
        self.frontier.add(self.seeds.rows())
        self.attempts = Attempts(self)

    def exports(self, result: Result) -> bool:
        keeps_all = self.options["FOCUS_KEEP_ALL"] and result.outcome is not Outcome.NOINDEX
        return result.found or bool(keeps_all)

    def is_dry(self) -> bool:
        if not (limit := self.options["FOCUS_STOP_WHEN_DRY"]):
            return False
        progress = self.store.progress()
        return bool(progress.spent - progress.spent_at_last_find >= limit)

    def reason_to_stop(self) -> str | None:
        """None while this worker or another has something to do."""
        if self.failure:
            return "failed"
        progress = self.store.progress()
        if progress.leased:
            return None
        if 0 < self.options["FOCUS_TARGET"] <= progress.found:
            return "target"
        if not progress.has_waiting:
            return "finished"
        if 0 < self.options["FOCUS_BUDGET"] <= progress.spent:
            return "budget"
        return "dry" if self.is_dry() else None

    def tick(self) -> None:
        """What must go on while no page arrives."""
        if time.monotonic() - self._last_heartbeat >= _HEARTBEAT:
            self._last_heartbeat = time.monotonic()
            self.learner.leads = self.store.heartbeat()
            self.frontier.retry_hosts()
            collect_garbage_if_due()
            if not self.attempts.in_flight and self.options["CONCURRENT_REQUESTS"] != 1:
                self.frontier.queue.exchange()  # the shortlist may hold only paused hosts
        self.store.tidy()
        self._has_news |= self.store.shared
        self.learn()

    def learn_soon(self) -> None:
        """In the loop's next turn: with a page's commit, it would make one long pause."""
        self._has_news = True
        asyncio.get_event_loop().call_soon(self.learn)

    def learn(self) -> None:
        """One slice, if there is anything new."""
        if self._has_news and not self.failure:
            with self.failing_on_error():
                self._has_news = self.learner.step()

    def finish(self, reason: str) -> None:
        self._has_news = False
        if self.failure:
            return
        with self.failing_on_error():
            self.learner.finish()
            if reason in _NATURAL_ENDS:
                self.failure = why_nothing_was_fetched(self.store)

    def fail(self, message: str) -> None:
        """Stop the crawl. What is committed stays; the links in flight wait for the next run."""
        if self.failure is None:
            self.failure = message
            if self.crawler.engine.spider is not None:
                deferred_from_coro(self.crawler.engine.close_spider_async(reason="failed"))

    @contextmanager
    def failing_on_error(self) -> Iterator[None]:
        """Scrapy would log an error in the scheduler or a signal handler, and carry on idling."""
        try:
            yield
        except FocusError as error:
            self.fail(str(error))
        except OSError as error:
            self.fail(f"The disk is full or failing: {error}.")
        except Exception as error:
            if self.failure is None:
                logger.exception("The crawl cannot go on")
            self.fail(f"An unexpected error stopped the crawl: {error!r}.")


@contextmanager
def _interruptible() -> Iterator[None]:
    """Scrapy answers Ctrl-C from the event loop, which does not turn while a model is trained."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, earlier)
        yield
