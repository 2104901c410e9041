"""The base of this project's commands."""

import argparse
import io
import logging
import os
import sys
from abc import abstractmethod
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.utils.log import printable
from models.errors import FocusError

if TYPE_CHECKING:
    from crawler.options import Options


def complain(message: str) -> None:
    """Print an error to standard error."""
    print(f"Error: {printable(message)}", file=sys.stderr)


def tell(message: str) -> None:
    """Print a note to standard error. Standard output is for results alone."""
    print(printable(message), file=sys.stderr, flush=True)


class FocusCommand(ScrapyCommand):
    """Checks the settings, and ends on a `FocusError` with its one sentence."""

    options: "Options"
    requires_crawler_process = False
    argument_counts = range(1, 2)

    @abstractmethod
    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        """Do the command's work."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        for argument in args:
            if argument.startswith("-") and argument != "-":
                raise UsageError(f"unknown option {argument}")
        if len(args) not in self.argument_counts:
            raise UsageError
        from crawler.options import Options

        assert self.settings is not None
        if isinstance(sys.stdout, io.TextIOWrapper):  # a locale may lack the letters of a page
            sys.stdout.reconfigure(errors="backslashreplace")
        logging.basicConfig(format="Warning: %(message)s")
        try:
            self.options = Options(self.settings)
            self.execute(args, opts)
            sys.stdout.flush()
        except FocusError as error:
            complain(str(error))
            self.exitcode = 1
        except KeyboardInterrupt:
            self.exitcode = 130
        except OSError as error:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                complain(f"{error.filename or 'The output cannot be written'}: {error.strerror}.")
                self.exitcode = 1
