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
