"""Writing a file so that an earlier one stays whole until the new one is."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler.frontier.sqlite_file import FILE_NAME
from models.errors import FocusError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.name == FILE_NAME:
        raise FocusError(f"{path} is where a job is kept; choose another name.")
    try:
        if path.exists() and not path.is_file():  # a pipe or device is written, never replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:100]}.{os.getpid()}")
        try:
            with draft.open("wb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FocusError(f"{path} cannot be written: {error.strerror or error}.") from error
