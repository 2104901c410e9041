"""`scrapy crawl`, with an exit status that tells the truth and errors in one sentence."""

import argparse
import asyncio
import logging

from scrapy.commands import ScrapyHelpFormatter
from scrapy.commands.crawl import Command as StockCommand
from scrapy.exceptions import UsageError
from twisted.logger import globalLogBeginner

from crawler.command import complain
from crawler.spiders.focused import ARGUMENTS
from crawler.utils.log import logs_to_file
from crawler.utils.suggestions import unknown
from models.errors import FocusError

logger = logging.getLogger(__name__)

_ABOUT = "Run a spider. The spider `focused` takes these arguments:"
_SETTINGS = (
    "The settings most used are -s FOCUS_BUDGET=1000, the most requests to send, and\n"
    "-s JOBDIR=FOLDER, which keeps the job. docs/settings.md lists them all."
)


class _HelpFormatter(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the lines of the description."""


class Command(StockCommand):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        lines = [f"  -a {f'{name}=...':21}{meaning}" for name, meaning in ARGUMENTS.items()]
        parser.formatter_class = _HelpFormatter
        parser.description = "\n".join([_ABOUT, "", *lines, "", _SETTINGS])

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, as in: scrapy crawl focused -a topic=...")
        try:
            failure = self._crawl(args[0], opts.spargs)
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

    def _crawl(self, name: str, arguments: dict[str, str]) -> str | None:
        from crawler.job import Job

        process = self.crawler_process
        assert process is not None
        if name not in (names := process.spider_loader.list()):
            raise unknown("spider", name, names)
        # Scrapy logs Twisted's errors. Until it is told so, Twisted prints them as well.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        crawler = self._create_crawler(name)
        crawl = process.crawl(crawler, **arguments)
        if not isinstance(crawl, asyncio.Task):
            raise FocusError("The crawl needs Scrapy's default asyncio reactor.")
        process.start()
        if not crawl.done() or crawl.cancelled():  # stopped by force
            return "The crawl was cut off; with JOBDIR, the same command goes on."
        crawl.result()
        job = crawler.get_extension(Job)
        return job.guard.failure if job else None
