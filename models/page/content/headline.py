"""Finds a page's own title, without the name of its site."""

import re
from html import unescape

from models.page.content.candidates import Candidates, letters
from models.page.parsing.characters import tidy
from models.page.parsing.elements import Booleans
from models.page.parsing.layout import Layout
from models.page.schema import strings, types_of
from models.page.urls import host_of

_FEATURES = """
    h1 first_h1 main_h1 heading json title open_graph whole first last but_last but_first longest
    is_site has_site has_bar has_dash length in_title has_h1 h1_in_title article other
"""
_SEPARATOR = re.compile(r" (?:[-–—·•»«~/]|::|>+) | ?[|｜] ?")
_HOME = re.compile(r"https?://[^/]+/(?:blog/?|[a-z]{2}/)?(?:index\.\w+)?")
_MAX_LENGTH = 300


def headline_candidates(layout: Layout, is_main: list[bool], page_type: str) -> Candidates:
    """Return the page's headings and the parts of its titles, with the evidence for each."""
    metadata, lines = layout.metadata, layout.lines
    found = Candidates("headline", _FEATURES)
    names = site_names(layout)
    h1_lines = lines.firsts[layout.headlines[:4]].tolist()
    for number, (index, line) in enumerate(zip(layout.headlines, h1_lines, strict=False)):
        is_closed = lines.lasts[index] <= line + 3
        text = " ".join(lines.texts[line : lines.lasts[index] if is_closed else line + 1])
        found.add(_clean(text), h1=1, first_h1=number == 0, main_h1=is_main[line])
    title = letters(metadata.title)
    h1_keys = found.texts.keys() - names
    page = {"has_h1": bool(h1_keys), "h1_in_title": any(key in title for key in h1_keys)}
    if not page["h1_in_title"]:
        for line in lines.firsts[layout.elements.has_tag("h2 h3")][:8].tolist():
            if line < len(lines.texts) and letters(lines.texts[line]) in title:
                found.add(_clean(lines.texts[line]), heading=1)
    for thing in metadata.things[:20]:
        for text in strings(thing.get("headline")):
            found.add(_clean(unescape(text)), json=1)
    site, colon, rest = metadata.title.partition(": ")
    _add_parts(found, _clean(rest if colon and letters(site) in names else metadata.title), "title")
    _add_parts(found, _clean(unescape(metadata.get("og:title"))), "open_graph")
    is_home = metadata.url.count("/") <= 3 and metadata.url.endswith("/")
    if not is_home:  # only a home page is named for its site
        named = [key for key, text in found.texts.items() if _names_site(key, text, names)]
        for key in named if len(named) < len(found.texts) else ():
            del found.texts[key], found.evidence[key]
    for key, text in found.texts.items():
        found.evidence[key].update(
            page,
            is_site=key in names,
            has_site=any(key.endswith(name) or key.startswith(name) for name in names),
            has_bar="|" in text,
            has_dash=bool(_SEPARATOR.search(text)),
            length=min(len(key), 60) / 30,
            in_title=key in title,
            article=page_type in ("article", "forum"),
            other=page_type == "other",
        )
    return found


def with_headline(layout: Layout, is_main: Booleans, headline: str | None) -> Booleans:
    """Return the main text with the heading that is its headline, and without the site's name."""
    lines, key = layout.lines, letters(headline or "")
    is_title = layout.elements.has_tag("h1 h2 h3") | layout.hinted("title")
    titles = dict.fromkeys(lines.firsts[is_title & (lines.lasts - lines.firsts == 1)][:30].tolist())
    own = [line for line in titles if letters(lines.texts[line][:_MAX_LENGTH]) == key]
    if not own:
        return is_main
    is_main = is_main.copy()
    if others := [line for line in lines.firsts[layout.headlines[:3]].tolist() if line not in own]:
        names = site_names(layout)
        is_main[[line for line in others if letters(lines.texts[line]) in names]] = False
    if not is_main[own].any():
        start = (is_main & (lines.sizes > 2 * len(key))).argmax()
        is_main[max((line for line in own if line <= start), default=own[0])] = True
    return is_main


def site_names(layout: Layout) -> set[str]:
    """Return the `letters` of the names by which the page's site may go."""
    metadata = layout.metadata
    labels = host_of(metadata.url).removeprefix("www.").split(".") if metadata.url else []
    names = [metadata.get("og:site_name"), "".join(labels), "".join(labels[:-1]), *labels[-2:-1]]
    names += [str(thing.get("name")) for thing in metadata.things if "WebSite" in types_of(thing)]
    # A heading that links to the home page is the site's logo.
    elements, anchors = layout.elements, layout.anchors
    in_heading = elements.within(elements.has_tag("h1 h2") | layout.hinted("logo"))
    is_title = in_heading | (elements.count_within(elements.has_tag("h1")) > 0)
    for number in is_title[anchors.indexes].nonzero()[0][:4].tolist():
        if _HOME.fullmatch(anchors.urls[number]) and anchors.urls[number] != metadata.url:
            names.append(anchors.texts[number])
    return {name for name in map(letters, names) if len(name) > 2}


def _names_site(key: str, text: str, names: set[str]) -> bool:
    """Return whether a title is the site's name, or has it as its first or last part."""
    parts = _SEPARATOR.split(text) if any(name in key for name in names) else []
    return key in names or any(letters(part) in names for part in parts[:1] + parts[-1:])


def _add_parts(found: Candidates, title: str, source: str) -> None:
    found.add(title, whole=1, **{source: 1})
    if cuts := list(_SEPARATOR.finditer(title)):
        parts = {
            "first": title[: cuts[0].start()],
            "but_last": title[: cuts[-1].start()],
            "but_first": title[cuts[0].end() :],
            "last": title[cuts[-1].end() :],
            "longest": max(_SEPARATOR.split(title), key=len),
        }
        for place, part in parts.items():
            found.add(part, **{source: 1, place: 1})


def _clean(text: str) -> str:
    return tidy(text[:_MAX_LENGTH]).removesuffix(" #").rstrip("¶ ")
