"""Writing a file that the user has named, without harm to a job or to the earlier file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crawler.storage.sqlite_file import FILE_NAME
from models.errors import FocusError
from models.files import atomic_write


def refuse_job_file(path: Path) -> None:
    """Raise `FocusError` for a job's database, and for SQLite's files beside it."""
    if path.name.partition("-")[0] == FILE_NAME:
        raise FocusError(f"{path} is where a job is kept; choose another name.")


@contextmanager
def write_file(path: Path) -> Iterator[BinaryIO]:
    refuse_job_file(path)
    try:
        is_stream = path.exists() and not path.is_file()  # a pipe or device is never replaced
        with path.open("wb") if is_stream else atomic_write(path) as file:
            yield file
    except OSError as error:
        raise FocusError(f"{path} cannot be written: {error.strerror or error}.") from error
