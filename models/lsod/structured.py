"""Finds the lines of an object that a page's structured data lists, such as ingredients."""

from collections.abc import Iterable, Iterator
from typing import Any

from models.lsod.examples import letters
from models.page import Page

_LEAST_MATCHES = 2


def repeated_lines(page: Page, detected: Iterable[str], share: float = 0.5) -> list[str]:
    """Return the page's lines that are in a stated list of which `share` was detected."""
    lists = [entries for entries in _lists(page.structured) if len(entries) >= _LEAST_MATCHES]
    if not lists:
        return []
    visible = {letters(line.text): line.text for line in page.lines}
    known = set(map(letters, detected))
    repeated = []
    for entries in lists:
        keys = [key for key in dict.fromkeys(map(letters, entries)) if key and key in visible]
        if sum(key in known for key in keys) >= max(_LEAST_MATCHES, share * len(keys)):
            repeated += [visible[key] for key in keys]
    return repeated


def _lists(values: Iterable[Any]) -> Iterator[list[str]]:
    """Yield the texts of every list, at any depth."""
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
            yield [text for entry in value if (text := _text(entry))]


def _text(entry: Any) -> str:
    if isinstance(entry, dict):  # such as schema.org's PropertyValue
        parts = (entry.get(name) for name in ("name", "value", "unitText"))
        return " ".join(str(part) for part in parts if isinstance(part, str | int | float))
    return entry if isinstance(entry, str) else ""
