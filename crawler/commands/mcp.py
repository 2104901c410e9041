"""`focused mcp`: the commands as tools for an agent."""

import argparse
from pathlib import Path

from crawler.command import FocusCommand
from models.errors import MissingExtraError


class Command(FocusCommand):
    example = "jobs/ -s FOCUS_CONTACT=you@example.org"

    def syntax(self) -> str:
        return "FOLDER [-s NAME=VALUE]"

    def short_desc(self) -> str:
        return "Serve an agent by MCP on standard input and output, with its jobs in FOLDER"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            serve = self.options.extra("mcp")
        except ModuleNotFoundError as error:
            raise MissingExtraError("The MCP server", "mcp") from error
        serve(Path(args[0]).expanduser().resolve(), self.options)
