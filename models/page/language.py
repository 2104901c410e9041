"""The language that a page is written in."""

from models.page.page import Page

_SAMPLE = 200
_ENOUGH_BYTES = 40


def language_of(page: Page) -> str | None:
    """An ISO 639-1 code. A page with too little text is taken at its word."""
    import py3langid

    text = page.text
    sample = f"{text[:_SAMPLE]} {text[len(text) // 2 :][:_SAMPLE]}"
    if len(text[:_SAMPLE].encode(errors="replace")) < _ENOUGH_BYTES:
        return page.declared_language
    code = str(py3langid.classify(sample)[0])
    return code if len(code) == 2 else page.declared_language
