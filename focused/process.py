"""Runs a command in a child process, and reads its items as they are written."""

import json
import logging
import os
import subprocess
import sys
import time
import weakref
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Self

from focused.errors import ROOT, FocusError

logger = logging.getLogger("focused")

Item = dict[str, Any]
Command = Callable[[Path], tuple[list[str], Mapping[str, Any]]]
"""Given an empty folder, returns the words and settings of a command."""
FEED = "feed.jsonl"
"""The file in that folder from which a crawl's items are read. Other commands print theirs."""

_POLL = 0.05
_SECONDS_TO_STOP = 10  # then it is killed, which a job survives
_SERVE = "import sys; sys.path.append(sys.argv.pop()); from focused.__main__ import serve; serve()"


class Items:
    """The items of a command, for `for`, `async for` or `next`.

    The command starts with the first item that is asked for. It stops when the loop is left, at
    `close`, at the end of a `with` block, or with the program. An error of the command is raised
    as `FocusError`, after the items before it.
    """

    def __init__(self, command: Command) -> None:
        self._stream = _stream(command)
        weakref.finalize(self, self._stream.close)

    def __next__(self) -> Item:
        while (item := next(self._stream)) is None:
            time.sleep(_POLL)
        return item

    def __iter__(self) -> Iterator[Item]:
        with self:
            yield from iter(self.__next__, None)

    async def __aiter__(self) -> AsyncIterator[Item]:
        import asyncio

        try:
            for item in self._stream:
                await asyncio.sleep(_POLL if item is None else 0)
                if item is not None:
                    yield item
        finally:
            await asyncio.to_thread(self.close)

    def close(self) -> None:
        """Stop the command, and wait until it has saved its job."""
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def output_of(command: Command) -> list[str]:
    """Run a command to its end, and return the lines that it prints."""
    lines = []
    with closing(_lines(command)) as stream:
        for line in stream:
            if line is None:
                time.sleep(_POLL)
            else:
                lines.append(line)
    return lines


def _stream(command: Command) -> Generator[Item | None, None, None]:
    with closing(_lines(command)) as lines:
        for line in lines:
            yield None if line is None else json.loads(line)


def _lines(command: Command) -> Generator[str | None, None, None]:
    """Yield the command's lines of output, and None whenever there is no new one.

    They pass through a file, since a full pipe would hold up the crawl while the caller works.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="focused-")))
        words, settings = command(folder)
        request = json.dumps(
            {"words": words, "settings": settings, "path": sys.path}, default=_plain
        )
        out, log = (stack.enter_context((folder / name).open("ab")) for name in (FEED, "log"))
        child = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-c", _SERVE, str(ROOT)],
            stdin=subprocess.PIPE,
            stdout=log if words[0] == "crawl" else out,
            stderr=log,
            bufsize=0,
            # Ctrl-C reaches it once, through `_stop`. Windows needs the second way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        stack.callback(_stop, child)
        assert child.stdin is not None
        child.stdin.write(request.encode() + b"\n")
        output, messages = (stack.enter_context((folder / n).open("rb")) for n in (FEED, "log"))
        last_message = ""
        while True:
            status = child.poll()
            for last_message in _whole_lines(messages):
                is_warning = "WARNING: " in last_message or last_message.startswith("Warning: ")
                logger.log(logging.WARNING if is_warning else logging.INFO, "%s", last_message)
            yield from _whole_lines(output)
            if status is not None:
                break
            yield None
    if status:
        raise FocusError(last_message.removeprefix("Error: ") or f"It ended with status {status}.")


def _whole_lines(file: IO[bytes]) -> Iterator[str]:
    while (line := file.readline()).endswith(b"\n"):
        yield line.decode(errors="replace").rstrip()
    file.seek(-len(line), os.SEEK_CUR)


def _stop(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin is not None
    with suppress(OSError), child.stdin:
        child.stdin.write(b"\n")
    with suppress(subprocess.TimeoutExpired):
        child.wait(_SECONDS_TO_STOP)
    child.kill()
    child.wait()


def _plain(value: Any) -> Any:
    """Return for JSON a setting that is a path, date, collection, class or function."""
    if callable(value):
        name = f"{value.__module__}.{getattr(value, '__qualname__', '<object>')}"
        if name.startswith("__main__.") or "<" in name:
            raise FocusError(f"The crawl cannot import {name}: define it in a module of its own.")
        return name
    return list(value) if hasattr(value, "__iter__") else str(value)
