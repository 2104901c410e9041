"""Files of marks: on each row a page's URL, and whether the page is right or wrong."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler.inputs import files
from models.errors import FocusError
from models.page.urls import resolve

_WORDS = dict.fromkeys(["right", "yes", "y", "true", "1", "relevant"], True)
_WORDS |= dict.fromkeys(["wrong", "no", "n", "false", "0", "irrelevant"], False)
_URL_COLUMNS = ("url", "address", "link", "page")
_MARK_COLUMNS = ("mark", "marks", "label", "relevant")  # the first that a table has counts
_MAX_TITLE_ROWS = 6
_URL = re.compile(r"https?://", re.IGNORECASE)

Row = tuple[int, str, str]
"""A line's number, its URL and its mark."""


def read_marks(path: Path) -> dict[str, bool]:
    """Return the user's label for each URL, from a table or JSON Lines with `url` and `mark`.

    A row without a mark is skipped, so an exported table with a new column will do.
    """
    text = list(files.lines(path))
    first = next((line for line in text if not files.is_blank_or_comment(line)), "")
    if first.lstrip().startswith("["):
        raise FocusError(f"{path} is a JSON array: save the marks as CSV or as JSON Lines.")
    rows = _json_rows(text, path) if first.lstrip().startswith("{") else _table_rows(text, path)
    marks: dict[str, bool] = {}
    for number, cell, word in rows:
        if not word:
            continue
        where = f"{path}, line {number}"
        if (mark := _mark(word)) is None:
            raise FocusError(f"{where}: a mark is right or wrong, not {word[:40]!r}.")
        if (url := resolve("", cell)) is None:
            raise FocusError(f"{where}: {cell[:80]!r} is not a page's URL.")
        if marks.setdefault(url, mark) != mark:
            raise FocusError(f"{where}: {url} is marked both right and wrong.")
    if not marks:
        raise FocusError(f"{path} holds no marks: each row needs a URL, and right or wrong.")
    return marks


def _mark(word: str) -> bool | None:
    return _WORDS.get(re.sub(r"[.,]0*$", "", unicodedata.normalize("NFKC", word)).casefold())


def _json_rows(text: Sequence[str], path: Path) -> Iterator[Row]:
    for number, line in enumerate(text, 1):
        if files.is_blank_or_comment(line):
            continue
        try:
            record = {files.column_name(key): value for key, value in json.loads(line).items()}
        except (ValueError, AttributeError):
            raise FocusError(f"{path}, line {number}: this is not one JSON object.") from None
        url, mark = (
            next((record[name] for name in names if name in record), None)
            for names in (_URL_COLUMNS, _MARK_COLUMNS)
        )
        yield number, str(url or "").strip(), "" if mark is None else str(mark).strip()


def _table_rows(text: Sequence[str], path: Path) -> Iterator[Row]:
    tables = [list(files.rows(text, delimiter, path)) for delimiter in (*files.DELIMITERS, " ")]
    starts = [
        (number, columns, table)
        for table in tables
        for number, cells in table[:_MAX_TITLE_ROWS]
        if (columns := _named_columns(cells) or _filled_columns(cells))
    ]
    if not starts:
        return
    first, columns, table = min(starts, key=lambda start: start[0])
    for number, row in table:
        url, mark = ("".join(row[column : column + 1]) for column in columns)
        if len(row) == 1 and _URL.match(row[0]) and _ends_in_mark(row[0]):
            raise FocusError(f"{path}, line {number}: the separator differs from the first row's.")
        is_title = number < first and not _URL.match(url)
        if not (is_title or _named_columns(row)):  # joined files have several headers
            yield number, url, mark


def _ends_in_mark(cell: str) -> bool:
    return bool(re.search(r"[\s,;|](?:right|wrong)$", cell, re.IGNORECASE))


def _named_columns(cells: Sequence[str]) -> tuple[int, int] | None:
    names = [files.column_name(cell) for cell in cells]
    urls, marks = (
        [names.index(name) for name in wanted if name in names]
        for wanted in (_URL_COLUMNS, _MARK_COLUMNS)
    )
    return (urls[0], marks[0]) if urls and marks else None


def _filled_columns(cells: Sequence[str]) -> tuple[int, int] | None:
    """Return the URL and mark columns of a row without a header, if it has one of each."""
    urls = [index for index, cell in enumerate(cells) if _URL.match(cell)]
    marks = [index for index, cell in enumerate(cells) if _mark(cell) is not None]
    marks = [index for index in marks if not cells[index].isdigit() or len(cells) == 2]
    return (urls[0], marks[0]) if len(urls) == len(marks) == 1 else None
