"""Blanks the controls within a page's text, such as permalink marks, edit links and buttons."""

import re

from models.page.parsing.elements import HEADINGS, Booleans, Elements
from models.page.parsing.hints import is_hidden, is_spoken

_PERMALINK = re.compile(
    r"[\s¶#§🔗⚓↩↵∞\ue000-\uf8ff\ufe0e\ufe0f\u200b]*+"
    r"(?:(?:permalink|(?:permanent |direct |copy |anchor )?link (?:to|for) (?:this )?(?:head|sect))"
    r".{0,80}|section titled .*|anchor|copy link)?\s*",
    re.IGNORECASE | re.DOTALL,
)
_MAX_PIECES = 24
_MAX_BUTTON = 25


def blank_marks(elements: Elements, html: str) -> None:
    """Blank the marks. Their links are still followed."""
    attributes, lengths = elements.attributes, elements.closes - elements.opens
    is_small = (lengths > 1) & (lengths < _MAX_PIECES) & elements.is_seen & ~elements.in_code
    if "<math" in html:
        is_small &= elements.count_within(elements.has_tag("math")) == 0
    holders = elements.nearest(elements.has_tag(f"{HEADINGS} dt summary td th p"))[elements.parents]
    in_heading, in_cell = elements.has_tag(HEADINGS)[holders], elements.has_tag("td th")[holders]
    is_span = elements.codes == 0

    def small(chosen: Booleans) -> list[int]:
        indexes: list[int] = (chosen & is_small).nonzero()[0].tolist()
        return indexes

    links = [at for at in small(elements.has_tag("a")) if "#" in attributes[at].get("href", "")]
    links += [at for at in small(is_span & in_heading) if "class" in attributes[at]]
    marks = [at for at in links if _PERMALINK.fullmatch(_text(elements, at) or "-")]
    marks += [at for at in small(is_span & (in_heading | in_cell)) if is_hidden(attributes[at])]
    # In a cell, such text is often all that an icon says.
    marks += [at for at in small(is_span & ~in_cell) if is_spoken(attributes[at])]
    marks += [
        at
        for at in small(elements.has_tag("button") & (holders == 0))
        if "aria-expanded" not in attributes[at] and len(_text(elements, at)) < _MAX_BUTTON
    ]
    if "editsection" in html:
        marks += [at for at, own in enumerate(attributes) if "editsection" in own.get("class", "")]
    elements.blank(sorted(marks))


def _text(elements: Elements, index: int) -> str:
    return "".join(elements.pieces[elements.opens[index] : elements.closes[index]]).strip()
