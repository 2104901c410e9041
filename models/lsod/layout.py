"""Which lines of a page stand together."""

from collections.abc import Sequence

from models.page import Line


def parents(lines: Sequence[Line]) -> list[str]:
    """The XPath of each line's parent. For lines split by `<br>`, that is the block they share."""
    paths = [None, *(line.xpath for line in lines), None]
    return [
        line.xpath if line.xpath in (before, after) else line.xpath.rpartition("/")[0]
        for before, line, after in zip(paths, lines, paths[2:], strict=False)
    ]


def series_keys(lines: Sequence[Line]) -> list[str]:
    """Equal for siblings of one kind: a list's items, a table's rows, the lines of a paragraph."""
    paths = [None, *(line.xpath for line in lines), None]
    return [
        path if path in (before, after) else path.rpartition("[")[0]
        for before, path, after in zip(
            paths, (line.xpath for line in lines), paths[2:], strict=False
        )
    ]


def is_list(series_key: str) -> bool:
    return series_key.endswith(("/li", "/tr", "/dl", "/dd"))
