"""Calls a function in a child process. Messages are typed MessagePack, so they carry no code."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import msgspec
import numpy as np

Setup = TypeVar("Setup")
Request = TypeVar("Request")

_LENGTH_BYTES = 8
_ARRAY = 1  # the extension type


class ChildDiedError(Exception):
    """The child ended, or was killed for its time, before it replied."""


class Child:
    """A process that runs a module, which calls `serve`. One thread at a time may call it."""

    def __init__(self, module: str, setup: object) -> None:
        self._module, self._setup = module, setup
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start the process unless it runs, and wait until it is ready.

        Raises:
            OSError: If it cannot be started.
        """
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", self._module],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # which may hold an egg
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl-C is for the parent, which finishes its work. Windows reads only the flag.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            error = self.call(self._setup, str)
        except ChildDiedError:
            error = "it was killed"
        if error:
            self.close()
            raise OSError(f"a child process does not start ({error})")

    def call(self, request: object, reply_type: Any, seconds: float | None = None) -> Any:
        """Return the started child's reply. It is killed after `seconds`, if given.

        Raises:
            ChildDiedError: If there is no reply.
            UnicodeEncodeError: If a text in the request has a lone surrogate.
        """
        if (process := self._process) is None:
            raise ChildDiedError
        assert process.stdin and process.stdout
        message, timer = _encode(request), threading.Timer(seconds or 0, process.kill)
        if seconds is not None:
            timer.start()
        try:
            _write(process.stdin, message)
            return _read(process.stdout, reply_type)
        except (OSError, EOFError, ValueError) as error:
            self.close()
            raise ChildDiedError from error
        finally:
            timer.cancel()

    def close(self) -> None:
        """End the process, if there is one. Any thread may call this."""
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # which closes the pipes and waits
                process.kill()


def serve(
    make: Callable[[Setup], Callable[[Request], object]],
    setup_type: type[Setup],
    request_type: type[Request],
) -> None:
    """Answer the parent's requests, with the function that `make` returns, until it is gone."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no reply
    try:
        answer = make(_read(requests, setup_type))
    except Exception as error:
        _write(replies, _encode(str(error) or type(error).__name__))
        return
    _write(replies, _encode(""))
    with suppress(EOFError):
        while True:
            _write(replies, _encode(answer(_read(requests, request_type))))


def _write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _read(pipe: IO[bytes], kind: Any) -> Any:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    if not length or len(message := pipe.read(length)) < length:
        raise EOFError
    return msgspec.msgpack.decode(message, type=kind, ext_hook=_array_from)


def _encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_array_to)


def _array_to(array: Any) -> msgspec.msgpack.Ext:
    return msgspec.msgpack.Ext(_ARRAY, _encode((array.dtype.str, array.shape, array.tobytes())))


def _array_from(code: int, data: memoryview) -> Any:
    dtype, shape, content = msgspec.msgpack.decode(data)
    return np.frombuffer(content, dtype).reshape(shape)
