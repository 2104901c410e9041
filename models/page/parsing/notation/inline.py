"""Spells out superscripts, subscripts, struck text, and the marks and icons that say something."""

import re
from itertools import groupby

from models.page.parsing.characters import tidy
from models.page.parsing.elements import BREAK, TAGS, Elements

_SCRIPTS = {
    "sup": ("^", str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")),
    "sub": ("_", str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")),
}
_NUMBER = re.compile(r"[0-9+−–-]+")
_ONE_TERM = re.compile(r"[−-]?\w+(?:\.\d+)?")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|[eè]re|[eè]me|de|ste|[oaºª]", re.IGNORECASE)
_NO_EXPONENT = re.compile(r"\W*|\[.*|TM|SM|\(R\)|(?:\S+ ){4}.*")
_EMOJI = re.compile("[\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]{1,8}")
_MAX_SCRIPT = 30
_MAX_LABEL = 300
_LABELS = ("alt", "aria-label", "title")


def write_scripts(elements: Elements) -> None:
    """Write 10⁵, H₂O, 2^n and x_i. A superscript that is a link is a footnote's mark: [1]."""
    pieces = elements.pieces
    for at in elements.find("sup sub")[::-1]:  # inner ones first
        first, close = int(elements.opens[at]), int(elements.closes[at])
        if close - first > _MAX_SCRIPT:
            continue
        raw = "".join(pieces[first:close])
        if len(raw) > 10 * _MAX_SCRIPT or BREAK in raw:
            continue
        text, (sign, digits) = tidy(raw), _SCRIPTS[TAGS[elements.codes[at]]]
        before = "".join(pieces[max(first - 3, 0) : first])[-1:]
        after = "".join(pieces[close : close + 3])[:1]
        if text.isalnum() and _is_link(elements, at):
            _wrap(pieces, first, close, "[", "]")
        elif _NUMBER.fullmatch(text):
            pieces[first:close] = [piece.translate(digits) for piece in pieces[first:close]]
        elif _needs_sign(text, sign, before):
            is_plain = _ONE_TERM.fullmatch(text) and not after.isalnum()
            is_plain = is_plain or (text[0] == "(" and text[-1] == ")")
            _wrap(pieces, first, close, *((sign, "") if is_plain else (f"{sign}(", ")")))


def write_marks(elements: Elements) -> None:
    """Write what a browser draws: a quotation's marks, a reading's brackets, and a fixed tick."""
    pieces = elements.pieces
    for at in elements.find("q rt input"):
        tag, own = elements.tags[at], elements.attributes[at]
        first, close = elements.opens[at], elements.closes[at]
        if tag == "input":
            if own.get("type") == "checkbox" and "disabled" in own:
                pieces[first] = "☑ " if "checked" in own else "☐ "
        elif close > first + 1 and elements.tags[at - 1] != "rp":
            pieces[first], pieces[close] = "“”" if tag == "q" else "()"


def mark_struck(elements: Elements) -> list[int]:
    """Put ~~ around each line of struck text, and return the elements that hold it."""
    pieces = elements.pieces
    struck = [at for at in elements.outermost("del s strike") if not elements.in_code[at]]
    for at in struck:
        inside = range(elements.opens[at], elements.closes[at])
        for is_break, run in groupby(inside, lambda place: BREAK in pieces[place]):
            if not is_break and (filled := [place for place in run if tidy(pieces[place])]):
                _wrap(pieces, filled[0], filled[-1] + 1, "~~", "~~")
    return struck


def label_images(elements: Elements) -> list[int]:
    """Write the text of each emoji, and of each icon that is all of a table cell.

    Return the images among those icons.
    """
    pieces, images = elements.pieces, list[int]()
    for at in elements.find("img"):
        text = elements.attributes[at].get("alt", "")
        if _EMOJI.fullmatch(text) and not elements.is_blank[at]:
            elements.blank([at])
            pieces[elements.opens[at]] = text
    if not (tables := _cell_labels(elements)):
        return images
    row_counts = elements.count_within(elements.has_tag("tr"))[list(tables)]
    for labels, rows in zip(tables.values(), row_counts, strict=True):
        if len(set(labels.values())) == 1 and rows > 2 and len(labels) in (rows - 1, rows):
            continue  # one icon in every row says nothing
        for at, label in labels.items():
            pieces[elements.opens[at]] += label
            images += [at] * (elements.tags[at] == "img")
    return images


def _cell_labels(elements: Elements) -> dict[int, dict[int, str]]:
    """Return for each table the labels of the icons that are all of a cell. A link is no icon."""
    cells = elements.has_tag("td th").nonzero()[0]
    counts = elements.ends[cells] - cells - 1
    icons = {}
    for cell in cells[(counts > 0) & (counts < 9)].tolist():
        if tidy("".join(elements.pieces[elements.opens[cell] : elements.closes[cell]])):
            continue
        inside = range(elements.ends[cell] - 1, cell, -1)
        for at in () if "a" in elements.tags[cell : inside.start + 1] else inside:
            label = next(filter(None, map(elements.attributes[at].get, _LABELS)), "")
            if elements.tags[at] == "svg" and elements.tags[at + 1 : at + 2] == ["title"]:
                label = label or elements.start_of(at + 1)
            if (label := tidy(label[:_MAX_LABEL])) and elements.is_seen[at]:
                icons[at] = label
                break
    found: dict[int, dict[int, str]] = {}
    if icons:
        tables = elements.nearest(elements.has_tag("table"))
        for at, label in icons.items():
            found.setdefault(tables[at], {})[at] = label
    return found


def _is_link(elements: Elements, index: int) -> bool:
    parent = elements.parents[index]
    if elements.tags[parent] == "a":
        return bool(elements.opens[parent] == elements.opens[index] - 1)
    return "a" in elements.tags[index : elements.ends[index]]


def _needs_sign(text: str, sign: str, before: str) -> bool:
    """Return whether raised or lowered text is an exponent or an index, and no mere small print."""
    if len(text) > _MAX_SCRIPT or _NO_EXPONENT.fullmatch(text) or not tidy(before):
        return False
    return not (sign == "^" and before.isdigit() and _ORDINAL.fullmatch(text))


def _wrap(pieces: list[str], first: int, stop: int, opening: str, closing: str) -> None:
    """Put marks around the text of some pieces, within any spaces at its ends."""
    start = pieces[first]
    pieces[first] = start[: len(start) - len(start.lstrip())] + opening + start.lstrip()
    end = pieces[stop - 1]
    pieces[stop - 1] = end.rstrip() + closing + end[len(end.rstrip()) :]
