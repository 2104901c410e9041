"""Which lines of a page stand together."""

from collections.abc import Sequence

from models.page import Line


def parents(lines: Sequence[Line]) -> list[str]:
    """Return the XPath of each line's parent."""
    return _cut_paths(lines, "/")


def series_keys(lines: Sequence[Line]) -> list[str]:
    """Return keys that are equal for siblings of one tag, such as a list's items."""
    return _cut_paths(lines, "[")


def is_list(series_key: str) -> bool:
    return series_key.endswith(("/li", "/tr", "/dl", "/dd"))


def _cut_paths(lines: Sequence[Line], last: str) -> list[str]:
    """Shorten each line's XPath. Lines split by `<br>` keep the whole path of their block."""
    paths = [line.xpath for line in lines]
    return [
        path if path in (before, after) else path.rpartition(last)[0]
        for before, path, after in zip([None, *paths], paths, [*paths[1:], None], strict=False)
    ]
