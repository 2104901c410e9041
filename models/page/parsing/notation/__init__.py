"""Rewrites a page's text where the bare characters would not say what a browser shows.

Without their markup, 10<sup>5</sup> is 105, a struck word is asserted, and code has line numbers.
This runs before the text is cut into lines, so `text` and Markdown get the same words.
"""

from models.page.parsing.elements import Elements
from models.page.parsing.notation.code import clean_code
from models.page.parsing.notation.formulas import write_formulas
from models.page.parsing.notation.inline import (
    label_images,
    mark_struck,
    write_marks,
    write_scripts,
)
from models.page.parsing.notation.marks import blank_marks


def rewrite(elements: Elements) -> dict[int, str]:
    """Rewrite the elements' text. Return those that now stand as a "math", "del" or "img"."""
    clean_code(elements)
    blank_marks(elements)
    formulas = write_formulas(elements)
    write_scripts(elements)
    write_marks(elements)
    return {
        **dict.fromkeys(label_images(elements), "img"),
        **dict.fromkeys(formulas, "math"),
        **dict.fromkeys(mark_struck(elements), "del"),
    }
