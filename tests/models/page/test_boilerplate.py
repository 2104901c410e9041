import pytest

from models.page import segment

STORY = "Herons nest in colonies near water, and return to the same trees every spring."


@pytest.mark.parametrize(
    "html",
    [
        f"<nav>Home</nav><p>{STORY}</p><footer>Imprint</footer>",
        f"<div>Offers</div><main>{STORY}</main><div>Imprint</div>",
        f'<div class="cookie-banner">We use cookies</div><p>{STORY}</p>',
        f'<div class="has-sidebar"><p>{STORY}</p><div id="sidebar">Archive</div></div>',
        f'<p><a href="http://a.test/">Home</a> | <a href="http://b.test/">Shop</a><h1>{STORY}</h1>',
    ],
)
def test_only_the_story_is_main_text(html):
    assert segment(html).text == STORY


def test_a_headline_inside_the_header_is_kept():
    page = segment(f"<header><p>Menu</p><h1>Herons</h1></header><p>{STORY}</p>")
    assert page.text == f"Herons\n{STORY}"


def test_a_page_that_is_all_menu_keeps_its_text():
    assert segment('<nav><a href="http://a.test/">Herons</a></nav>').text == "Herons"
