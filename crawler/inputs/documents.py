"""Pages as users give them: HTML, PDF and text files, folders, JSON Lines, CSV, or URLs."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from w3lib.encoding import html_to_unicode

from crawler.inputs import files
from crawler.inputs.file_kinds import is_saved_document, lists_urls, starts_as_pdf
from crawler.inputs.tables import MAX_TITLE_ROWS, Row, read_table
from crawler.inputs.urls import SeedUrl, read_urls, urls_in
from crawler.options import Options
from crawler.parsing.formats import PDF, SUFFIX_TYPES, Formats, PdfReader
from crawler.utils.secrets import without_logins
from models.errors import FocusError
from models.page import Page, PageError, segment
from models.page.plain import markdown_to_html, text_to_html
from models.page.readers import FILE_TYPES, is_binary
from models.page.segment import segment_document
from models.page.urls import resolve

_CONTENT = ("html", "body", "text")
# What browsers call the folder of a saved page's images and frames.
_ASSETS = re.compile(r".*(?:_files|[-_](?:Dateien|fichiers|archivos|bestanden|arquivos))|__MACOSX")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Document(NamedTuple):
    """A page not yet parsed. It has HTML, or text, or a URL to fetch, or an error."""

    where: str
    url: str = ""
    html: str | None = None
    title: str = ""
    body: str = ""
    to_fetch: SeedUrl | None = None
    fetched: Page | None = None
    error: str = ""
    converted_from: str = ""
    """The media type of the file that `html` was made from."""

    def page(self, max_size: int = 0) -> Page:
        """Parse the page, or raise `PageError` if it is unreadable, empty or past a limit."""
        if self.error:
            raise PageError("unreadable", self.error)
        if 0 < max_size < len(self.html or self.body):
            raise PageError("size", f"The page is larger than DOWNLOAD_MAXSIZE ({max_size:,}).")
        if self.fetched:
            page = self.fetched
        elif self.html is None:
            page = Page.from_text(self.body, self.title, self.url)
        elif self.converted_from:
            page = segment_document(self.html, self.url, self.converted_from)
        elif is_binary(self.html):
            raise PageError("not_html", "It is not HTML.")
        else:
            page = segment(self.html, self.url)
        if not page.lines and not page.title:
            raise PageError("empty", "The page is empty.")
        return page


def read_documents(sources: Iterable[str], options: Options | None = None) -> Iterator[Document]:
    """Yield the pages of each source in order. A bad record becomes a document with an error.

    A source that is not there is refused before any is read. `options` says which formats are
    read, and limits PDFs.
    """
    formats = Formats.from_options(options or Options.of())
    return _converted(chain.from_iterable([_source(name, formats) for name in sources]), formats)


def _converted(entries: Iterator[Document | Path], formats: Formats) -> Iterator[Document]:
    """Yield the documents, and one for each path of a PDF, text or Markdown file."""
    with closing(formats.open_pdf_reader()) as pdfs:
        for entry in entries:
            yield _convert(entry, formats, pdfs) if isinstance(entry, Path) else entry


def _convert(path: Path, formats: Formats, pdfs: PdfReader) -> Document:
    media_type = SUFFIX_TYPES.get(path.suffix.lower(), PDF)
    if not formats.reads(media_type):
        return Document(str(path), error=f"FOCUS_DOCUMENTS leaves out {media_type}.")
    try:
        if media_type == PDF:
            html = pdfs.to_html(path.read_bytes())
        else:
            to_html = text_to_html if media_type == "text/plain" else markdown_to_html
            html = to_html("".join(files.lines(path)))
    except OSError as error:
        return Document(str(path), error=f"It cannot be read: {error.strerror or error}.")
    except FocusError as error:
        return Document(str(path), error=str(error))
    return Document(str(path), html=html, converted_from=media_type)


def _source(source: str, formats: Formats) -> Iterator[Document | Path]:
    if path := files.find(source):
        return _folder(path, formats) if path.is_dir() else chain.from_iterable(map(_file, [path]))
    if "," in source and all(map(files.find, names := re.split(r"\s*,\s*", source))):
        return chain.from_iterable([_source(name, formats) for name in names])
    return map(_to_fetch, read_urls([source]))


def _to_fetch(seed: SeedUrl) -> Document:
    return Document(seed.url, seed.url, to_fetch=seed)


def _folder(folder: Path, formats: Formats) -> Iterator[Document | Path]:
    paths = sorted(
        path
        for path in folder.rglob("*")
        if (path.suffix.lower() in FILE_TYPES or is_saved_document(path, formats))
        and not path.is_dir()
        and not any(
            part.startswith(".") or _ASSETS.fullmatch(part)
            for part in path.relative_to(folder).parts
        )
    )
    if not paths:
        raise FocusError(f"The folder {folder} holds no .html files, and no other documents.")
    return (_html_file(path) if path.suffix.lower() in FILE_TYPES else path for path in paths)


def _html_file(path: Path) -> Document:
    try:
        return Document(str(path), html=html_to_unicode(None, path.read_bytes())[1])
    except OSError as error:
        return Document(str(path), error=f"It cannot be read: {error.strerror}.")


def _file(path: Path) -> Iterable[Document | Path]:
    if path.suffix.lower() in FILE_TYPES:
        return [_html_file(path)]
    media_type = SUFFIX_TYPES.get(path.suffix.lower())
    if media_type == PDF or (not media_type and starts_as_pdf(path)):
        return [path]
    if media_type == "text/markdown" and not lists_urls(path):
        return [path]
    return _text_file(path)


def _text_file(path: Path) -> Iterable[Document | Path]:
    try:
        content = (
            line.strip() for line in files.lines(path) if not files.is_blank_or_comment(line)
        )
        head = list(islice(content, MAX_TITLE_ROWS))
    except FocusError as error:
        return [Document(str(path), error=str(error))]
    if not head:
        is_table = path.suffix.lower() in (".jsonl", ".jl", ".csv")
        return [] if is_table else [Document(str(path), error="The file is empty.")]
    if head[0].startswith("<") and not head[0].startswith("<http"):
        return [_html_file(path)]
    if head[0] == "{" or re.match(r"\[\s*(?:[{\]]|$)", head[0]):
        return _json_file(path)
    if (table := _table(path)) is not None:
        return table
    if path.suffix.lower() in (".jsonl", ".jl") or any(line.startswith("{") for line in head):
        return _json_lines(path)
    if path.suffix.lower() == ".txt" and not lists_urls(path):
        return [path]
    return map(_to_fetch, urls_in(path))


def _json_file(path: Path) -> Iterator[Document]:
    try:
        value = json.loads("".join(files.lines(path)))
    except json.JSONDecodeError as error:
        raise FocusError(f"{path}, line {error.lineno}: it is not JSON ({error.msg}).") from None
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield _record(record, f"{path}, record {number}")


def _json_lines(path: Path) -> Iterator[Document]:
    for number, line in enumerate(files.lines(path), 1):
        if files.is_blank_or_comment(line):
            continue
        where = f"{path}, line {number}"
        try:
            yield _record(json.loads(line.strip().removesuffix(","), strict=False), where)
        except (ValueError, RecursionError) as error:
            yield Document(where, error=f"It is not JSON ({getattr(error, 'msg', 'too deep')}).")


def _table(path: Path) -> Iterator[Document] | None:
    def is_header(row: Row) -> bool:
        names = {cell.casefold() for cell in row.cells}
        # Further down in a text file, "head, body, wings" is more likely prose.
        is_prose = path.suffix == ".txt" and row.line > 1 and not {"url", "title"} & names
        return not (is_prose or is_json(row) or names.isdisjoint(_CONTENT))

    def is_json(row: Row) -> bool:
        return row.cell(0).startswith("{")

    header, rows = read_table(files.lines(path), path, is_header, is_json)
    if header is None:
        return None
    return (_row(header.cells, row.cells, f"{path}, line {row.line}") for row in rows)


def _row(names: list[str], cells: list[str], where: str) -> Document:
    if any(cells[len(names) :]):
        return Document(where, error=f"It has {len(cells)} cells under {len(names)} column names.")
    return _record(dict(zip(names, cells, strict=False)), where)


def _record(record: Any, where: str) -> Document:
    if not isinstance(record, Mapping):
        return Document(where, error="It is not a JSON object.")
    fields = {name.strip().casefold(): value for name, value in record.items()}
    texts = {}
    for name in ("url", "title", *_CONTENT):
        value = fields.get(name)
        if isinstance(value, list | dict):
            return Document(where, error=f'Its "{name}" is not text.')
        texts[name] = "" if value is None else _without_surrogates(str(value))
    url = resolve("", texts["url"]) or without_logins(texts["url"])
    if fields.keys() & {"title", *_CONTENT}:
        body = texts["body"] or texts["text"]
        return Document(where, url, texts["html"] or None, texts["title"], body)
    if resolve("", url):
        return _to_fetch(read_urls([texts["url"].replace(" ", "%20")])[0])
    return Document(where, error='It has none of "html", "body", "text" and "url".')


def _without_surrogates(text: str) -> str:
    try:
        text.encode()  # twenty times faster than a search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text
