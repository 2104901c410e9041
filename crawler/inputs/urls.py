"""Lists of URLs: typed on a command line, one to a line, or in a column of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from crawler.inputs import files
from crawler.inputs.tables import MAX_TITLE_ROWS, Row, read_table
from crawler.utils.secrets import check_login, quotable
from models.errors import FocusError
from models.page.urls import resolve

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
_REST_OF_A_URL = re.compile(r"^_|[/=&]|\.[a-z]+$")
_ONE_WORD = re.compile(r"[^\W_][\w-]*")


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


def is_one_url(text: str) -> bool:
    """Return whether `read_urls` takes the text for one URL with a scheme, and so opens no file."""
    return bool(_SCHEME.match(text)) and _words(text) == [text] and not files.find(text)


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
        is_title = not (found or table) and position < min(MAX_TITLE_ROWS, len(numbered) - 1)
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
            raise FocusError(f"{quotable(source)} is neither a URL nor an existing file.")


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
    check_login(word, where)
    guessed = not _SCHEME.match(word)
    full = f"https://{word}" if guessed else word
    url = resolve("", full) if _looks_like_url(word) else None
    if url is None:
        raise FocusError(f"{where}{quotable(word)} is not an http or https URL.")
    if "@" not in full:
        return SeedUrl(url, guessed)
    parts = urlsplit(full)
    credentials = (
        (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    )
    return SeedUrl(url, guessed, credentials)


def _column(text: Sequence[str], path: Path) -> list[tuple[int, list[str]]] | None:
    """Return the cells of the URL column by line, or None if the file is not a table."""
    header, table = read_table(text, path, _is_header, is_data=_url_columns)
    rows = list(table)
    start = next((n for n, row in enumerate(rows) if _url_columns(row)), None)
    if start is None:
        return None
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    if start and not header:
        above = rows[start - 1]
        if above.names == ["url"]:
            return None
        if len(above.cells) > 1 and is_csv:
            header = above
    rows = [row for row in rows[start:] if not header or row.cells != header.cells]
    if not (header or _is_table(rows, is_csv)):
        return None
    column = _choose(header, rows, f"{path}, line {(header or rows[0]).line}")
    return [(row.line, [row.cell(column).strip("'<>")]) for row in rows if row.cell(column)]


def _url_columns(row: Row) -> list[int]:
    return [n for n, cell in enumerate(row.cells) if _looks_like_url(cell.strip("'<>"))]


def _is_header(row: Row) -> bool:
    is_named = any(re.fullmatch(pattern, name) for pattern in _COLUMN_NAMES for name in row.names)
    return is_named and len(row.cells) > 1 and not _url_columns(row)


def _is_table(rows: list[Row], is_csv: bool) -> bool:
    """Return whether rows without a header are a table, and not URLs with commas in them."""
    split = [row for row in rows if len(row.cells) > 1]
    if any(0 not in _url_columns(row) for row in split):
        return True
    if 2 * len(split) <= len(rows) or (len(split) == 1 and not is_csv):
        return False
    others = [cell for row in rows for cell in row.cells if cell and not _looks_like_url(cell)]
    if any(" " in cell for cell in others):
        return True
    if is_csv:
        return not all(map(_REST_OF_A_URL.search, others))
    return bool(others) and all(map(_ONE_WORD.fullmatch, others))


def _choose(header: Row | None, rows: list[Row], where: str) -> int:
    counts = Counter(column for row in rows for column in _url_columns(row))
    names = header.names if header else []
    for pattern in _COLUMN_NAMES:
        named = [n for n, name in enumerate(names) if n in counts and re.fullmatch(pattern, name)]
        if len(named) == 1:
            return named[0]
    filled = [column for column, count in counts.items() if 2 * count > max(counts.values())]
    explicit = [column for column in filled if any("://" in row.cell(column) for row in rows)]
    if len(explicit or filled) > 1:
        raise FocusError(f'{where}: several columns hold URLs; name the one to read "url".')
    return (explicit or filled)[0]
