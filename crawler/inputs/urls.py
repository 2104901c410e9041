"""Lists of URLs: typed on a command line, one to a line, or in a column of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from crawler.inputs import files
from models.errors import FocusError
from models.page.urls import resolve

Row = tuple[int, list[str]]

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+(?P<ending>[^\W\d_][\w-]+)\.?|localhost|\d+(?:\.\d+){3}|\[[\da-f:.]+\])"
    r"(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_FILE_ENDINGS = {"txt", "csv", "tsv", "json", "jsonl", "jl", "html", "htm", "xml", "xlsx", "list"}
_FILE_ENDINGS |= {"lst", "urls", "xls", "dat", "text"}
# A comma inside a URL stays; one before the next URL separates.
_BETWEEN = re.compile(
    r"""[,;]*\s+[,;]*|[,;]+(?=["'<]?(?:\w+://|[\w.-]+\.(?!html?\b|php\b|aspx?\b)[a-z]{2,}\b"""
    r"|localhost\b|\d+(?:\.\d+){3})|$)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,;\s]")
_TRAILING_COMMENT = re.compile(r"\s#")
_COLUMN_NAMES = (
    r"urls?|uris?",
    r"(?:seed|start|page)s?(?: ?urls?)?",
    r"links?|(?:web ?)?(?:seed|site)|home ?page|domain|.*\burls?\b.*",
)
_MISTYPED = re.compile(r"h?t+ps?[:/]|www\.", re.IGNORECASE)
_CUT_BY_A_SPACE = re.compile(r"https?://\S+/[^\s./]+(?: [^\s./:]+)+\.(?:s?html?|php|aspx?)")
_MAX_TITLE_LINES = 6


class SeedUrl(NamedTuple):
    url: str
    guessed_scheme: bool = False
    credentials: tuple[str, str] | None = None

    def spelled(self) -> str:
        """Return the URL as a user would type it."""
        scheme, _, rest = self.url.partition("://")
        if self.credentials:
            rest = f"{':'.join(quote(part, safe='') for part in self.credentials)}@{rest}"
        return rest if self.guessed_scheme else f"{scheme}://{rest}"


def read_urls(sources: Iterable[str]) -> list[SeedUrl]:
    """Return the distinct URLs of all sources. Each is a file's name or a string of URLs."""
    found: dict[str, SeedUrl] = {}
    for source in sources:
        path = files.find(source)
        for seed in urls_in(path) if path else _typed(source):
            found.setdefault(seed.url, seed)
    return list(found.values())


def urls_in(path: Path) -> list[SeedUrl]:
    """Return the URLs in a file, or raise `FocusError` with the line that holds none."""
    text = [line.rstrip("\r\n") for line in files.lines(path)]
    table = _column(text, path)
    numbered = table or [
        (number, _words(line))
        for number, line in enumerate(text, 1)
        if not files.is_blank_or_comment(line)
    ]
    found: list[SeedUrl] = []
    for position, (number, words) in enumerate(numbered):
        if len(words) > 1 and _CUT_BY_A_SPACE.fullmatch(whole := " ".join(words)):
            words = [whole]
        urls = [word for word in words if _looks_like_url(word)]
        # Beside prose, only a URL with a scheme or in first place is meant as one.
        urls = [w for w in urls if urls == words or w == words[0] or "://" in w]
        is_title = not (found or table) and position < min(_MAX_TITLE_LINES, len(numbered) - 1)
        if not urls and (not is_title or _MISTYPED.match(" ".join(words))):
            urls = [" ".join(words)]
        found += [_parse(word, f"{path}, line {number}: ") for word in urls]
    if not found:
        raise FocusError(f"{path} holds no URL.")
    return found


def _typed(source: str) -> Iterator[SeedUrl]:
    for word in _words(source):
        if path := None if _looks_like_url(word) else files.find(word):
            yield from urls_in(path)
        elif _looks_like_url(word):
            yield _parse(word)
        else:
            raise FocusError(f"{_shown(source)} is neither a URL nor an existing file.")


def _words(line: str) -> list[str]:
    line = _TRAILING_COMMENT.split(line, maxsplit=1)[0].strip()
    words = _BETWEEN.split(line) if _SEPARATOR.search(line) else [line]
    return [bare for word in words if (bare := word.strip("\"'<>“”‘’\u200b"))]


def _looks_like_url(word: str) -> bool:
    if _SCHEME.match(word):
        return True
    bare = _BARE.fullmatch(word)
    return bare is not None and (bare["ending"] or "").lower() not in _FILE_ENDINGS


def _parse(word: str, where: str = "") -> SeedUrl:
    guessed = not _SCHEME.match(word)
    full = f"https://{word}" if guessed else word
    url = resolve("", full) if _looks_like_url(word) else None
    if url is None:
        raise FocusError(f"{where}{_shown(word)} is not an http or https URL.")
    if "@" not in full:
        return SeedUrl(url, guessed)
    parts = urlsplit(full)
    credentials = (
        (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    )
    return SeedUrl(url, guessed, credentials)


def _shown(text: str) -> str:
    return repr(re.sub(r"(?:^|(?<=//))[^/\s]*:[^/\s]*@", "", text)[:100])


def _column(text: Sequence[str], path: Path) -> list[Row] | None:
    """Return the cells of the URL column, or None if the file is not a table."""
    delimiters = [mark for mark in files.DELIMITERS if any(mark in line for line in text)]
    if not delimiters:
        return None
    tables = [list(files.rows(text, delimiter, path)) for delimiter in delimiters]
    table = max(tables, key=lambda rows: sum(len(cells) > 1 for _, cells in rows))
    start = next((n for n, (_, cells) in enumerate(table) if any(map(_is_cell, cells))), len(table))
    titles, data = table[:start], table[start:]
    header = titles[-1][1] if titles else []
    is_named_table = path.suffix.lower() in (".csv", ".tsv")
    counts = Counter(n for _, cells in data for n, cell in enumerate(cells) if _is_cell(cell))
    is_headed = len(header) > 1 and (is_named_table or any(map(_is_column_name, header)))
    if not counts or not (is_headed or _is_headerless_table(data, is_named_table)):
        return None
    index = _choose(header, data, counts, f"{path}, line {(titles or data)[-1][0]}")
    return [
        (number, [cells[index].strip("'<>")])
        for number, cells in data
        if index < len(cells) and cells[index] and cells != header
    ]


def _is_cell(cell: str) -> bool:
    return _looks_like_url(cell.strip("'<>"))


def _is_column_name(cell: str) -> bool:
    return any(re.fullmatch(pattern, files.column_name(cell)) for pattern in _COLUMN_NAMES)


def _is_headerless_table(data: list[Row], is_named_table: bool) -> bool:
    """Return whether the rows are a table, not just URLs that may contain the delimiter."""
    others = [cell for _, cells in data for cell in cells if cell and not _is_cell(cell)]
    is_regular = sum(len(cells) > 1 for _, cells in data) > max(len(data) / 2, not is_named_table)
    has_words = any(" " in cell for cell in others)
    has_labels = is_named_table and any(
        not re.search(r"^_|[/=&]|\.[a-z]+$", cell) for cell in others
    )
    has_labels |= (
        len(data) > 1
        and bool(others)
        and all(re.fullmatch(r"[^\W_][\w-]*", cell) for cell in others)
    )
    starts_late = any(len(cells) > 1 and not _is_cell(cells[0]) for _, cells in data)
    return starts_late or (is_regular and (has_words or has_labels))


def _choose(header: list[str], data: list[Row], counts: Counter[int], where: str) -> int:
    names = [files.column_name(cell) for cell in header]
    for pattern in _COLUMN_NAMES:
        named = [n for n, name in enumerate(names) if n in counts and re.fullmatch(pattern, name)]
        if len(named) == 1:
            return named[0]
    filled = [index for index, count in counts.items() if 2 * count > max(counts.values())]
    explicit = [n for n in filled if any("://" in "".join(cells[n : n + 1]) for _, cells in data)]
    if len(explicit or filled) > 1:
        raise FocusError(f'{where}: several columns hold URLs; name the one to read "url".')
    return (explicit or filled)[0]
