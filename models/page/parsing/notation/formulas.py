"""Writes each formula once, as TeX between dollar signs.

Pages often hold a formula two or three times: as MathML, as TeX, and drawn in spans or an image.
"""

import re

from models.page.parsing.characters import tidy
from models.page.parsing.elements import BREAK, Elements

_DRAWING = re.compile(r"katex-html|mwe-math-fallback|MathJax|MJX|mjx-")
_MAY_BE_FORMULA = re.compile(r"math|latex|equation|ql-img-")
_FORMULA_IMAGE = re.compile(r"(?<!\S)(?:math|latex|equation|ql-img-\S+)(?!\S)")
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$")
_STYLED = re.compile(r"\{\\(?:display|text)style (.*)\}")
_LAYOUTS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mover": "{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & ", "mfenced": ", "}
_MAX_DEPTH = 40
_MAX_PIECES = 20


def write_formulas(elements: Elements) -> list[int]:
    """Put each formula's TeX in place of its markup, and return the elements that hold one."""
    formulas = {at: _tex_of(elements, at) for at in elements.outermost("math")}
    for at in elements.find("script"):
        if elements.attributes[at].get("type", "").startswith("math/tex"):
            formulas[at] = elements.text_of(at)
    if formulas:
        _blank_drawings(elements, formulas)
    for at in elements.has_class(_MAY_BE_FORMULA).nonzero()[0].tolist():
        formulas |= _named_formula(elements, at)
    written = []
    for at, source in sorted(formulas.items()):
        if (tex := _bare(source)) and not elements.is_blank[at]:
            elements.blank([at])
            elements.pieces[elements.opens[at]] += f"${tex}$"
            written.append(at)
    return written


def _named_formula(elements: Elements, index: int) -> dict[int, str]:
    """Return the formula of an element that is named for one: an image's text, or bare TeX."""
    first, close = elements.opens[index], elements.closes[index]
    if close - first > _MAX_PIECES or not elements.is_seen[index]:
        return {}
    raw = "".join(elements.pieces[first + 1 : close])
    if BREAK not in raw and _DELIMITED.fullmatch(text := tidy(raw)):
        return {index: text}
    if not _FORMULA_IMAGE.search(elements.attributes[index]["class"]):
        return {}
    inside = range(index, elements.ends[index])
    return {
        at: elements.attributes[at].get("alt", "") for at in inside if elements.tags[at] == "img"
    }


def _blank_drawings(elements: Elements, formulas: dict[int, str]) -> None:
    """Blank the other forms of each formula, which stand beside it or beside its wrapper."""
    parents, drawings = elements.parents, []
    holders = {int(holder) for at in formulas for holder in (parents[at], parents[parents[at]])}
    for holder in holders:
        for child in elements.children(holder):
            names = f"{elements.tags[child]} {elements.attributes[child].get('class', '')}"
            if _DRAWING.search(names):
                drawings.append(child)
    # MathJax 2 keeps the TeX in a script, and MathML within its drawing.
    has_script = any(elements.tags[at] == "script" for at in formulas)
    has_source = elements.count_within(elements.has_tag("script" if has_script else "math")) > 0
    elements.blank(sorted(at for at in drawings if not has_source[at]))


def _tex_of(elements: Elements, math: int) -> str:
    for at in range(math, elements.ends[math]):
        if "tex" in elements.attributes[at].get("encoding", "").lower().replace("text/", ""):
            return elements.text_of(at)
    return elements.attributes[math].get("alttext") or _from_mathml(elements, math, _MAX_DEPTH)


def _from_mathml(elements: Elements, index: int, room: int) -> str:
    tag, children = elements.tags[index], elements.children(index)
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    if not children or not room:
        return tidy(elements.text_of(index))
    parts = [_from_mathml(elements, child, room - 1) for child in children]
    if tag == "mfrac" and len(parts) == 2:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    if _LAYOUTS.get(tag, "").count("{}") == len(parts):
        return _LAYOUTS[tag].format(*(p if len(p) == 1 else f"{{{p}}}" for p in parts))
    joined = _SEPARATORS.get(tag, "").join(parts)
    if tag == "mtable":
        return rf"\begin{{matrix}} {joined} \end{{matrix}}"
    return {"msqrt": rf"\sqrt{{{joined}}}", "mfenced": f"({joined})"}.get(tag, joined)


def _bare(source: str) -> str:
    """Return TeX without the delimiters and the style that a page wraps it in."""
    tex = tidy(source)
    for wrapper in (_DELIMITED, _STYLED):
        if wrapped := wrapper.fullmatch(tex):
            tex = wrapped[wrapped.lastindex or 0].strip()
    return tex
