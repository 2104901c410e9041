"""Atomic file writes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block ends without an error.

    The file has no name until it is complete, so a killed process leaves nothing behind.
    """
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:50]}.{os.getpid()}")
    try:
        with _unnamed_file(target.parent) as file:
            yield file
            _save_as(file, draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> BinaryIO:
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    except (AttributeError, OSError):  # only Linux has it, and not on every file system
        return cast(BinaryIO, tempfile.TemporaryFile(dir=folder))


def _save_as(file: BinaryIO, path: Path) -> None:
    """Give the file a name where the system can, and otherwise copy it."""
    file.seek(0)
    try:
        # Without a directory descriptor, Python would link to the entry in /proc itself.
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except (NotImplementedError, OSError):
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
