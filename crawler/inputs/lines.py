"""Files with one entry on each line: example lines of an object, domains, patterns."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler.inputs import files
from models.errors import FocusError

logger = logging.getLogger(__name__)

# The names that a table's column may have, the likeliest first.
_LINE_COLUMNS = ("text", "sentence", "line", "example", "object")
_ENTRY_COLUMNS = ("domain", "pattern", "host", "site", *_LINE_COLUMNS)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"[,;\t]*')
_NOISE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")  # colour codes and control characters
_MAX_TITLE_LINES = 6
_GUESSED = "%s has no column named %s, so the one that starts with %r is read."


def read_lines(path: Path, names: Sequence[str] = _LINE_COLUMNS) -> list[str]:
    """Return a file's entries, or raise `FocusError` if it has none.

    A file is a table only if its name or its header says so: commas are common in plain lines.
    """
    text = list(files.lines(path))
    entries = _named_column(text, path, names)
    if entries is None and path.suffix.lower() in (".csv", ".tsv"):
        column = _wordiest_column(text, path, names[0]) or _only_column(text, path, names)
        entries = _without_header(column)
    if entries is None:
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
    cells = list(map(files.column_name, header))
    return [
        position
        for prefix in ("", r"[^\W\d]+ ?")
        for name in names
        for position, cell in enumerate(cells)
        if re.fullmatch(f"{prefix}{name}s?", cell) and not (prefix and name in ("site", "host"))
    ]


def _named_column(text: Sequence[str], path: Path, names: Sequence[str]) -> list[str] | None:
    for delimiter in files.DELIMITERS:
        table = [cells for _, cells in files.rows(text, delimiter, path)]
        for position, header in enumerate(table[:_MAX_TITLE_LINES]):
            if len(header) < 2 or any(len(cell) >= 30 for cell in header):
                continue
            for index in _columns_named(header, names):
                column = ["".join(cells[index : index + 1]) for cells in table[position + 1 :]]
                if not "".join(column).isdigit():  # such as line numbers
                    return column
    return None


def _wordiest_column(text: Sequence[str], path: Path, name: str) -> list[str] | None:
    """Return the column that has by far the most words, with a warning that it is a guess."""
    for delimiter in files.DELIMITERS:
        table = [cells for _, cells in files.rows(text, delimiter, path)]
        if len(table) > 3 and len(table[0]) == 1:  # a title
            del table[0]
        if len({len(cells) for cells in table}) == 1 and len(table[0]) > 1:
            *_, second, best = sorted(zip(*table, strict=True), key=_word_count)
            if 2 * _word_count(second) > _word_count(best):
                raise FocusError(
                    f"{path} has no column named {name}, and it could be {best[0]!r} or "
                    f"{second[0]!r}: give the right one that header."
                )
            logger.warning(_GUESSED, path, name, best[0])
            return list(best)
    return None


def _only_column(text: Sequence[str], path: Path, names: Sequence[str]) -> list[str]:
    """Return a table's whole lines, with a warning unless its header says that they are meant."""
    column = _plain_lines(text)
    if column and not _columns_named(text[:_MAX_TITLE_LINES], names):
        logger.warning(_GUESSED, path, names[0], column[0])
    return column


def _word_count(column: Iterable[str]) -> int:
    words = (word for cell in set(column) for word in cell.split())
    return sum(not word.isdigit() and "://" not in word for word in words)


def _without_header(column: list[str]) -> list[str]:
    """Drop the column's name, which is one word above rows of several."""
    is_headed = len(column) > 2 and column[0].isalpha() and all(" " in cell for cell in column[1:3])
    return column[is_headed:]


def _plain_lines(text: Sequence[str]) -> list[str]:
    numbers = [number for number, line in enumerate(text) if not files.is_blank_or_comment(line)]
    entries = [_unquoted(text[number].strip()) for number in numbers]
    for position, entry in enumerate(entries[:_MAX_TITLE_LINES]):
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
