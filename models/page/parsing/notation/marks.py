"""Blanks the controls within a page's text, such as permalink marks, edit links and buttons."""

import re

from models.page.parsing.characters import tidy
from models.page.parsing.elements import BREAK, HEADINGS, Booleans, Elements
from models.page.parsing.hints import SPOKEN, is_hidden

_PERMALINK = re.compile(
    r"[\s¶#⌗§🔗⚓↩↵∞\ue000-\uf8ff\ufe0e\ufe0f\u200b]*+"
    r"(?:(?:permalink|(?:permanent |direct |copy |anchor )?link (?:to|for) (?:this )?(?:head|sect)"
    r"|direct link to)"
    r".{0,80}|section titled .*|anchor|copy link)?\s*",
    re.IGNORECASE | re.DOTALL,
)
_CONTROL = re.compile(r"\[?(?:edit(?: source)?|(?:perma)?link)\]?|[✎✏]", re.IGNORECASE)
_EDIT_LINK = re.compile("editsection")
_MAX_PIECES = 24
_MAX_BUTTON = 25


def blank_marks(elements: Elements) -> None:
    """Blank the marks. Their links are still followed."""
    attributes, lengths = elements.attributes, elements.closes - elements.opens
    is_small = (lengths > 1) & (lengths < _MAX_PIECES) & elements.is_seen & ~elements.in_code
    if "math" in elements.distinct_tags:
        is_small &= elements.count_within(elements.has_tag("math")) == 0
    in_heading = elements.within(elements.has_tag(HEADINGS))
    in_cell = elements.within(elements.has_tag("td th"))
    is_span = elements.codes == 0

    def small(chosen: Booleans) -> list[int]:
        indexes: list[int] = (chosen & is_small).nonzero()[0].tolist()
        return indexes

    links = [at for at in small(elements.has_tag("a")) if "#" in attributes[at].get("href", "")]
    links += small(is_span & in_heading & (elements.class_numbers > 0))
    marks = [at for at in links if _PERMALINK.fullmatch(_text(elements, at) or "-")]
    marks += [at for at in small(elements.has_tag("a") & in_heading) if _is_control(elements, at)]
    marks += [at for at in small(is_span & (in_heading | in_cell)) if is_hidden(attributes[at])]
    # In a cell, such text is often all that an icon says.
    marks += small(is_span & ~in_cell & elements.has_class(SPOKEN))
    if "button" in elements.distinct_tags:
        in_text = in_heading | in_cell | elements.within(elements.has_tag("dt summary p"))
        marks += [
            at
            for at in small(elements.has_tag("button") & ~in_text)
            if "aria-expanded" not in attributes[at] and len(_text(elements, at)) < _MAX_BUTTON
        ]
    marks += elements.has_class(_EDIT_LINK).nonzero()[0].tolist()
    elements.blank(sorted(marks))


def _text(elements: Elements, index: int) -> str:
    return "".join(elements.pieces[elements.opens[index] : elements.closes[index]]).strip()


def _is_control(elements: Elements, link: int) -> bool:
    """Return whether a link after a heading's words only offers to edit it or to link to it."""
    if not _CONTROL.fullmatch(_text(elements, link)):
        return False
    href, first = elements.attributes[link].get("href", ""), elements.opens[link]
    before = "".join(elements.pieces[max(first - 4, 0) : first]).rpartition(BREAK)[2]
    return bool(tidy(before)) and (href.startswith("#") or "edit" in href)
