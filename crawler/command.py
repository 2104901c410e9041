"""The base of this project's commands."""

import argparse
import io
import logging
import os
import re
import sys
from abc import abstractmethod
from difflib import get_close_matches
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand, ScrapyHelpFormatter
from scrapy.exceptions import UsageError

from crawler.utils.caller import program
from crawler.utils.log import printable
from crawler.utils.process import limit_threads
from models.errors import FocusError

if TYPE_CHECKING:
    from crawler.options import Options


def complain(message: str) -> None:
    """Print an error to standard error."""
    print(f"Error: {printable(message)}", file=sys.stderr)


def tell(message: str) -> None:
    """Print a note to standard error. Standard output is for results alone."""
    print(printable(message), file=sys.stderr, flush=True)


class _HelpFormatter(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the lines of the description."""


class OwnCommand(ScrapyCommand):
    """Shows its help under the name by which the program was called, and with an example."""

    example: str
    """The words that follow the command's name."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        self._parser = parser
        parser.prog = f"{program()} {self.name}"
        parser.usage = f"{parser.prog} {self.syntax()}"
        parser.description = f"{self.long_desc()}\n\nExample: focused {self.name} {self.example}"
        parser.epilog = "docs/settings.md lists the settings for -s.\n"
        parser.formatter_class = _HelpFormatter

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        limit_threads()  # before NumPy is imported, which starts a thread for each core
        super().process_options(args, opts)

    def refuse_unknown_options(self, args: list[str]) -> None:
        """Raise `UsageError` if the parser has left an option among the arguments."""
        known = re.findall(r"(?<= )--[a-z-]+", self._parser.format_help())
        for argument in args:
            if argument.startswith("-") and argument != "-":
                option = argument.partition("=")[0]
                guesses = get_close_matches(option, known, 1, 0.75)
                advice = f"; did you mean {guesses[0]}?" if guesses else ""
                raise UsageError(f"unknown option {option}{advice}")


class FocusCommand(OwnCommand):
    """Checks the settings, and ends on a `FocusError` with its one sentence."""

    options: "Options"
    requires_crawler_process = False
    argument_counts = range(1, 2)

    @abstractmethod
    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        """Do the command's work."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self.refuse_unknown_options(args)
        if len(args) not in self.argument_counts:
            is_short = len(args) < self.argument_counts.start
            raise UsageError("an argument is missing" if is_short else "too many arguments")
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
