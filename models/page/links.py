"""Builds a page's links from its anchors."""

from models.page.lines import Lines, tidy
from models.page.page import Line, Link, PageError
from models.page.urls import resolve
from models.page.walk import LISTS, Anchor, Block, Notes

MAX_LINKS = 50_000
_CONTEXT = 80
_PATH_BLOCKS = 5
_NO_LINE = Line("")

Mention = tuple[str, str, int, Anchor]
"""An anchor's URL, its text, and its line: its own or else the next, which may not exist."""


def mentions_in(notes: Notes, cut: Lines, base: str) -> list[Mention]:
    """Return the anchors that lead to an HTTP URL."""
    urls: dict[str, str | None] = {}
    mentions: list[Mention] = []
    for anchor in notes.anchors:
        if anchor.href not in urls:
            urls[anchor.href] = resolve(base, anchor.href)
        if url := urls[anchor.href]:
            if len(mentions) == MAX_LINKS:
                raise PageError("links", f"The page has over {MAX_LINKS:,} links.")
            mentions.append((url, tidy(notes.text_of(anchor)), cut.before[anchor.stretch], anchor))
    return mentions


def distinct_links(
    mentions: list[Mention], notes: Notes, cut: Lines, lines: tuple[Line, ...], own_url: str
) -> tuple[Link, ...]:
    """Return one link for each URL: the anchor that says most about it."""
    best: dict[str, tuple[tuple[bool, bool, bool], str, Line, Anchor]] = {}
    for url, text, number, anchor in mentions:
        line = lines[number] if number < len(lines) else _NO_LINE
        rel = anchor.attributes.get("rel")
        is_followed = not rel or "nofollow" not in rel.lower()
        merit = is_followed, bool(text), line is not _NO_LINE and not line.boilerplate
        if url not in best or merit > best[url][0]:
            best[url] = merit, text, line, anchor
    best.pop(own_url, None)
    places = _Places()
    return tuple(
        Link(
            url,
            (text or _label(anchor))[: 2 * _CONTEXT],
            _around(text, line.text),
            cut.heading_above(anchor.stretch),
            *places.of(notes.owners[anchor.stretch]),
            line.boilerplate,
            not is_followed,
        )
        for url, ((is_followed, _, _), text, line, anchor) in best.items()
    )


class _Places:
    """Describes where links are. Links share outer blocks, so each is described once."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[tuple[str, ...], str]] = {0: ((), "")}

    def of(self, block: Block) -> tuple[str, str]:
        """Return `Link.path` and `Link.block` for a link in this block."""
        unknown, outer = [], block
        while outer[4] not in self._known:
            unknown.append(outer)
            outer = outer[0] or outer
        steps, list_xpath = self._known[outer[4]]
        for _, tag, attributes, xpath, start in reversed(unknown):
            first = attributes and attributes.get("class", "").strip().partition(" ")[0][:40]
            steps = (*steps[1 - _PATH_BLOCKS :], f"{tag}.{first}" if first else tag)
            list_xpath = xpath if tag in LISTS else list_xpath
            self._known[start] = steps, list_xpath
        return " ".join(steps), list_xpath or block[3]


def _label(anchor: Anchor) -> str:
    get = anchor.attributes.get
    return tidy(get("title") or get("alt") or anchor.image_label)


def _around(anchor: str, line: str) -> str:
    if len(anchor) == len(line):
        return ""
    start = max(line.find(anchor, 0, 100_000), 0)
    stop = start + len(anchor)
    return f"{line[max(start - _CONTEXT, 0) : start]} {line[stop : stop + _CONTEXT]}".strip()
