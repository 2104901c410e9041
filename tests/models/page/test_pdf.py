from contextlib import suppress
from textwrap import wrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.support.pages import text
from models.page import PageError
from models.page.markdown import markdown_of
from models.page.pdf import pdf_to_html
from models.page.pdf.glyphs import Box, spelled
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


HERONS = (
    "Herons stand still in shallow water for a long time before they strike at a fish, and they "
    "nest in colonies in tall trees, to which they return year after year."
)
TERNS = HERONS.replace("Herons stand", "Terns never stand")


def rows(lines, top=700, **style):
    return [printed(line, top - 12 * number, **style) for number, line in enumerate(lines)]


@pytest.mark.parametrize("order", ["down", "across", "right first"])
def test_columns_are_read_one_after_the_other_in_whatever_order_they_are_drawn(order):
    left, right = rows(wrap(HERONS, 44)), rows(wrap(TERNS, 44), left=320)
    drawn = {
        "down": left + right,
        "across": [row for pair in zip(left, right, strict=True) for row in pair],
        "right first": right + left,
    }
    page = read(pdf("".join(drawn[order]) + printed("Birds of the marsh and coast", 750, 24)))
    assert page.text.split("\n") == ["Birds of the marsh and coast", HERONS, TERNS]


def test_a_table_is_read_row_by_row():
    names = rows(["Grey heron of the marsh", "Common tern of the coast"])
    notes = rows(["Nests in the tall trees", "Nests on the bare shingle"], left=320)
    page = read(pdf(names[0] + notes[0] + names[1] + notes[1]))
    assert page.text.split("\n")[1] == "Common tern of the coast Nests on the bare shingle"


def test_a_word_runs_on_over_headers_footnotes_and_page_numbers():
    header = "".join(rows(["Reed Notes", "Annual report"], 760, size=8))
    first = rows(["Wardens keep a long-term count of the nests, and that long-"], 200)
    first += rows(["term count shows that the grebes breed in large and loose colo-"], 188)
    first += rows(["1 Since 1950."], 100, size=7)
    pages = ["".join(first), printed(f"nies on the lakes. {HERONS}")]
    page = read(pdf(*(header + own + printed(str(n), 40) for n, own in enumerate(pages, 1))))
    assert page.text == (
        "Wardens keep a long-term count of the nests, and that long-term count shows that the "
        f"grebes breed in large and loose colonies on the lakes. {HERONS}\n1 Since 1950."
    )


def test_type_tells_headings_drop_caps_code_and_stamps():
    stamp = "BT /F 30 Tf 0 1 -1 0 40 230 Tm (Preprint 7) Tj ET\n"
    content = stamp + printed("Marsh birds", 750, 18) + printed("1 Herons", 715, font="B")
    lines = wrap(HERONS[1:], 70)
    content += printed("H", 678, 30) + "".join(rows(lines[:2], 690, left=95) + rows(lines[2:], 666))
    content += printed("if a:", 630, font="M") + printed("b", 618, left=84, font="M")
    page = read(pdf(content))
    assert page.title == "Marsh birds"
    assert markdown_of(page) == (
        f"# Marsh birds\n\n## 1 Herons\n\n{HERONS}\n\n```\nif a:\n  b\n```\n\nPreprint 7"
    )


def test_accents_and_exponents_that_are_printed_apart_join_their_words():
    accent = r"BT /T 10 Tf 72 700 Td [(Le h)-55(\302)388(eron)] TJ ET "
    exponent = "BT /F 10 Tf 72 600 Td (About 10) Tj /F 7 Tf 4 Ts (5) Tj ET"
    assert read(pdf(accent + exponent)).text == "Le héron\nAbout 10⁵"


def test_the_letters_of_a_right_to_left_ligature_are_in_order():
    boxes = [Box(left, left + 5, 0, 10) for left in (20, 15, 15, 10)]
    assert spelled("سالم", 0, 4, boxes[0], boxes.__getitem__) == "سلام"


def test_a_file_whose_font_names_no_letters_is_passed_over():
    codes = "".join(f"{ord(letter) - 29:04X}" for letter in HERONS[:70])
    with pytest.raises(PageError, match="no readable letters"):
        read(pdf(f"BT /C 10 Tf 72 700 Td <{codes}> Tj ET"))


PLACES = st.integers(0, 12).map(lambda step: 40 + 45 * step)
WORDS = st.sampled_from(["A", "-", "12", "1. a", "word-", "the herons of the marsh and"])


@given(st.lists(st.tuples(WORDS, PLACES, st.sampled_from([0, 8, 10, 30]), PLACES), max_size=12))
def test_any_layout_is_read_or_refused(placed):
    with suppress(PageError):
        assert read(pdf(*["".join(printed(*line) for line in placed)] * 2)).page_type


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
