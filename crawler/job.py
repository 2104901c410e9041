"""Builds the parts of a crawl. Each component takes those that it needs in `from_crawler`."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.extras.redis.agreement import agree
from crawler.frontier.frontier import Frontier
from crawler.frontier.guard import ErrorGuard
from crawler.frontier.hosts import Hosts
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.parsing.executor import Executor
from crawler.pipelines.commit import Leases
from crawler.spiders.focused import FocusedSpider
from crawler.utils.feed_paths import check_feeds
from crawler.utils.log import keep_log_clean
from crawler.utils.networks import PrivateNetworks
from crawler.utils.process import interruptible, tune_for_pages
from crawler.workflows.jobs import policy_for, record_settings, store_for_crawl
from crawler.workflows.setup import JobSetup
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.page.page import PAGE_TYPES


class Job:
    """An extension, since those are built first: bad input ends the run before a feed is opened."""

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider is not None
        keep_log_clean()
        crawler.signals.connect(keep_log_clean, signals.spider_opened)  # the handler is new by then
        self.options = options = Options(crawler.settings)
        if not crawler.settings.getbool("TWISTED_REACTOR_ENABLED"):
            raise FocusError("The address guard needs Twisted: leave TWISTED_REACTOR_ENABLED on.")
        check_feeds(crawler.settings)
        self.guard, self.executor = ErrorGuard(crawler), Executor()
        self.private_networks = PrivateNetworks(options["FOCUS_ALLOW_PRIVATE"])
        setup = JobSetup(options, crawler.spider)
        self.store = store = store_for_crawl(options)
        with ExitStack() as stack:
            stack.callback(store.close)
            with interruptible():
                if (agreed := agree(store, options)) is not options:
                    self.options = options = agreed
                    setup = JobSetup(options, crawler.spider)
                model, self.seeds, scope = setup.initialize(store)
            self.judge, policy = judge_for(model, options), policy_for(model, options)
            if not (options.page_types or isinstance(crawler.spider, FocusedSpider)):
                # Another spider may well make its items from listings.
                self.judge = replace(self.judge, page_types=frozenset(PAGE_TYPES))
            tune_for_pages()
            self.hosts = Hosts(options.politeness)
            self.frontier = Frontier(store, policy, options.frontier, scope, self.hosts)
            self.leases = Leases(self.frontier, options, crawler.signals)
            self.learner = Learner(store, policy, model, self.frontier.queue)
            self.learner.leads = store.heartbeat()
            self.learner.restore()
            record_settings(store, options, model)
            self.seeds.save(store)
            self.frontier.open()
            self.frontier.add(self.seeds.rows())
            self.frontier.add(setup.found)
            self.finder = setup.finder
            self.finder.save(store)
            self.at_exit = stack.pop_all()
            """What is added here runs when the engine has stopped, while the store is open."""
        crawler.signals.connect(self.at_exit.close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """Return the crawler's job."""
        if job := crawler.get_extension(cls):
            return job
        raise FocusError("The focused components need the add-on crawler.addon.FocusAddon.")
