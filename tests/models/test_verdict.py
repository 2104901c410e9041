import pytest

from models.model import Model
from models.page import segment
from models.verdict import NO_TEXT, UNWANTED_TYPES, Judge

LINES = ["2 cups flour", "1 cup milk", "1 teaspoon salt", "2 teaspoons sugar", "3 cups water"]


@pytest.mark.parametrize(
    "html", ["<title>Herons</title>", '<title>Herons</title><script></script><div id="app">Loading']
)
def test_a_page_that_gives_no_text_is_no_result(html):
    verdict = Judge(Model.train(objects=LINES), use_filter=False)(segment(html))
    assert (verdict.relevant, verdict.reason) == (False, NO_TEXT)


def test_a_listing_gives_no_object_unless_listings_are_asked_for():
    teasers = "".join(
        f'<article><h2><a href="/soup-{n}/">The soup of week {n}, and how to make it</a></h2>'
        f"<ul><li>{n} cups rice<li>{n} teaspoons cumin</ul></article>"
        for n in range(1, 9)
    )
    page, model = segment(teasers, "http://a.test/category/soups/"), Model.train(objects=LINES)
    assert Judge(model, use_filter=False)(page).reason == UNWANTED_TYPES["listing"]
    assert Judge(model, use_filter=False, page_types=frozenset(["listing"]))(page).relevant
