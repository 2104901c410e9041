"""Finding a user's file and reading it as text, whatever saved it."""

import atexit
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path

import chardet

from models.errors import FocusError
from models.page.readers import is_binary

PACKED = "packed:"
DELIMITERS = "\t|;,"

_SAMPLE_BYTES = 1 << 20
_GUESSED = "%s is not UTF-8, and is read as %s. If its letters come out wrong, save it as UTF-8."
# What editors and spreadsheets save today. With DOS and Mac code pages, short files are misread.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += [f"cp{number}" for number in (*range(1250, 1259), 866, 874, 932, 949)]
_ENCODINGS += ["iso8859-2", "iso8859-5", "iso8859-7", "koi8-r", "euc_jis_2004", "gb18030", "big5"]
_COMMENT = re.compile(r'\s*"?(?:#(?![0-9])|//\s|```|sep=."?\s*$)')
_temporary = ExitStack()
atexit.register(_temporary.close)


@cache
def find(name: str) -> Path | None:
    """Return the file or folder of that name, or None. A pipe is copied, to be read again."""
    if name.startswith(PACKED):
        return _unpack(name.removeprefix(PACKED))
    try:
        path = Path(name).expanduser()
        if not name or not path.exists():
            return None
    except (OSError, RuntimeError, ValueError):  # a long list of URLs is no file name
        return None
    if path.is_file() or path.is_dir():
        return path
    copy = _scratch() / path.name  # of a pipe
    with path.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


def require(name: str) -> Path:
    """Return the file or folder of that name, or raise `FocusError`."""
    if path := find(name):
        return path
    raise FocusError(f"There is no file or folder {name}.")


def lines(path: Path) -> Iterator[str]:
    """Yield the file's lines with their endings, in the encoding that its first megabyte has."""
    try:
        with path.open(encoding=_encoding(path), errors="replace", newline="") as text:
            if is_binary(text.read(1024)):
                raise FocusError(f"{path} is not a text file; save it as plain text or CSV.")
            text.seek(0)
            for line in text:
                yield line.removeprefix("\ufeff")  # files joined with cat have several BOMs
    except OSError as error:
        raise FocusError(f"{path} cannot be read: {error.strerror}.") from error


def is_blank_or_comment(line: str) -> bool:
    """Return whether a line is blank, a comment, or a spreadsheet's empty row."""
    return not line.strip().strip(f'{DELIMITERS} "') or bool(_COMMENT.match(line))


@cache
def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if found and not found.startswith(("ascii", "utf")):
        logging.getLogger(__name__).warning(_GUESSED, path, found)
    return "utf-8" if found in ("ascii", None) else found  # the rest may not be ASCII


def _scratch() -> Path:
    return Path(_temporary.enter_context(tempfile.TemporaryDirectory()))


def _unpack(name: str) -> Path:
    """Copy a packed file or folder out of the egg, which stays zipped."""
    resource = files("crawler.packed").joinpath(name)
    if resource.is_file():
        return _temporary.enter_context(as_file(resource))
    if not name or not resource.is_dir():
        raise FocusError(f"Nothing is packed as {name!r}; run `pack` and deploy again.")
    return _copy_out(resource, _scratch())


def _copy_out(resource: Traversable, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for child in resource.iterdir():
        if child.is_file():
            (folder / child.name).write_bytes(child.read_bytes())
        else:
            _copy_out(child, folder / child.name)
    return folder
