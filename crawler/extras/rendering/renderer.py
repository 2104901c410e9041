"""Renders responses in a few browsers, under the crawl's limits."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from scrapy.http import Response

from crawler.extras.rendering.browser import Chromium, find_browser
from crawler.extras.rendering.downloads import Downloads
from crawler.extras.rendering.network import PageNetwork
from crawler.extras.rendering.tab import render
from crawler.options import Options
from models.page.urls import host_of

_BROWSERS = 3


class Rendering(NamedTuple):
    """A page after its scripts have run. `PageNetwork` explains the other two fields."""

    html: str
    destination: str | None
    failure: Exception | Response | None


class Renderer:
    """Gives each page a browser to itself.

    Args:
        options: The crawl's settings.
        downloads: Sends the browsers' requests.
        allows: Tells whether a page, given by its URL, may request another URL.
    """

    def __init__(
        self, options: Options, downloads: Downloads, allows: Callable[[str, str], bool]
    ) -> None:
        self._options = options
        self._downloads = downloads
        self._allows = allows
        program = find_browser(options["FOCUS_RENDER_BROWSER"])
        self._browsers = [Chromium(program, options.user_agent) for _ in range(_BROWSERS)]
        # The last one used comes first, so that the others start only if they are needed.
        self._idle = asyncio.LifoQueue[Chromium]()
        for browser in self._browsers:
            self._idle.put_nowait(browser)

    async def render(self, response: Response) -> Rendering:
        """Render an HTML response. Raise as `tab.render` does."""
        options, url = self._options, response.url
        allows, limit = partial(self._allows, url), options["FOCUS_RENDER_REQUESTS"]
        network = PageNetwork(response, self._downloads, allows, limit)
        limits = options["FOCUS_RENDER_TIMEOUT"], options["DOWNLOAD_MAXSIZE"]
        with self._downloads.lent(host_of(url)):
            browser = await self._idle.get()
            try:
                html = await render(browser, url, network, *limits)
            finally:
                self._idle.put_nowait(browser)
        return Rendering(html, network.destination, network.failure)

    async def close(self) -> None:
        """End the browsers."""
        await asyncio.gather(*(browser.close() for browser in self._browsers))
