"""Answers each request that one page makes in the browser, or refuses it."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error, Route
from playwright.async_api import Page as Tab
from playwright.async_api import Request as BrowserRequest
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.extras.rendering.downloads import Downloads
from crawler.frontier.failures import RefusedError
from crawler.parsing.headers import header
from models.page.urls import host_of, origin_of, resolve, site_of

_FETCHED = ("script", "xhr", "fetch")
_METHODS = ("GET", "HEAD", "POST")
_MAX_REDIRECTS = 5
_MAX_REPEATS = 2  # more is polling
# The downloader sets these itself.
_OWN_HEADERS = ("user-agent", "accept-encoding", "host", "connection", "content-length", "sec-")
_ALLOW_ORIGIN = "access-control-allow-origin"
_PASSED_BACK = ("content-type", "set-cookie", "access-control-", "link", "x-")


class PageNetwork:
    """The whole network of one rendered page.

    Args:
        page: The page's response, which the browser gets without another download.
        downloads: Sends the requests.
        allows: Tells whether the page may request a URL.
        limit: The most requests to send.
    """

    def __init__(
        self, page: Response, downloads: Downloads, allows: Callable[[str], bool], limit: int
    ) -> None:
        self.pending: set[asyncio.Task[Response]] = set()
        self.answered = 0
        self.delays = 0.0
        """The sum of the hosts' delays for the requests so far, in seconds."""
        self.destination: str | None = None
        """Where a script tried to send the browser."""
        self.failure: Exception | Response | None = None
        """How a request to the page's own site failed, if a later try may do better."""
        self._page = page
        self._downloads = downloads
        self._allows = allows
        self._left = limit
        self._is_loaded = False
        self._asked: Counter[tuple[str, bytes]] = Counter()

    async def answer(self, tab: Tab, route: Route) -> None:
        """Fulfil or abort a request. None is ever left to the browser."""
        request = route.request
        with suppress(Error):  # the tab may have closed meanwhile
            if request.is_navigation_request():
                await self._navigate(tab, route)
            elif request.resource_type == "stylesheet":  # some bundlers stop if one fails
                await route.fulfill(content_type="text/css", body="")
            elif response := await self._response_to(request):
                await _fulfil(route, response)
            else:
                await route.abort()

    def close(self) -> None:
        """Send no more requests."""
        self._left = 0
        for task in self.pending:
            task.cancel()

    async def _navigate(self, tab: Tab, route: Route) -> None:
        if not self._is_loaded:
            self._is_loaded = True
            return await _fulfil(route, self._page)
        with suppress(Error):  # a pop-up has no frame yet
            if route.request.frame == tab.main_frame and route.request.method == "GET":
                self.destination = route.request.url
        return await route.fulfill(status=204)  # on which a browser stays where it is

    async def _response_to(self, asked: BrowserRequest) -> Response | None:
        key = asked.url, asked.post_data_buffer or b""
        self._asked[key] += 1
        is_wanted = asked.resource_type in _FETCHED and asked.method in _METHODS
        if not is_wanted or self._asked[key] > _MAX_REPEATS:
            return None
        task = asyncio.create_task(self._follow(asked))
        self.pending.add(task)
        await asyncio.wait([task])
        self.pending.remove(task)
        self.answered += 1
        if task.cancelled():
            return None
        error = task.exception()
        if error is None:
            if task.result().status == 429 or task.result().status >= 500:
                self._note_failure(asked.url, task.result())
            return task.result()
        if isinstance(error, Exception) and not isinstance(error, IgnoreRequest):
            self._note_failure(asked.url, error)
        return None

    async def _follow(self, asked: BrowserRequest) -> Response:
        """Follow redirects here: the browser would make the next hop without asking."""
        given = (await asked.all_headers()).items()
        headers = {name: value for name, value in given if not name.startswith(_OWN_HEADERS)}
        request = Request(asked.url, None, asked.method, headers, asked.post_data_buffer)
        is_script = asked.resource_type == "script"
        for _ in range(_MAX_REDIRECTS + 1):
            response = await self._download(request, is_script)
            location = header(response.headers, "Location")
            if not (300 <= response.status < 400 and location):
                # The browser has not seen the hops, so it cannot apply the same-origin policy.
                has_left = origin_of(request.url) != origin_of(asked.url)
                if has_left and not is_script and _ALLOW_ORIGIN not in response.headers:
                    raise RefusedError("a redirect to another origin")
                return response
            request = _redirected(request, response.status, location)
        raise RefusedError("too many redirects")

    async def _download(self, request: Request, is_script: bool) -> Response:
        if not self._allows(request.url):
            raise RefusedError("not allowed")
        if response := self._downloads.cached(request):
            return response
        if self._left <= 0:
            raise RefusedError("past FOCUS_RENDER_REQUESTS")
        self._left -= 1
        self.delays += self._downloads.delay(request.url)
        return await self._downloads.download(request.copy(), is_script=is_script)

    def _note_failure(self, url: str, failure: Exception | Response) -> None:
        if site_of(host_of(url)) == site_of(host_of(self._page.url)):
            self.failure = failure


def _redirected(request: Request, status: int, location: str) -> Request:
    if (url := resolve(request.url, location)) is None:
        raise RefusedError("a redirect to a malformed URL")
    headers = request.headers if origin_of(url) == origin_of(request.url) else {}
    if status in (307, 308):
        return request.replace(url=url, headers=headers)
    return Request(url, headers=headers)


async def _fulfil(route: Route, response: Response) -> None:
    # Where this header is missing, Playwright adds one that lets any page read the response.
    headers = {_ALLOW_ORIGIN: "http://nobody.invalid"}
    for raw_name, values in response.headers.items():
        name = raw_name.decode("latin-1").lower()
        if name.startswith(_PASSED_BACK):
            headers[name] = (
                (b"\n" if name == "set-cookie" else b", ").join(values).decode("latin-1")
            )
    await route.fulfill(status=response.status, headers=headers, body=response.body)
