from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.support.pages import text
from models.page import PageError
from models.page.pdf import pdf_to_html
from models.page.segment import segment_document
from tests.support.pdfs import BROKEN, ENCRYPTED, SCANNED, pdf, printed


def read(data, max_pages=10):
    return segment_document(
        pdf_to_html(data, max_pages), "http://a.test/d/a.pdf", "application/pdf"
    )


def test_printed_lines_become_paragraphs_without_running_footers():
    paragraphs = [text("birds", number) for number in range(6)]
    pages = [
        printed(first, 700) + printed(second, 500) + printed(f"Page {number} of 3", 40)
        for number, (first, second) in enumerate(zip(paragraphs[:3], paragraphs[3:], strict=True))
    ]
    page = read(pdf(printed("Marsh birds", 750, 20) + pages[0], *pages[1:]))
    assert page.title == "Marsh birds"
    assert page.text.split("\n") == ["Marsh birds", *(paragraphs[n] for n in (0, 3, 1, 4, 2, 5))]


def test_short_lines_and_list_items_stay_apart():
    lines = ["2 cups flour", "1 egg", "• a pinch of salt"]
    page = read(pdf("".join(printed(line, 700 - 12 * n) for n, line in enumerate(lines))))
    assert page.text == "2 cups flour\n1 egg\na pinch of salt"


def test_clickable_and_written_links_are_found():
    content = printed("Owls") + printed("See http://b.test/terns for <b>more</b>.", 600)
    page = read(pdf(content, links={"../owls": "70 695 110 712", "javascript:go": "0 0 9 9"}))
    assert [link[:2] for link in page.links] == [
        ("http://a.test/owls", "Owls"),
        ("http://b.test/terns", "http://b.test/terns"),
    ]
    assert "<b>more</b>" in page.text


@pytest.mark.parametrize(
    ("stated", "title"), [("Café birds", "Café birds"), ("Microsoft Word - a.doc", "Wrens")]
)
def test_the_stated_title_counts_unless_it_is_a_file_name(stated, title):
    info = f"/Title ({stated}) /CreationDate (D:20240531120000Z)"
    page = read(pdf(printed("Wrens", 750, 20) + printed(text("birds", 1)), info=info))
    assert (page.title, page.published) == (title, "2024-05-31")


@pytest.mark.parametrize(
    ("data", "reason"),
    [(ENCRYPTED, "encrypted"), (SCANNED, "scanned"), (BROKEN, "broken"), (pdf(*"q" * 11), "pages")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gives_its_cause(data, reason):
    with pytest.raises(PageError) as refusal:
        read(data)
    assert refusal.value.reason == reason


WHOLE = pdf(printed(text("birds", 1)), printed("http://a.test/"), links={"/a": "70 695 110 712"})


@given(st.integers(0, len(WHOLE)), st.integers(0, 40), st.binary(max_size=8))
def test_a_damaged_file_is_read_or_refused(start, length, junk):
    with suppress(PageError):
        assert pdf_to_html(WHOLE[:start] + junk + WHOLE[start + length :], 10).startswith("<html>")
