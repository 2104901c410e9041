"""Checks a user's topic, examples and counterexamples."""

from models.errors import FocusError
from models.page import Page
from models.topic.labels import key_of
from models.topic.wording import Wording

_FEW_EXAMPLES = 10
_FEW_FOR_THE_PAPER = 50
_LEAST_FOR_THE_PAPER = 2


def checked(
    examples: list[Page], counterexamples: list[Page], wording: Wording, method: str
) -> tuple[list[Page], list[Page], list[str]]:
    """Return the distinct usable pages of each class, and warnings."""
    warnings: list[str] = []
    right = _distinct(examples, "examples", warnings)
    wrong = _distinct(counterexamples, "counterexamples", warnings)
    if both := [wrong.pop(key) for key in right if key in wrong]:
        name = both[0].url or both[0].title or both[0].text[:60]
        warnings.append(
            f"{_count(len(both), 'page is', 'pages are')} among both the examples and the "
            f"counterexamples, and will count as on the topic (the first: {name})."
        )
    if method != "stack":
        warnings += _check_for_the_paper(method, min(len(right), len(wrong)))
    elif not right and wording.excluded and not wording.wanted:
        raise FocusError(
            f"Only what is not wanted is given ({', '.join(wording.excluded)}). Say what is "
            "wanted too."
        )
    elif not right and not wording.wanted:
        raise FocusError("The filter needs a topic, or an example that has text.")
    elif 0 < len(right) < _FEW_EXAMPLES:
        warnings.append(
            f"Only {_count(len(right), 'example', 'examples')}: "
            f"verdicts are more reliable from {_FEW_EXAMPLES} on."
        )
    return list(right.values()), list(wrong.values()), warnings


def _distinct(pages: list[Page], name: str, warnings: list[str]) -> dict[int, Page]:
    with_text = [page for page in pages if page.title or page.text]
    if empty := len(pages) - len(with_text):
        warnings.append(f"Left out {empty:,} of the {name} for having no text.")
    return {key_of(page): page for page in with_text}


def _check_for_the_paper(method: str, smaller_class: int) -> list[str]:
    if smaller_class < _LEAST_FOR_THE_PAPER:
        raise FocusError(
            f"The filter {method} needs at least {_LEAST_FOR_THE_PAPER} examples and "
            f"{_LEAST_FOR_THE_PAPER} counterexamples; the filter stack can do without."
        )
    if smaller_class < _FEW_FOR_THE_PAPER:
        return [
            f"Only {smaller_class} pages in the smaller class: {method} is made for hundreds, "
            "and the filter stack does better with few."
        ]
    return []


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
