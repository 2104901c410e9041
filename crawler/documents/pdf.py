"""Reads PDFs in a child process, so that a file that crashes or hangs PDFium costs only itself.

The child gets each file as its length and its bytes, and replies with one line of JSON.
"""

import faulthandler
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from models.page import PageError

_LENGTH_BYTES = 8
_GRACE = 5.0  # seconds after the timeout at which a child ends itself, in case its parent is dead


class PdfLimits(NamedTuple):
    """FOCUS_PDF_PAGES, FOCUS_PDF_TIMEOUT and FOCUS_PDF_MEMORY."""

    pages: int
    seconds: float
    megabytes: int


class PdfReader:
    """Converts one PDF at a time. The child starts with the first, and again after a crash."""

    def __init__(self, limits: PdfLimits) -> None:
        self._limits = limits
        self._child: subprocess.Popen[bytes] | None = None

    def to_html(self, data: bytes) -> str:
        """Return the PDF as HTML. This blocks for up to the time limit.

        Raises:
            PageError: If the file is encrypted, scanned, broken or past a limit.
            OSError: If the child cannot be started.
        """
        child, limits = self._running_child(), self._limits
        assert child.stdin and child.stdout
        started_at, timer = time.monotonic(), threading.Timer(limits.seconds, child.kill)
        timer.start()
        try:
            child.stdin.write(len(data).to_bytes(_LENGTH_BYTES) + data)
            child.stdin.flush()
            reply = json.loads(child.stdout.readline())
        except (OSError, ValueError):
            self.close()
            if time.monotonic() - started_at >= limits.seconds:
                raise PageError("time", f"PDF: not read in {limits.seconds:g} seconds") from None
            cause = f"PDF: broken, or needs over {limits.megabytes:,} MB"
            raise PageError("memory", cause) from None
        finally:
            timer.cancel()
        if "html" not in reply:
            raise PageError(reply["reason"], reply["message"])
        return str(reply["html"])

    def close(self) -> None:
        """End the child, if there is one."""
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:  # which closes the pipes and waits
                child.kill()

    def _running_child(self) -> subprocess.Popen[bytes]:
        if self._child and self._child.poll() is None:
            return self._child
        self.close()
        self._child = child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(self._limits)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # which may hold an egg
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the crawl, which finishes its pages
        )
        assert child.stdout
        if (greeting := child.stdout.readline().strip()) != b"ready":
            self.close()
            raise OSError(f"the PDF reader does not start ({greeting.decode() or 'it was killed'})")
        return child


def _serve(limits: PdfLimits) -> None:
    try:
        from models.page.pdf import pdf_to_html
    except ImportError as error:
        print(error)
        return
    if sys.platform == "linux":  # other systems lack this limit, or do not enforce it
        import resource

        with suppress(ValueError):  # the system's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (limits.megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print("ready", flush=True)
    while length := sys.stdin.buffer.read(_LENGTH_BYTES):
        faulthandler.dump_traceback_later(limits.seconds + _GRACE, exit=True)
        try:
            data = sys.stdin.buffer.read(int.from_bytes(length))
            reply = {"html": pdf_to_html(data, limits.pages)}
        except PageError as error:
            reply = {"reason": error.reason, "message": str(error)}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve(PdfLimits(*json.loads(sys.argv[1])))
