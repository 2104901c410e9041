"""Which lines of a page stand together."""

from collections.abc import Sequence

from models.page import Line


def parents(lines: Sequence[Line]) -> list[str]:
    """The XPath of each line's parent."""
    return _cut_paths(lines, "/")


def series_keys(lines: Sequence[Line]) -> list[str]:
    """Equal for siblings of one tag: a list's items, a table's rows, the lines of a paragraph."""
    return _cut_paths(lines, "[")


def is_list(series_key: str) -> bool:
    return series_key.endswith(("/li", "/tr", "/dl", "/dd"))


def _cut_paths(lines: Sequence[Line], last: str) -> list[str]:
    """Lines split by `<br>` are children of the block that they share, so its path stays whole."""
    paths = [line.xpath for line in lines]
    return [
        path if path in (before, after) else path.rpartition(last)[0]
        for before, path, after in zip([None, *paths], paths, [*paths[1:], None], strict=False)
    ]
