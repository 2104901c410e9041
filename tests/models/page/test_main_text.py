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


def on_a_site(content):
    """Return the text of a page with enough markup for the model."""
    menu = "".join(f'<li class="menu-item"><a href="/{n}">Part {n}</a>' for n in range(9))
    html = (
        f'<title>Herons</title><header class="site-header"><nav><ul>{menu}</ul></nav></header>'
        f'{content}<footer class="site-footer"><p>Marsh club, founded 1950.</footer>'
    )
    return segment(html, "http://a.test/docs/herons").text


def paragraphs(count, first=0):
    return "".join(f"<p>{STORY} {STORY} That was in {1900 + first + n}.</p>" for n in range(count))


@pytest.mark.parametrize("region", ['role="main"', 'class="entry-content"', 'class="x1"'])
def test_short_lines_within_the_content_are_kept(region):
    names = ["next_page", "share", "menu"]
    entries = "".join(
        f'<section id="{name}"><h2>{name}</h2><dl><dt id="marsh.{name}">marsh.{name}(n)</dt>'
        f"<dd>{paragraphs(2, 10 * at)}<p>New in 3.{at}</p></dd></dl>"
        f"<table><tr><td>{at}<td>ok</table></section>"
        for at, name in enumerate(names, 1)
    )
    text = on_a_site(
        f"<div {region}><h1>Herons</h1>{paragraphs(2)}{entries}{paragraphs(1, 50)}</div>"
    )
    short = [line for line in text.splitlines() if STORY not in line]
    expected = ([n, f"marsh.{n}(n)", f"New in 3.{at}", f"{at} ok"] for at, n in enumerate(names, 1))
    assert short == ["Herons", *(line for lines in expected for line in lines)]


@pytest.mark.parametrize("read", [on_a_site, lambda html: segment(html, "http://a.test/").text])
@pytest.mark.parametrize(
    ("part", "is_kept"),
    [
        ('<p class="post-tags">Tags: <a href="/t/a">owls</a>, <a href="/t/b">terns</a>', False),
        (
            '<div class="paywall"><p>Read on about owls for a pound.<a href="/j">Join</a></div>',
            False,
        ),
        ('<div><h2>Subscribe to keep reading</h2><p>On owls.<a href="/j">Join</a></div>', False),
        ('<p>Read on in <a href="/topics/owls/">owls</a></p>', True),
        ('<aside class="footnote"><p>The count left out the owls.</p></aside>', True),
        (
            '<div class="next-steps"><p>Then count the owls, as <a href="/o">this</a> shows.</div>',
            True,
        ),
    ],
)
def test_a_part_of_a_post_is_dropped_only_if_it_is_something_else(read, part, is_kept):
    text = read(f"<article><h1>Herons</h1>{paragraphs(3)}{part}</p>{paragraphs(1, 9)}</article>")
    assert ("owls" in text, text.count(STORY)) == (is_kept, 8)


COMMENTS = "".join(
    f'<li class="comment"><b class="author">Reader {n}</b><p>I saw {n} owls there. {STORY}</li>'
    for n in range(9)
)


@pytest.mark.parametrize("read", [on_a_site, lambda html: segment(html, "http://a.test/").text])
@pytest.mark.parametrize(("section", "count"), [("News", 0), ("Forums", 9)])
def test_comments_are_content_only_in_a_thread(read, section, count):
    trail = f'<div class="breadcrumb"><a href="/">Home</a> » <a href="/s">{section}</a></div>'
    text = read(f"{trail}<article><h1>Herons</h1>{paragraphs(9)}</article><ol>{COMMENTS}</ol>")
    assert (text.count("owls"), text.count("That was in")) == (count, 9)


def test_the_headline_opens_the_text_in_place_of_the_site_s_name():
    logo = '<h1><a href="/">Marsh Club</a></h1>'
    tags = '<p>Tags: <a href="/tags/owls/">owls</a></p>'
    text = on_a_site(f'{logo}<div class="post"><h2>Herons</h2>{paragraphs(3)}{tags}</div>')
    assert [line for line in text.splitlines() if STORY not in line] == ["Herons"]


@pytest.mark.parametrize(
    "layout",
    [
        '<div class="post">{}</div><div>{}</div>',
        "<div>{}</div><footer>© Club</footer><div>{}</div>",
    ],
)
def test_a_post_of_one_line_does_not_give_way_to_the_text_beside_it(layout):
    side = "<h3>Me</h3><p>I have kept owls since 1990.<ul><li>Running<li>Cooking<li>Travel</ul>"
    post = "<h1>Herons</h1><p>Look at this heron, which I saw today!"
    text = on_a_site(layout.format(post, side))
    assert text == "Herons\nLook at this heron, which I saw today!"
