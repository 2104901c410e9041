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


@pytest.mark.parametrize(
    "html",
    [
        f"<script></script><noscript><h1>Herons</h1><p>{STORY} {STORY}</noscript>",
        f'<div>Marsh club, founded 1950.</div><div class="entry no-sidebar"><p>{STORY}</div>',
        f'<div>Marsh club, founded 1950.</div><div class="post tag-social"><p>{STORY}</div>',
        f'<main><h1>Stories</h1><article><header><h2><a href="/a">{STORY}</a></h2></header></main>',
    ],
)
def test_content_is_kept_whatever_is_around_it(html):
    assert STORY in segment(html, "http://a.test/").text


@pytest.mark.parametrize("name", ["onetrust-banner-sdk", "CybotCookiebotDialog", "gdpr_notice"])
def test_a_consent_banner_is_dropped(name):
    banner = f'<div id="{name}"><p>We and our partners store cookies.<button>Accept</button></div>'
    assert segment(f"<h1>Herons</h1><p>{STORY}</p>{banner}").text == f"Herons\n{STORY}"


def test_code_keeps_its_layout():
    code = "for bird in flock:\n    if bird.ringed:\n\n\t\tcount += 1"
    assert segment(f"<p>Count:</p><pre>\n{code}\n</pre>").text == f"Count:\n{code}"
