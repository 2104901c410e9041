"""Reads files of marks: on each row a page's URL, and whether the user wants that page."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.inputs import files
from crawler.inputs.tables import Row, column_name, read_table
from crawler.utils.secrets import quotable
from models.errors import FocusError
from models.page.urls import resolve

_WORDS = dict.fromkeys(["want", "wanted", "right", "yes", "y", "true", "1", "relevant"], True)
_WORDS |= dict.fromkeys(["unwanted", "wrong", "no", "n", "false", "0", "irrelevant"], False)
_NEGATION = r"(?:do\snot|don['’`]?t|not)"
_COLUMNS = (  # for each cell of a `_Row`, the first of these names that a table has
    ("url", "address", "link", "page"),
    ("mark", "marks", "label", "want", "wanted", "relevant"),
    ("marked at",),
)
_DELIMITERS = f"{files.DELIMITERS} "
_URL = re.compile(r"https?://", re.IGNORECASE)


class Mark(NamedTuple):
    """Whether the user wants a page, and when they said so, in seconds since the epoch."""

    wanted: bool
    time: float


class _Row(NamedTuple):
    line: int
    url: str
    mark: str
    time: str = ""


def read_marks(path: Path) -> dict[str, Mark]:
    """Return the latest mark of each URL, from a table or JSON Lines with `url` and `mark`.

    A row without a mark is skipped, so an exported table with a new column will do. A mark without
    `marked_at` is as old as the file.
    """
    text = list(files.lines(path))
    first = next((line for line in text if not files.is_blank_or_comment(line)), "")
    if first.lstrip().startswith("["):
        raise FocusError(f"{path} is a JSON array: save the marks as CSV or as JSON Lines.")
    rows = _json_rows(text, path) if first.lstrip().startswith("{") else _table_rows(text, path)
    saved_at = path.stat().st_mtime
    marks: dict[str, Mark] = {}
    for row in rows:
        if not row.mark:
            continue
        where = f"{path}, line {row.line}"
        if (wanted := _is_wanted(row.mark)) is None:
            raise FocusError(
                f"""{where}: a mark is "want" or "don't want", not {row.mark[:40]!r}."""
            )
        if (url := resolve("", row.url)) is None:
            raise FocusError(f"{where}: {quotable(row.url)} is not a page's URL.")
        mark = Mark(wanted, _seconds(row.time, where) if row.time else saved_at)
        other = marks.setdefault(url, mark)
        if other == (not wanted, mark.time):
            raise FocusError(f"{where}: {url} is marked as both wanted and unwanted.")
        if mark.time > other.time:
            marks[url] = mark
    if not marks:
        raise FocusError(
            f"""{path} holds no marks: each row needs a URL, and "want" or "don't want"."""
        )
    return marks


def _is_wanted(cell: str) -> bool | None:
    word = re.sub(r"[.,]0*$", "", unicodedata.normalize("NFKC", cell)).casefold()
    word, negations = re.subn(rf"^{_NEGATION}[\s_-]+", "", word)
    wanted = _WORDS.get(word)
    return wanted if wanted is None else wanted != bool(negations)


def _seconds(cell: str, where: str) -> float:
    try:
        moment = datetime.fromisoformat(cell.upper())
    except ValueError:
        raise FocusError(
            f"{where}: marked_at is a time such as 2024-05-31T14:30:00Z, or empty, "
            f"not {cell[:40]!r}."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _json_rows(text: Sequence[str], path: Path) -> Iterator[_Row]:
    for number, line in enumerate(text, 1):
        if files.is_blank_or_comment(line):
            continue
        try:
            record = {column_name(key): value for key, value in json.loads(line).items()}
        except (ValueError, AttributeError):
            raise FocusError(f"{path}, line {number}: this is not one JSON object.") from None
        values = (next((record[n] for n in names if n in record), None) for names in _COLUMNS)
        yield _Row(number, *("" if value is None else str(value).strip() for value in values))


def _table_rows(text: Sequence[str], path: Path) -> Iterator[_Row]:
    # Where spaces separate the cells, "don't want" is still one.
    joined = (re.sub(rf"(?i)\b{_NEGATION} +", "not_", line) for line in text)
    header, table = read_table(joined, path, _named_columns, _filled_columns, _DELIMITERS)
    rows = list(table)
    columns = (
        _named_columns(header) if header else next(filter(None, map(_filled_columns, rows)), [])
    )
    is_title = not header
    for row in rows if columns else ():
        if len(row.cells) == 1 and _URL.match(row.cell(0)) and _ends_in_mark(row.cell(0)):
            raise FocusError(
                f"{path}, line {row.line}: the separator differs from the other rows'."
            )
        is_title = is_title and not _URL.match(row.cell(columns[0]))
        if named := _named_columns(row):  # joined files may differ in their columns
            columns = named
        elif not is_title:
            yield _Row(row.line, *map(row.cell, columns))


def _ends_in_mark(cell: str) -> bool:
    return bool(re.search(r"[\s,;|](?:(?:un)?want(?:ed)?|right|wrong)$", cell, re.IGNORECASE))


def _named_columns(row: Row) -> list[int]:
    """Return the columns of a `_Row`'s cells, if this is a header with a URL and a mark."""
    names = row.names
    urls, marks, times = ([names.index(n) for n in known if n in names] for known in _COLUMNS)
    return [urls[0], marks[0], *times] if urls and marks else []


def _filled_columns(row: Row) -> list[int]:
    """Return the URL and mark columns of a row without a header, if it has one of each."""
    cells = row.cells
    urls = [index for index, cell in enumerate(cells) if _URL.match(cell)]
    marks = [index for index, cell in enumerate(cells) if _is_wanted(cell) is not None]
    marks = [index for index in marks if not cells[index].isdigit() or len(cells) == 2]
    return urls + marks if len(urls) == len(marks) == 1 else []
