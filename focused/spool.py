"""A file that one process appends lines to, and another reads as they come."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO


class Spool:
    """Yields each line once. A second file keeps the place, for whoever reads next."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._place_path = path.with_suffix(".place")
        self._files: tuple[BinaryIO, BinaryIO] | None = None
        self._stack = ExitStack()

    def new_lines(self) -> Iterator[str]:
        """Yield the whole lines that nobody has read yet."""
        if self._files is None:
            if not self.path.is_file():
                return
            self._place_path.touch()
            lines = self._stack.enter_context(self.path.open("rb"))
            self._files = (
                lines,
                self._stack.enter_context(self._place_path.open("r+b", buffering=0)),
            )
        yield from self._read(*self._files)

    def _read(self, lines: BinaryIO, place: BinaryIO) -> Iterator[str]:
        place.seek(0)
        lines.seek(int(place.read() or 0))
        while (line := lines.readline()).endswith(b"\n"):
            place.seek(0)
            place.write(b"%20d" % lines.tell())
            yield line.decode(errors="replace").rstrip()

    def close(self) -> None:
        self._stack.close()

    def remove(self) -> None:
        """Delete a spool that has been read to its end, and closed."""
        self._place_path.unlink(missing_ok=True)  # first, or it would skip the next one's lines
        self.path.unlink(missing_ok=True)
