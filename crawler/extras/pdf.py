"""Reads PDFs in a child process, so that a file that crashes or hangs PDFium costs only itself."""

import faulthandler
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from crawler.parsing.formats import PdfLimits
from crawler.utils.child import Child, ChildDiedError, serve
from models.page import PageError

_GRACE = 5.0  # seconds after the timeout at which a child ends itself, in case its parent is dead


class _Reply(NamedTuple):
    html: bytes = b""
    error: tuple[str, str] | None = None
    """The reason and the message of a `PageError`."""


class PdfReader:
    """Converts one PDF at a time. The child starts with the first, and again after a crash."""

    def __init__(self, limits: PdfLimits) -> None:
        self._limits = limits
        self._child = Child(__name__, limits)

    def to_html(self, data: bytes) -> str:
        """Return the PDF as HTML. This blocks for up to the time limit.

        Raises:
            PageError: If the file is encrypted, scanned, broken or past a limit, or with the
                reason `crash` if the child has died.
            OSError: If the child cannot be started.
        """
        self._child.start()
        started_at, limits = time.monotonic(), self._limits
        try:
            reply: _Reply = self._child.call(data, _Reply, limits.seconds)
        except ChildDiedError:
            if time.monotonic() - started_at >= limits.seconds:
                raise PageError("time", f"PDF: not read in {limits.seconds:g} seconds") from None
            cause = f"PDF: its reader was killed, crashed or needed over {limits.megabytes:,} MB"
            raise PageError("crash", cause) from None
        if reply.error:
            raise PageError(*reply.error)
        return reply.html.decode()

    def close(self) -> None:
        """End the child, if there is one."""
        self._child.close()


def _converter(limits: PdfLimits) -> Callable[[bytes], _Reply]:
    from models.page.pdf import pdf_to_html

    if sys.platform == "linux":  # other systems lack this limit, or do not enforce it
        import resource

        with suppress(ValueError):  # the system's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (limits.megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def convert(data: bytes) -> _Reply:
        faulthandler.dump_traceback_later(limits.seconds + _GRACE, exit=True)
        try:
            return _Reply(pdf_to_html(data, limits.pages).encode(errors="replace"))
        except PageError as error:
            return _Reply(error=(error.reason, str(error)))
        finally:
            faulthandler.cancel_dump_traceback_later()

    return convert


if __name__ == "__main__":
    serve(_converter, PdfLimits, bytes)
