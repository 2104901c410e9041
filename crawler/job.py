"""Builds the parts of a crawl, and hands them to its components."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.frontier.error_guard import ErrorGuard
from crawler.frontier.frontier import Frontier
from crawler.frontier.hosts import Hosts, Politeness
from crawler.frontier.leases import Leases
from crawler.learning.learner import Learner
from crawler.options import Options
from crawler.spiders.focused import FocusedSpider
from crawler.storage.requests import RequestSerializer
from crawler.utils.caller import given
from crawler.utils.feed_paths import check_feeds
from crawler.utils.log import keep_log_clean, say
from crawler.utils.networks import PrivateNetworks
from crawler.utils.process import interruptible, limit_threads, tune_for_pages
from crawler.workflows.jobs import (
    default_folder,
    policy_for,
    record_settings,
    run_options,
    store_for_crawl,
)
from crawler.workflows.setup import JobSetup
from crawler.workflows.train import judge_for
from models.errors import FocusError
from models.page.page import PAGE_TYPES


class Job:
    """An extension, since those are built first: bad input ends the run before a feed is opened."""

    def __init__(self, crawler: Crawler) -> None:
        spider, settings = crawler.spider, crawler.settings
        assert spider is not None
        limit_threads()  # Scrapy's own commands have not
        keep_log_clean()
        crawler.signals.connect(keep_log_clean, signals.spider_opened)  # the handler is new by then
        options = Options(settings)
        if not settings.getbool("TWISTED_REACTOR_ENABLED"):
            raise FocusError("The address guard needs Twisted: leave TWISTED_REACTOR_ENABLED on.")
        check_feeds(settings)
        self.guard, self.serializer = ErrorGuard(crawler), RequestSerializer(spider)
        self.private_networks = PrivateNetworks(options["FOCUS_ALLOW_PRIVATE"])
        setup = JobSetup(options, spider)
        self.has_own_start = setup.has_own_start
        with ExitStack() as stack:
            stack.callback(self.guard.report)
            with default_folder(options, spider) as folder, interruptible():
                self.store = store = store_for_crawl(options)
                stack.callback(store.close)
                self.options = run_options(store, options)
                if self.options is not options:
                    options, setup = self.options, setup.under(self.options)
                model, self.seeds, scope = setup.initialize(store)
            self.has_default_folder = bool(folder)
            if folder:
                option = given("JOBDIR", str(folder))
                say(f"The job is kept in {folder}. To go on with it later, add {option}.")
            self.judge, policy = judge_for(model, options), policy_for(model, options)
            if not (options.page_types or isinstance(spider, FocusedSpider)):
                # Another spider may well make its items from listings.
                self.judge = replace(self.judge, page_types=frozenset(PAGE_TYPES) - {"error"})
            tune_for_pages()
            self.hosts = Hosts(Politeness.of(options))
            self.frontier = Frontier(store, policy, options, scope, self.hosts)
            self.leases = Leases(self.frontier, options, crawler.signals)
            self.learner = Learner(store, policy, model, self.frontier.queue)
            self.learner.leads = store.heartbeat()
            self.learner.restore()
            record_settings(store, options, model, spider)
            self.seeds.save(store)
            self.frontier.open()
            self.frontier.add(self.seeds.rows())
            self.frontier.add(setup.found)
            self.searches = setup.searches
            self.searches.save(store)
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


class Component:
    """The base of the Scrapy components that take their parts from the job."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        """Take the parts that the component needs, or raise `NotConfigured`."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, Job.of(crawler))
