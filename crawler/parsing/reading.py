"""Reads a response without holding up the event loop, and tells our faults from the page's."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrapy.http import Headers, Response

from crawler.frontier.failures import LocalError, ReaderDiedError
from crawler.frontier.result import Result
from crawler.parsing.processes import PageProcesses
from crawler.parsing.responses import ResponseParser, unreadable_result
from crawler.storage.records import LinkRow
from models.page import PageError
from models.page.language import awaits_detector, load_detector

_NO_CONTENT = (204, 205)
_LARGE = 300_000  # bytes
_GZIP = b"\x1f\x8b"  # a packed sitemap may be far larger than it looks
_LOOP_TURNS = 8  # about as many as Scrapy takes from one response to the next request


class Reader:
    """Chooses where a response is parsed: on the event loop, in a thread or in another process."""

    def __init__(self, parser: ResponseParser, processes: PageProcesses | None = None) -> None:
        self._parser = parser
        self._processes = processes
        self._pdfs = parser.formats.open_pdf_reader()
        self._turn, self._pdf_turn = asyncio.Lock(), asyncio.Lock()

    async def read(self, row: LinkRow, response: Response) -> Result:
        """Return the result of a 2xx response.

        Raises:
            LocalError: If this machine lacks the memory or the disk space.
            ReaderDiedError: If the process that read it has died.
        """
        if response.status in _NO_CONTENT:
            return unreadable_result(row, PageError("not_html", "an empty response"))
        try:
            result = await self._read(row, response.headers, response.body)
        except PageError as error:
            if error.reason == "crash":
                raise ReaderDiedError(str(error)) from None
            return unreadable_result(row, error)
        if result.page and awaits_detector(result.page):
            with _own_fault("The language detector cannot be unpacked into the temporary folder"):
                async with self._turn:
                    await asyncio.to_thread(load_detector)
        return result

    def close(self) -> None:
        """End the child processes."""
        self._pdfs.close()
        if self._processes:
            self._processes.close()

    async def _read(self, row: LinkRow, headers: Headers, body: bytes) -> Result:
        if self._parser.has_pdf(row, headers, body):
            async with self._pdf_turn:
                with _own_fault("A PDF cannot be read"):
                    html = await asyncio.to_thread(self._pdfs.to_html, body)
            return await self._parse(self._parser.parse_pdf, row, headers, html)
        if self._processes and (result := await self._processes.parse(row, headers, body)):
            await self._wait_for_turn()
            return result
        return await self._parse(self._parser.parse, row, headers, body)

    async def _parse(
        self, parse: Callable[..., Result], row: LinkRow, headers: Headers, content: bytes | str
    ) -> Result:
        await self._wait_for_turn()
        with _own_fault("A page cannot be parsed"):
            if len(content) <= _LARGE and content[:2] != _GZIP:
                return parse(row, headers, content)
            async with self._turn:
                return await asyncio.to_thread(parse, row, headers, content)

    async def _wait_for_turn(self) -> None:
        """Wait until the previous response is processed, and the next request is sent.

        Responses that arrive together would otherwise pass each stage together, in one long pause
        of the event loop, with no request under way until the last of them is done.
        """
        async with self._turn:
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)


@contextmanager
def _own_fault(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LocalError(f"{what}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise LocalError("This machine has run out of memory.") from error
