"""Pages as a folder of Markdown files with YAML front matter."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crawler.output.export.tables import Row
from crawler.output.files import write_file
from models.errors import FocusError
from models.page import Page
from models.page.markdown import markdown_of as page_markdown

_NOT_IN_FRONT_MATTER = ("text", "markdown", "structured", "votes", "objects")
_NAME_LENGTH = 80
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")  # JSON leaves these bare


def write_folder(rows: Iterable[Row], folder: Path, withdrawn: Iterable[str] = ()) -> int:
    """Write a file for each page, and return their number. Delete those of `withdrawn` URLs.

    Unchanged files are not touched.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FocusError(f"The folder {folder} cannot be made: {error.strerror}.") from error
    names = set()
    for row in rows:
        path = folder / file_name(row["url"])
        content = f"{_front_matter(row)}\n{markdown_of(row).rstrip()}\n".encode(errors="replace")
        if not path.is_file() or path.read_bytes() != content:
            with write_file(path) as file:
                file.write(content)
        names.add(path.name)
    for name in set(map(file_name, withdrawn)) - names:
        (folder / name).unlink(missing_ok=True)
    return len(names)


def page_id(url: str) -> str:
    """Return a name for a URL that is the same in every job."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:20]


def file_name(url: str) -> str:
    """Return a name that any file system accepts, and that no other URL has."""
    words = re.findall("[a-z0-9]+", unquote(url.partition("://")[2]).lower())
    return f"{'-'.join(words)[:_NAME_LENGTH].rstrip('-') or 'page'}-{page_id(url)}.md"


def markdown_of(item: Row) -> str:
    """Return an item's Markdown. For one that has none, that is its text with markup escaped."""
    return item.get("markdown") or page_markdown(Page.from_text(item.get("text") or "")) or ""


def _front_matter(item: Row) -> str:
    fields = {name: value for name, value in item.items() if name not in _NOT_IN_FRONT_MATTER}
    if item.get("objects"):
        fields["objects"] = [line["text"] for line in item["objects"]]
    lines = [
        f"{name if name.isidentifier() else _as_yaml(name)}: {_as_yaml(value)}\n"
        for name, value in fields.items()
    ]
    return f"---\n{''.join(lines)}---\n"


def _as_yaml(value: Any) -> str:
    """Return a value as JSON on one line, which YAML reads as the same value."""
    if isinstance(value, float):
        return f"{value:.6f}"  # YAML 1.1 would take 1e-05 for a string
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
