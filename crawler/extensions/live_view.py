"""Shows a crawl's progress in a terminal."""

import logging
import sys

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from scrapy.utils.log import get_scrapy_root_handler

from crawler.extensions.progress import Figures
from crawler.utils.log import printable


class LiveView:
    """A view that redraws itself below the log."""

    def __init__(self) -> None:
        console = Console(file=sys.stderr)
        self._live = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._live.start()
        _point_log_at_stderr()

    def show(self, figures: Figures) -> None:
        self._live.update(render(figures), refresh=True)

    def close(self) -> None:
        self._live.stop()
        _point_log_at_stderr()


def render(figures: Figures) -> RenderableType:
    """Return the view. Crawled text goes in as `Text`, so that it is never read as markup."""
    finds = Table.grid(Column(), Column(ratio=1, no_wrap=True), Column(ratio=1, no_wrap=True))
    finds.expand, finds.padding = True, (0, 2, 0, 0)
    for score, title, url in figures.latest_finds:
        finds.add_row(Text(f"{score:.2f}", "green"), Text(printable(title)), Text(url, "dim"))
    hosts = ", ".join(f"{host} ({found})" for host, found in figures.best_hosts.items())
    return Group(
        Text(figures.line(), "bold"),
        Group(ProgressBar(figures.budget or None, figures.spent), ""),
        *(Text(printable(notice), "yellow") for notice in figures.notices),
        Text(f"Best hosts: {hosts or 'none yet'}", no_wrap=True, overflow="ellipsis"),
        Text("Latest finds:" if figures.latest_finds else "Nothing found yet."),
        finds,
    )


def _point_log_at_stderr() -> None:
    """Send the log to the current `sys.stderr`, which rich replaces while it runs."""
    handler = get_scrapy_root_handler()
    if type(handler) is logging.StreamHandler:
        handler.setStream(sys.stderr)
