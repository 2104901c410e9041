"""Reads a response without holding up the event loop, and tells our faults from the page's."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrapy.http import Headers, Response

from crawler.frontier.failures import LocalError
from crawler.frontier.lease import Result
from crawler.parsing.executor import Executor
from crawler.parsing.processes import PageProcesses
from crawler.parsing.responses import ResponseParser, refusal
from crawler.storage.records import LinkRow
from models.page import PageError
from models.page.language import awaits_detector, load_detector

_NO_CONTENT = (204, 205)
_LARGE = 300_000  # bytes
_GZIP = b"\x1f\x8b"  # a packed sitemap may be far larger than it looks


class ResponseReader:
    """Calls the parser, and before and after it the slow steps: PDFs and the language detector."""

    def __init__(
        self, parser: ResponseParser, executor: Executor, processes: PageProcesses | None = None
    ) -> None:
        self.parser = parser
        self._processes = processes
        self._executor = executor
        self._pdfs = parser.formats.open_pdf_reader()
        self._pdf_turn = asyncio.Lock()

    async def read(self, row: LinkRow, response: Response) -> Result:
        """Return the result of a 2xx response.

        Raises:
            LocalError: If this machine lacks the memory or the disk space.
        """
        if response.status in _NO_CONTENT:
            return refusal(row, PageError("not_html", "an empty response"))
        headers, body = response.headers, response.body
        try:
            if self.parser.has_pdf(row, headers, body):
                result = await self._parse(
                    self.parser.parse_pdf, row, headers, await self._pdf(body)
                )
            elif self._processes and (parsed := await self._processes.parse(row, headers, body)):
                result = parsed
                await self._executor.wait_for_turn()
            else:
                result = await self._parse(self.parser.parse, row, headers, body)
        except PageError as error:
            return refusal(row, error)
        if result.page and awaits_detector(result.page):
            with _own_fault("The language detector cannot be unpacked into the temporary folder"):
                await self._executor.run_slow(load_detector)
        return result

    def close(self) -> None:
        """End the child processes."""
        self._pdfs.close()
        if self._processes:
            self._processes.close()

    async def _pdf(self, body: bytes) -> str:
        async with self._pdf_turn:
            with _own_fault("A PDF cannot be read"):
                return await asyncio.to_thread(self._pdfs.to_html, body)

    async def _parse(
        self, parse: Callable[..., Result], row: LinkRow, headers: Headers, content: bytes | str
    ) -> Result:
        await self._executor.wait_for_turn()
        is_slow = len(content) > _LARGE or content[:2] == _GZIP
        run = self._executor.run_slow if is_slow else self._executor.run
        with _own_fault("A page cannot be parsed"):
            return await run(parse, row, headers, content)


@contextmanager
def _own_fault(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LocalError(f"{what}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise LocalError("This machine has run out of memory.") from error
