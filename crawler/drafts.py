"""Writing a file that the user has named, without harm to a job or to the earlier file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler.frontier.sqlite_file import FILE_NAME
from models.drafts import draft_of
from models.errors import FocusError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.name == FILE_NAME:
        raise FocusError(f"{path} is where a job is kept; choose another name.")
    try:
        is_stream = path.exists() and not path.is_file()  # a pipe or device is never replaced
        with path.open("wb") if is_stream else draft_of(path) as file:
            yield file
    except OSError as error:
        raise FocusError(f"{path} cannot be written: {error.strerror or error}.") from error
