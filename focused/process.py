"""Runs a command in a child process, and reads its items as they are written."""

import json
import logging
import subprocess
import sys
import time
import weakref
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from focused.errors import ROOT, FocusError
from focused.spool import Spool

logger = logging.getLogger("focused")

Item = dict[str, Any]
Command = Callable[[Path], tuple[list[str], Mapping[str, Any]]]
"""Given an empty folder, returns the words and settings of a command."""

# Whatever FEED_* settings say, for the user's own feeds.
_FEED = {"format": "jsonlines", "encoding": "utf-8", "batch_item_count": 0}
_POLL = 0.05
_SECONDS_TO_STOP = 10  # then it is killed, which a job survives
_SERVE = "import sys; sys.path.append(sys.argv.pop()); from focused.__main__ import serve; serve()"
_spools_in_use: set[Path] = set()


class Items:
    """The items of a command, for `for`, `async for` or `next`.

    The command starts with the first item that is asked for. It stops when the loop is left, at
    `close`, at the end of a `with` block, or with the program. An error of the command is raised
    as `FocusError`, after the items before it.

    Attributes:
        status: A crawl's figures, as in its status.json. While it runs they are up to
            FOCUS_PROGRESS_INTERVAL old, and once it has stopped they are final.
    """

    def __init__(self, command: Command) -> None:
        self.status: dict[str, Any] = {}
        self._stream = _stream(command, self.status)
        self._has_ended = self._is_cut_off = False
        weakref.finalize(self, self._stream.close)

    @property
    def spent(self) -> int:
        """The requests that the crawl's job has sent, over all its runs."""
        return int(self.status.get("spent", 0))

    @property
    def found(self) -> int:
        """The results that the crawl's job has, from all its runs."""
        return int(self.status.get("found", 0))

    @property
    def finish_reason(self) -> str | None:
        """Why the crawl stopped, such as "budget" or "finished". None until it has."""
        state = self.status.get("state")
        return None if state == "running" else state

    def __next__(self) -> Item:
        while (item := self._poll()) is None:
            time.sleep(_POLL)
        return item

    def __iter__(self) -> Iterator[Item]:
        with self:
            yield from iter(self.__next__, None)

    async def __aiter__(self) -> AsyncIterator[Item]:
        import asyncio

        try:
            for item in iter(self._poll, ...):
                if item is not None:
                    yield item  # before any await, at which a cancellation would lose it
                await asyncio.sleep(_POLL if item is None else 0)
        finally:
            await asyncio.to_thread(self.close)

    def close(self) -> None:
        """Stop the command, and wait until it has saved its job."""
        self._is_cut_off = not self._has_ended
        self._stream.close()

    def _poll(self) -> Item | None:
        if self._is_cut_off:  # to end quietly would look like having given all items
            raise FocusError(
                "These items were closed, as they are when a loop is left. Call the function again "
                "to go on, or read them in parts with `next`."
            )
        try:
            return next(self._stream)
        except (StopIteration, FocusError):
            self._has_ended = True
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def output_of(command: Command, status: dict[str, Any] | None = None) -> list[str]:
    """Run a command to its end, and return the lines that it prints. `status` gets its figures."""
    lines = []
    with closing(_lines(command, {} if status is None else status)) as stream:
        for line in stream:
            if line is None:
                time.sleep(_POLL)
            else:
                lines.append(line)
    return lines


def _stream(command: Command, status: dict[str, Any]) -> Generator[Item | None, None, None]:
    with closing(_lines(command, status)) as lines:
        for line in lines:
            yield None if line is None else json.loads(line)


def _lines(command: Command, status: dict[str, Any]) -> Generator[str | None, None, None]:
    """Yield the command's lines of output, and None whenever there is no new one.

    They pass through a file, since a full pipe would hold up the crawl while the caller works.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="focused-")))
        words, settings = command(folder)
        log = stack.enter_context(closing(Spool(folder / "log")))
        output = stack.enter_context(closing(_spool_for(words[0], settings, folder)))
        yield from _wait_for_turn(output.path, stack)
        if is_crawl := words[0] == "crawl":
            feeds = {str(uri): options for uri, options in settings.get("FEEDS", {}).items()}
            settings = {
                **settings,
                "FEEDS": feeds | {output.path.as_uri(): _FEED},
            }
        updates = stack.enter_context(closing(Spool(folder / "status")))
        stack.callback(_read_status, updates, status)  # once the command has stopped
        request = json.dumps(
            {"words": words, "settings": settings, "path": sys.path, "status": updates.path},
            default=_plain,
        )
        messages = stack.enter_context(log.path.open("ab"))
        child = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-c", _SERVE, str(ROOT)],
            stdin=subprocess.PIPE,
            stdout=messages if is_crawl else stack.enter_context(output.path.open("ab")),
            stderr=messages,
            bufsize=0,
            # Ctrl-C reaches it once, through `_stop`. Windows needs the second way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        stack.callback(_stop, child)
        assert child.stdin is not None
        child.stdin.write(request.encode() + b"\n")
        last_message = ""
        while True:
            code = child.poll()
            _read_status(updates, status)
            for last_message in log.new_lines():
                is_warning = "WARNING: " in last_message or last_message.startswith("Warning: ")
                logger.log(logging.WARNING if is_warning else logging.INFO, "%s", last_message)
            yield from output.new_lines()
            if code is not None:
                break
            yield None
    if code:
        raise FocusError(last_message.removeprefix("Error: ") or f"It ended with status {code}.")
    output.remove()


def _read_status(updates: Spool, status: dict[str, Any]) -> None:
    for line in updates.new_lines():
        status.update(json.loads(line))


def _spool_for(command: str, settings: Mapping[str, Any], folder: Path) -> Spool:
    """Return where the items wait. Those of a job do so in its folder, for the next call too."""
    job = settings.get("JOBDIR") if command == "crawl" else None
    return Spool(Path(job or folder).expanduser().absolute() / "unread.jsonl")


def _wait_for_turn(spool: Path, stack: ExitStack) -> Iterator[None]:
    """Wait for an earlier call on the job to stop. After `async for`, it does so only later."""
    deadline = time.monotonic() + _SECONDS_TO_STOP + 1
    while spool in _spools_in_use:
        if time.monotonic() > deadline:
            raise FocusError(f"An earlier call is still crawling {spool.parent}: close it first.")
        yield None
    _spools_in_use.add(spool)
    stack.callback(_spools_in_use.remove, spool)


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
