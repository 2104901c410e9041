"""Serves the tools by the Model Context Protocol, on standard input and output."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from inspect import getdoc, signature
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import ToolAnnotations

import focused
from crawler.extras.mcp.replies import NOTICE, plain
from crawler.extras.mcp.tools import Tools
from crawler.extras.mcp.workspace import Workspace
from crawler.options import Options
from crawler.utils.caller import Caller, called_by
from crawler.utils.suggestions import unknown
from models.errors import FocusError

_INSTRUCTIONS = (
    "Collects the web pages on a topic. Start with `crawl`, and wait with `status`. Then `review` "
    "the doubtful pages and `mark` them, which corrects the results and any further crawl. "
    f"`results` and `read` give the pages, and `export` writes them all to a file. {NOTICE}"
)
_LONGEST_ERROR = 500


class Server(MCPServer[None]):
    """Offers the tools, and tells the agent what was wrong with a call."""

    def __init__(self, tools: Tools) -> None:
        @asynccontextmanager
        async def lifespan(_: object) -> AsyncIterator[None]:
            try:
                yield
            finally:
                await tools.close()

        super().__init__(
            "focused",
            instructions=_INSTRUCTIONS,
            version=focused.__version__,
            log_level="WARNING",
            lifespan=lifespan,
        )
        self._arguments: dict[str, list[str]] = {}
        for name in (*tools.WRITING, *tools.READING):
            tool = getattr(tools, name)
            hints = ToolAnnotations(read_only_hint=name in tools.READING)
            self.add_tool(tool, description=getdoc(tool), annotations=hints)
            self._arguments[name] = list(signature(tool).parameters)

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Call a tool. The SDK would ignore an unknown argument, and hide our errors' words."""
        known = self._arguments.get(name, list(arguments))
        if others := [argument for argument in arguments if argument not in known]:
            raise ToolError(str(unknown("argument", others[0][:50], known)))
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as error:
            if isinstance(error.__cause__, FocusError):
                raise ToolError(plain(str(error.__cause__))[:_LONGEST_ERROR]) from None
            raise


def serve(folder: Path, options: Options) -> None:
    """Serve until the client hangs up, and then stop the crawls."""
    server = Server(Tools(Workspace(folder, options)))
    called_by(Caller.PYTHON)  # whose keywords the tools share
    server.run()
