"""Finding a user's file and reading it as text, whatever saved it."""

import atexit
import codecs
import csv
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path

from models.errors import FocusError
from models.page.charset import is_binary, legacy_encoding, unicode_encoding

PACKED = "packed:"
DELIMITERS = "\t;,|"

_BLOCK = 1 << 20
_COMMENT = re.compile(r'\s*"?(?:#(?![0-9])|//\s|```|sep=."?\s*$)')
_temporary = ExitStack()
atexit.register(_temporary.close)
csv.field_size_limit(2**31 - 1)  # a cell may hold a whole page


@cache
def find(name: str) -> Path | None:
    """The file or folder of that name, if there is one. It can be read more than once."""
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
    if path := find(name):
        return path
    raise FocusError(f"There is no file or folder {name}.")


def lines(path: Path) -> Iterator[str]:
    """Streams the file's lines with their endings."""
    try:
        with path.open(encoding=_encoding(path), errors="replace", newline="") as text:
            if is_binary(text.read(1024)):
                raise FocusError(f"{path} is not a text file; save it as plain text or CSV.")
            text.seek(0)
            for line in text:
                yield line.removeprefix("\ufeff")  # files joined with cat have several marks
    except OSError as error:
        raise FocusError(f"{path} cannot be read: {error.strerror}.") from error


def is_remark(line: str) -> bool:
    """Blank, a comment, or a spreadsheet's empty row."""
    return not line.strip().strip(f'{DELIMITERS} "') or bool(_COMMENT.match(line))


def rows(text: Iterable[str], delimiter: str, where: object) -> Iterator[tuple[int, list[str]]]:
    """The rows of a table with their line numbers, without remarks."""
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    number = 1
    try:
        for row in reader:
            if not is_remark(delimiter.join(row)):
                yield number, [cell.strip() for cell in row]
            number = reader.line_num + 1
    except csv.Error as error:
        raise FocusError(f"{where}, line {number}: {error}.") from error


def column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell).strip().casefold()


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        block = file.read(_BLOCK)
    if encoding := unicode_encoding(block):
        return encoding
    try:
        codecs.getincrementaldecoder("utf-8")().decode(block)
    except UnicodeDecodeError as error:
        if block[: error.start].isascii():  # or one bad byte would outweigh a file of UTF-8
            return legacy_encoding(block)
    return "utf-8"


def _scratch() -> Path:
    return Path(_temporary.enter_context(tempfile.TemporaryDirectory()))


def _unpack(name: str) -> Path:
    """An egg stays zipped, so its files are copied out."""
    resource = files("crawler.packed").joinpath(name)
    if resource.is_file():
        return _temporary.enter_context(as_file(resource))
    if not name or not resource.is_dir():
        raise FocusError(f"Nothing is packed as {name!r}; run `scrapy pack` and deploy again.")
    return _copy_out(resource, _scratch())


def _copy_out(resource: Traversable, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for child in resource.iterdir():
        if child.is_file():
            (folder / child.name).write_bytes(child.read_bytes())
        else:
            _copy_out(child, folder / child.name)
    return folder
