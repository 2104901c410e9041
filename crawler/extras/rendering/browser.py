"""One Chromium with no network of its own, which is replaced when it crashes or hangs."""

import asyncio
import logging
import os
import shutil
import signal
import socket
from contextlib import ExitStack, suppress
from functools import cache

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from models.errors import FocusError

logger = logging.getLogger(__name__)

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ARGUMENTS = [
    # The proxy does not cover name look-ups and WebRTC.
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=1024",
]
_CLOSING_SECONDS = 5.0
_STARTING_SECONDS = 120.0


def find_browser(setting: str) -> str | None:
    """Return the program that FOCUS_RENDER_BROWSER names, or else one on PATH, if there is one."""
    if not setting:
        return next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if path := shutil.which(setting):
        return path
    raise FocusError(f"FOCUS_RENDER_BROWSER names {setting}, which is not a program.")


class Chromium:
    """A browser for one page at a time, so that a crash costs no other. It starts on first use."""

    def __init__(self, program: str | None, user_agent: str) -> None:
        self._program = program
        self._user_agent = user_agent
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._pid = 0
        self._resources = ExitStack()

    async def new_context(self) -> BrowserContext:
        """Return a context that knows nothing of earlier pages.

        Raises:
            FocusError: If the browser cannot be started.
        """
        if self._browser:
            with suppress(Exception):  # it may have died, or hung, since the last page
                return await asyncio.wait_for(self._context(), _CLOSING_SECONDS)
            await self.close(kill=True)
        try:
            async with asyncio.timeout(_STARTING_SECONDS):
                await self._start()
                return await self._context()
        except Exception as error:
            await self.close(kill=True)
            cause = str(error).partition("\n")[0] or "it does not respond"
            raise FocusError(
                f"The browser for FOCUS_RENDER does not start ({cause}): run `playwright install "
                "chromium`, or name one in FOCUS_RENDER_BROWSER."
            ) from error

    async def release(self, context: BrowserContext) -> None:
        """Close a context, or the whole browser if that fails."""
        try:
            await asyncio.wait_for(context.close(), _CLOSING_SECONDS)
        except Exception:  # a dead driver raises a plain one
            await self.close(kill=True)

    async def close(self, *, kill: bool = False) -> None:
        """End the browser and its driver."""
        browser, driver, self._browser, self._driver = self._browser, self._driver, None, None
        if kill and self._pid and browser and browser.is_connected():
            with suppress(OSError):
                os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._pid = 0
        if driver:
            with suppress(Exception):  # stopping the driver closes its browser
                await asyncio.wait_for(driver.stop(), _CLOSING_SECONDS)
        self._resources.close()

    async def _context(self) -> BrowserContext:
        assert self._browser is not None
        return await self._browser.new_context(
            user_agent=self._user_agent, service_workers="block", accept_downloads=False
        )

    async def _start(self) -> None:
        # A port that is bound, but not listened on, refuses every connection.
        closed_port = self._resources.enter_context(socket.socket())
        closed_port.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed_port.getsockname()[1]}"
        self._driver = await async_playwright().start()
        try:
            self._browser = await self._launch(proxy, sandbox=True)
        except Error:
            self._browser = await self._launch(proxy, sandbox=False)
            _warn_of_missing_sandbox()
        session = await self._browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._pid = next(process["id"] for process in processes if process["type"] == "browser")

    async def _launch(self, proxy: str, *, sandbox: bool) -> Browser:
        assert self._driver is not None
        return await self._driver.chromium.launch(
            executable_path=self._program,
            args=_ARGUMENTS,
            proxy={"server": proxy, "bypass": "<-loopback>"},  # loopback goes to the proxy too
            chromium_sandbox=sandbox,
            # These signals are for the crawl, which finishes its pages.
            handle_sigint=False,
            handle_sigterm=False,
        )


@cache
def _warn_of_missing_sandbox() -> None:
    logger.warning("Chromium's sandbox is not available here, so pages are rendered without it.")
