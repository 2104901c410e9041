"""Loads one page in the browser, waits until it has settled, and returns its HTML."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from playwright.async_api import BrowserContext, Request
from playwright.async_api import Page as Tab

from crawler.extras.rendering.browser import Chromium
from crawler.extras.rendering.network import PageNetwork
from models.page import PageError

_POLL = 0.1
_QUIET = 0.5  # seconds without a change, after which a page has settled
_QUIET_WHILE_EMPTY = 2.0  # an empty page may be waiting for a timer
_RESTLESS = 4.0  # seconds after the last response, when a page that keeps changing is taken as is
_EMPTY = 200  # characters
_GRACE = 3.0  # seconds for handing over the HTML when the time is up

_STATE = """() => [
    document.readyState == "complete",
    document.body?.innerText.length ?? 0,
    document.getElementsByTagName("*").length,
]"""
# Web components keep their content in shadow roots, which `outerHTML` leaves out.
_HTML = """limit => {
    const inert = document.implementation.createHTMLDocument();
    const copy = node => {
        const clone = inert.importNode(node, false);
        const assigned = node.assignedNodes?.() ?? [];
        for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes)
            if (child.localName != "noscript") clone.appendChild(copy(child));
        return clone;
    };
    const html = copy(document.documentElement).outerHTML;
    return limit && html.length > limit ? null : html;
}"""


async def render(
    browser: Chromium, url: str, network: PageNetwork, seconds: float, max_size: int
) -> str:
    """Return the HTML of a page once its scripts have run.

    Args:
        browser: A browser that no other page is using.
        url: The page's URL.
        network: Answers its requests.
        seconds: When to take the page as it is. The hosts' delays do not count.
        max_size: The most characters of HTML; 0 is no limit.

    Raises:
        PageError: If the browser hangs or crashes, or the HTML is too large.
        FocusError: If the browser cannot be started.
    """
    context = await browser.new_context()
    started_at = time.monotonic()

    def seconds_left() -> float:
        return started_at + seconds + network.delays - time.monotonic()

    loading = asyncio.create_task(_load(context, url, network, seconds_left, max_size))
    try:
        while not loading.done() and seconds_left() > -_GRACE:
            await asyncio.wait([loading], timeout=seconds_left() + _GRACE)
        if not loading.done():
            raise PageError("time", "rendering: not done within FOCUS_RENDER_TIMEOUT")
        if loading.exception():
            raise PageError("crash", "rendering: the browser crashed")
        if not isinstance(html := loading.result(), str):
            raise PageError("size", "rendering: larger than DOWNLOAD_MAXSIZE")
        return html
    finally:
        loading.cancel()
        network.close()
        await browser.release(context)


async def _load(
    context: BrowserContext,
    url: str,
    network: PageNetwork,
    seconds_left: Callable[[], float],
    max_size: int,
) -> object:
    tab = await context.new_page()
    failed: list[Request] = []
    tab.on("requestfailed", lambda request: failed.append(request))
    await context.route("**", partial(network.answer, tab))
    await tab.goto(url, wait_until="commit", timeout=0)
    await _settle(tab, network, seconds_left)
    if any(map(_was_dropped, failed)) and (await tab.evaluate(_STATE))[1] < _EMPTY:
        raise PageError("crash", "rendering: the browser dropped a request")
    return await tab.evaluate(_HTML, max_size)


def _was_dropped(request: Request) -> bool:
    """Return whether a request ended as all do when the browser's network process dies."""
    return request.failure == "net::ERR_ABORTED" and not request.is_navigation_request()


async def _settle(tab: Tab, network: PageNetwork, seconds_left: Callable[[], float]) -> None:
    """Wait until no request is under way and the page has stopped changing."""
    clock = time.monotonic
    last_state, answered = None, 0
    changed_at = answered_at = clock()
    while seconds_left() > 0:
        await asyncio.sleep(_POLL)
        is_loaded, characters, _ = state = await tab.evaluate(_STATE)
        if network.pending or network.answered != answered:
            answered, changed_at, answered_at = network.answered, clock(), clock()
        elif state != last_state or not is_loaded:
            changed_at = clock()
        last_state = state
        quiet = _QUIET if characters >= _EMPTY or network.destination else _QUIET_WHILE_EMPTY
        if clock() - changed_at >= quiet or clock() - answered_at >= _RESTLESS:
            return
