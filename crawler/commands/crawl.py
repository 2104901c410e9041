"""`focused crawl`: Scrapy's `crawl` with flags, a true exit status and errors in one sentence."""

import argparse
import asyncio
import logging
from typing import Any

from scrapy.commands.crawl import Command as StockCommand
from scrapy.exceptions import UsageError
from twisted.logger import globalLogBeginner

from crawler.command import OwnCommand, complain
from crawler.signals import crawl_failed, status_changed
from crawler.utils import caller
from crawler.utils.log import logs_to_file
from crawler.utils.suggestions import unknown
from models.errors import FocusError

logger = logging.getLogger(__name__)

_SPIDER = "focused"
_REPEATABLE = ("seeds", "search", "examples", "counterexamples", "objects")
_PLACEHOLDERS = {"topic": "WORDS", "exclude": "WORDS", "objects": "FILE", "since": "JOB"}


class Command(OwnCommand, StockCommand):
    example = 'https://example.org/ --topic "birds of prey" --budget 200 --job jobs/birds'
    _failure: str | None = None

    def syntax(self) -> str:
        return f"{'<spider> ' if _needs_spider() else ''}[URL...] [options]"

    def short_desc(self) -> str:
        return "Crawl from seeds towards the pages that you want"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("Seeds And Topic").add_argument
        for name, meaning in caller.ARGUMENTS.items():
            add(f"--{name}", action="append", metavar=_PLACEHOLDERS.get(name, "X"), help=meaning)
        add = parser.add_argument_group("The Job").add_argument
        add("--budget", metavar="N", help="the most requests that the job sends (default: 1000)")
        add("--job", metavar="DIR", help="keep the job in this folder, or go on with the one there")
        add(
            "--site",
            action="store_true",
            help="stay on the seeds' sites; without a topic, take every page",
        )
        add(
            "--refresh",
            metavar="JOB",
            help="as --since, but check its results first, and also export the changed ones",
        )
        super().add_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        self.refuse_unknown_options(args)
        assert self.settings is not None
        opts.spider = args[0] if args and (_needs_spider() or self._is_spider(args[0])) else None
        if opts.spider is None and _needs_spider():
            raise UsageError("name a spider, as in: scrapy crawl focused -a topic=...")
        opts.seeds = [*args[bool(opts.spider) :], *(opts.seeds or ())]
        opts.since = [*(opts.since or ()), *filter(None, [opts.refresh])]
        is_shared = self.settings["FOCUS_REDIS_URL"] and not self.settings["FOCUS_JOB"]
        values = {f"FOCUS_{name.upper()}": _argument(name, opts) for name in caller.ARGUMENTS}
        values |= {
            "FOCUS_BUDGET": opts.budget,
            "FOCUS_JOB" if is_shared else "JOBDIR": opts.job,
            "FOCUS_SITE": opts.site or None,
            "FOCUS_SINCE_CHANGED": True if opts.refresh else None,
        }
        self.settings.setdict({n: v for n, v in values.items() if v is not None}, "cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            failure = self._crawl(opts.spider or _SPIDER, opts.spargs)
        except FocusError as error:
            failure = str(error)
        except KeyboardInterrupt:
            self.exitcode = 130
            return
        if failure:
            from crawler.extensions.scrapyd import publish_failure

            assert self.settings is not None
            publish_failure(self.settings, opts.spargs.get("_job"), failure)
            if logs_to_file():
                logger.error(failure)
            complain(failure)
            self.exitcode = 1

    def _is_spider(self, word: str) -> bool:
        from scrapy.spiderloader import get_spider_loader

        assert self.settings is not None
        return "://" not in word and word in get_spider_loader(self.settings).list()

    def _crawl(self, name: str, arguments: dict[str, str]) -> str | None:
        process = self.crawler_process
        assert process is not None
        if name not in (names := process.spider_loader.list()):
            raise unknown("spider", name, names)
        # Scrapy logs Twisted's errors. Until it is told so, Twisted prints them as well.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        crawler = self._create_crawler(name)
        crawler.signals.connect(caller.hand_back, status_changed)
        crawler.signals.connect(self._note_failure, crawl_failed)
        crawl = process.crawl(crawler, **arguments)
        if not isinstance(crawl, asyncio.Task):
            raise FocusError("The crawl needs Scrapy's default asyncio reactor.")
        process.start()
        if not crawl.done() or crawl.cancelled():  # stopped by force
            return (
                f"The crawl was cut off; with {caller.name_of('JOBDIR')}, the same command goes on."
            )
        crawl.result()
        return self._failure

    def _note_failure(self, message: str) -> None:
        self._failure = message


def _needs_spider() -> bool:
    return caller.program() == "scrapy"


def _argument(name: str, opts: argparse.Namespace) -> Any:
    """Return the value of an argument's flags. That of `-a` joins them, and is then used up."""
    if not (values := getattr(opts, name)):
        return None
    if name in opts.spargs:
        values = [*values, opts.spargs.pop(name)]
    if name not in _REPEATABLE and len(values) > 1:
        raise UsageError(f"--{name} is given more than once")
    return values if len(values) > 1 else values[0]
