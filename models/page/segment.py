"""Turns HTML into a `Page` in one parse."""

from functools import partial

from models.page import boilerplate
from models.page.lines import Lines, tidy
from models.page.links import Mention, distinct_links, mentions_in
from models.page.metadata import Metadata
from models.page.page import Line, Page, PageError
from models.page.walk import walk

MAX_TAGS = 1_000_000
_as_line = partial(tuple.__new__, Line)  # `Line(...)` would run Python code for each


def segment(html: str, url: str = "") -> Page:
    """Split HTML into lines and links, and mark the boilerplate.

    Args:
        html: The decoded markup. It need not be well formed.
        url: The page's URL. Without it, relative links are dropped.

    Returns:
        The page, with what it states about itself.

    Raises:
        PageError: If the page has too many tags or links, or is nested too deep.
    """
    if len(html) > MAX_TAGS and html.count("<") > MAX_TAGS:
        raise PageError("tags", f"The page has over {MAX_TAGS:,} tags.")
    metadata = Metadata(url)
    notes = walk(html, metadata)
    cut = Lines(notes)
    mentions = mentions_in(notes, cut, metadata.base)
    lines = _marked(cut, mentions)
    links = distinct_links(mentions, notes, cut, lines, url)
    title = metadata.title or next((lines[index].text for index in cut.headlines), "")
    nearly_empty = len(links) < 3 and sum(len(line.text) for line in lines[:50]) < 100
    return Page(
        url=url,
        title=tidy(title),
        lines=lines,
        links=links,
        declared_language=metadata.language,
        published=metadata.published,
        structured=tuple(metadata.structured),
        canonical=metadata.canonical,
        robots=tuple(metadata.robots),
        needs_javascript=metadata.has_scripts and nearly_empty,
        refresh=metadata.refresh,
    )


def _marked(cut: Lines, mentions: list[Mention]) -> tuple[Line, ...]:
    prose = list(map(len, cut.texts))
    urls: dict[int, list[str]] = {}
    for url, text, line, _ in mentions:
        if line < len(prose):
            prose[line] = max(prose[line] - len(text), 0)
            urls.setdefault(line, []).append(url)
    links: list[tuple[str, ...]] = [()] * len(prose)
    for line, on_line in urls.items():
        links[line] = tuple(on_line)
    marks = boilerplate.mark(prose, cut.headlines, cut.regions)
    return tuple(map(_as_line, zip(cut.texts, cut.xpaths, marks, links, strict=True)))
