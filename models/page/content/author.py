"""Finds who wrote a page."""

import re
from html import unescape
from typing import Any

import numpy as np

from models.page.content.byline import PLACE_FEATURES, Byline
from models.page.content.candidates import Candidates, letters
from models.page.content.headline import site_names
from models.page.parsing.characters import tidy
from models.page.parsing.layout import Layout
from models.page.parsing.metadata import Metadata
from models.page.schema import listed

_FEATURES = f"""
    {PLACE_FEATURES}
    json organization meta twitter hinted linked says_by beside first is_site one_word two_words
    many_words capitals several stated_elsewhere part_of_other has_other forum
"""
_META_NAMES = ["author", "citation_author", "dc.creator", "article:author", "parsely-author"]
_PROFILE_URL = re.compile(r"/(?:(?:authors?|users?|members?|profiles?|people|team|staff)[/.]|@)")
_BY = re.compile(
    r"(?:by(?<!\wby)(?<!(?:iewed|dited|ecked|wered|dated|ified|lated) by)"
    r"(?<!photo by)(?<!sort by)\b"
    r"|authors? ?:|^(?:von|par|por|door|autor|auteur)\b|作者|автор)[:： ]*",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(
    r" ?[|•·●/(<»]| [-–—] |,? (?:on|in|at|[Uu]pdated|[Pp]ublished|[Pp]osted|Last|Reviewed|says)\b"
    r"|(?:^|,? )(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? )?\d"
    r"|, (?![^ ,]+ [^ ,]+(?:$|,| and | & )|and )"
)
_AND = re.compile(r",? (?:and|&|und|et|y|e|en) ")
_BETWEEN_NAMES = re.compile(rf"{_AND.pattern}| ?, ")
_PLACEHOLDER = re.compile(r"(?i)admin(?:istrator)?|(?:your|author) ?name|author|unknown|null|none")
_LABEL = re.compile(r"(?:about(?: the)?|written|posted|authors?)\b:? *", re.IGNORECASE)
_MAX_LINE = 150
_MAX_NAME = 100
_MAX_LINES = 6
_LEAST_LOGIT = -0.8
_LEAST_LOGIT_IF_SIGNED = -3.0


def author_of(layout: Layout, byline: Byline) -> str | None:
    """Return the author's name, or several with commas, if the page makes it likely enough."""
    found = author_candidates(layout, byline)
    is_signed = any(map(_is_signature, found.evidence.values()))
    best = found.best(_LEAST_LOGIT_IF_SIGNED if is_signed else _LEAST_LOGIT)
    if not best or _PLACEHOLDER.fullmatch(best):
        return None
    if found.evidence[letters(best)].get("json"):
        return best
    return _with_coauthors(best, layout, byline)


def author_candidates(layout: Layout, byline: Byline) -> Candidates:
    """Return the names in the page's metadata and bylines, with the evidence for each."""
    found = Candidates("author", _FEATURES)
    _add_stated(found, layout.metadata)
    is_stated = bool(found.texts)
    _add_marked(found, layout, byline)
    _add_written(found, layout, byline)
    sites = site_names(layout) if found.texts else set()
    for key, text in found.texts.items():
        words = text.split()
        found.evidence[key].update(
            {byline.page_type: 1},
            is_site=key in sites,
            one_word=len(words) == 1,
            two_words=len(words) == 2,
            many_words=len(words) > 3,
            capitals=sum(word[0].isupper() for word in words) / len(words),
            several=", " in text or " and " in text,
            stated_elsewhere=is_stated,
            part_of_other=any(key in other and key != other for other in found.texts),
            has_other=any(other in key and key != other for other in found.texts),
        )
    return found


def _is_signature(evidence: dict[str, float]) -> bool:
    """Return whether a person's name follows "by", just beside the headline."""
    is_person = evidence["two_words"] and evidence["capitals"] == 1 and not evidence["is_site"]
    return bool(is_person and evidence.get("says_by") and evidence["near_headline"] >= 0.5)


def _with_coauthors(name: str, layout: Layout, byline: Byline) -> str:
    """Return the name with the others that its byline lists beside it, as in "By A, B and C"."""
    texts = layout.lines.texts
    short = (layout.lines.sizes < _MAX_LINE).nonzero()[0]
    for line in byline.nearest(short, 4 * _MAX_LINES):
        if name in (text := texts[line]):
            listed_names = _name_in(text[by.end() :] if (by := _BY.search(text)) else text)
            names = _BETWEEN_NAMES.split(listed_names)
            if name in names and all(map(_is_full_name, names)):
                return listed_names
    return name


def _is_full_name(text: str) -> bool:
    words = text.split()
    return 2 <= len(words) <= 4 and words[0][0].isupper() and words[-1][0].isupper()


def _add_stated(found: Candidates, metadata: Metadata) -> None:
    by_id = {str(thing.get("@id")): thing for thing in metadata.things}
    for thing in [thing for thing in metadata.things if "author" in thing][:2]:
        people = [_person(person, by_id) for person in listed(thing["author"])[:20]]
        names = [_plain(person.get("name")) for person in people]
        is_organization = any(person.get("@type") == "Organization" for person in people)
        found.add(", ".join(filter(None, names)), json=1, organization=is_organization)
    for name in _META_NAMES:
        found.add(
            ", ".join(filter(None, dict.fromkeys(map(_plain, metadata.all(name)[:20])))), meta=1
        )
    if metadata.get("twitter:label1").lower() == "written by":
        found.add(_plain(metadata.get("twitter:data1")), twitter=1)


def _add_marked(found: Candidates, layout: Layout, byline: Byline) -> None:
    """Add the texts of links to profiles, and of the innermost elements named for an author."""
    elements, lines, anchors = layout.elements, layout.lines, layout.anchors
    sizes = lines.stops - lines.starts
    fits = (sizes > 1) & (sizes < _MAX_NAME)
    is_hinted = layout.hinted("author") & fits
    is_hinted &= elements.count_within(is_hinted) == 0
    is_linked = np.zeros_like(is_hinted)
    is_forum = byline.page_type == "forum"
    is_linked[anchors.indexes] = [
        bool(_PROFILE_URL.search(url)) or "viewprofile" in url or (is_forum and "/u/" in url)
        for url in anchors.urls
    ]
    marked = (is_hinted | (is_linked & fits)).nonzero()[0]
    marked = marked[lines.sizes[lines.firsts[marked]] < 2 * _MAX_LINE]
    for number, line in enumerate(dict.fromkeys(byline.nearest(lines.firsts[marked], _MAX_LINES))):
        for index in marked[lines.firsts[marked] == line][:3].tolist():
            text = tidy(elements.start_of(index))
            name = _name_in(text[by.end() :] if (by := _BY.search(text)) else text)
            place = byline.place_of(line)
            found.add(
                name, hinted=is_hinted[index], linked=is_linked[index], first=number == 0, **place
            )


def _add_written(found: Candidates, layout: Layout, byline: Byline) -> None:
    """Add what follows "by" near the headline, and the names that stand alone there."""
    texts = layout.lines.texts
    short = (layout.lines.sizes < _MAX_LINE).nonzero()[0]
    for number, line in enumerate(byline.nearest(short, 4 * _MAX_LINES)):
        if line == byline.headline:
            continue
        if by := _BY.search(texts[line]):
            rest = texts[line][by.end() :] or "".join(texts[line + 1 : line + 2])
            found.add(_name_in(rest), says_by=1, **byline.place_of(line))
        elif number <= _MAX_LINES and byline.page_type in ("article", "forum"):
            name = _name_in(texts[line])
            if name.istitle() and 1 <= name.count(" ") <= 2:
                found.add(name, beside=1, **byline.place_of(line))


def _person(stated: object, by_id: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if not isinstance(stated, dict):
        return {"name": stated}
    return stated if "name" in stated or "@id" not in stated else by_id.get(str(stated["@id"]), {})


def _plain(name: object) -> str:
    if not isinstance(name, str) or "//" in name or len(name) > 2 * _MAX_NAME:
        return ""
    return tidy(unescape(name)).removeprefix("By ").removeprefix("by ")


def _name_in(text: str) -> str:
    """Return the name at the start of a text, without the date or the job title after it."""
    text = text[label.end() :] if (label := _LABEL.match(text)) else text
    name = _AFTER_NAME.split(text[:_MAX_LINE], 1)[0].strip(" ,.:@—-")
    return name if len(name) < _MAX_NAME and not name[:1].isdigit() else ""
