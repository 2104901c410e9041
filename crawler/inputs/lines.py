"""Files with one entry on each line: example lines of an object, domains, patterns."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler.inputs import files
from crawler.inputs.tables import MAX_TITLE_ROWS, Row, column_name, read_table
from models.errors import FocusError

logger = logging.getLogger(__name__)

# The names that a table's column may have, the likeliest first.
_LINE_COLUMNS = ("text", "sentence", "line", "example", "object")
_ENTRY_COLUMNS = ("domain", "pattern", "host", "site", *_LINE_COLUMNS)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"[,;\t]*')
_NOISE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")  # colour codes and control characters
_LONGEST_NAME = 30
_GUESSED = "%s has no column named %s, so the one that starts with %r is read."


def read_lines(path: Path, names: Sequence[str] = _LINE_COLUMNS) -> list[str]:
    """Return a file's entries, or raise `FocusError` if it has none.

    A file is a table only if its name or its header says so: commas are common in plain lines.
    """
    text = list(files.lines(path))
    header, table = read_table(text, path, lambda row: _is_header(row, names))
    rows = list(table)
    named = [_cells(rows, n) for n in _columns_named(header.cells, names)] if header else []
    if columns := [column for column in named if not "".join(column).isdigit()]:
        entries = columns[0]
    elif path.suffix.lower() in (".csv", ".tsv"):
        column = _wordiest_column([header, *rows] if header else rows, path, names[0])
        entries = _without_header(column or _only_column(text, path, names))
    else:
        entries = _plain_lines(text)
    if tidy := [" ".join(words) for entry in entries if (words := _NOISE.sub(" ", entry).split())]:
        return tidy
    raise FocusError(f"{path} holds no lines.")


def read_entries(sources: Iterable[str]) -> list[str]:
    """Return the entries of all sources. Each is an entry, or the name of a file of them."""
    entries = []
    for source in sources:
        path = files.find(source)
        if path and path.is_file():
            entries += read_lines(path, _ENTRY_COLUMNS)
        elif source.lower().endswith((".txt", ".csv")) and not re.search(r"\*|^re:|://", source):
            raise FocusError(f"There is no file {source}.")
        else:
            entries.append(source)
    return entries


def _columns_named(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the positions of the cells that are one of the names, or one word and a name."""
    cells = list(map(column_name, header))
    return [
        position
        for prefix in ("", r"[^\W\d]+ ?")
        for name in names
        for position, cell in enumerate(cells)
        if re.fullmatch(f"{prefix}{name}s?", cell) and not (prefix and name in ("site", "host"))
    ]


def _is_header(row: Row, names: Sequence[str]) -> bool:
    is_short = all(len(cell) < _LONGEST_NAME for cell in row.cells)
    return len(row.cells) > 1 and is_short and bool(_columns_named(row.cells, names))


def _cells(rows: Iterable[Row], column: int) -> list[str]:
    return [row.cell(column) for row in rows]


def _wordiest_column(rows: list[Row], path: Path, name: str) -> list[str] | None:
    """Return the column that has by far the most words, or None if the rows make no table."""
    if len(rows) > 3 and len(rows[0].cells) == 1:  # a title
        rows = rows[1:]
    if len({len(row.cells) for row in rows}) != 1 or len(rows[0].cells) == 1:
        return None
    *_, second, best = sorted((_cells(rows, n) for n in range(len(rows[0].cells))), key=_word_count)
    if 2 * _word_count(second) > _word_count(best):
        raise FocusError(
            f"{path} has no column named {name}, and it could be {best[0]!r} or "
            f"{second[0]!r}: give the right one that header."
        )
    logger.warning(_GUESSED, path, name, best[0])
    return list(filter(None, best))


def _only_column(text: Sequence[str], path: Path, names: Sequence[str]) -> list[str]:
    """Return a table's whole lines, with a warning unless its header says that they are meant."""
    column = _plain_lines(text)
    if column and not _columns_named(text[:MAX_TITLE_ROWS], names):
        logger.warning(_GUESSED, path, names[0], column[0])
    return column


def _word_count(column: Iterable[str]) -> int:
    words = (word for cell in set(column) for word in cell.split())
    return sum(not word.isdigit() and "://" not in word for word in words)


def _without_header(column: list[str]) -> list[str]:
    """Drop the column's name, which is one word above rows of several."""
    phrases = sum(len(cell.split()) > 1 for cell in column[1:])
    is_headed = len(column) > 2 and column[0].isalpha() and 2 * phrases >= len(column)
    return column[is_headed:]


def _plain_lines(text: Sequence[str]) -> list[str]:
    numbers = [number for number, line in enumerate(text) if not files.is_blank_or_comment(line)]
    entries = [_unquoted(text[number].strip()) for number in numbers]
    for position, entry in enumerate(entries[:MAX_TITLE_ROWS]):
        if _columns_named([entry], _ENTRY_COLUMNS) and (position == 0 or " " not in entry):
            return entries[position + 1 :]
    if len(entries) > 3:
        is_set_apart = not text[numbers[0] + 1].strip() and numbers[-1] - numbers[1] < len(entries)
        is_caption = entries[0].endswith(":") and not any(e.endswith(":") for e in entries[1:])
        if is_caption or (is_set_apart and not re.search(r"^\W*\d", entries[0])):
            return entries[1:]
    return entries


def _unquoted(line: str) -> str:
    quoted = _QUOTED.fullmatch(line)
    return quoted[1].replace('""', '"') if quoted else line
