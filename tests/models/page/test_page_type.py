import pytest

from models.page import Page, segment
from models.page.content.type_features import teasers_in, type_features
from models.page.parsing.layout import Layout

BIRDS = ["heron", "owl", "tern", "gull", "wren", "swift", "crane", "stork"]
PROSE = "It nests in colonies near water, and returns to the same trees every spring. " * 4
MENU = '<nav><a href="/">Home</a> <a href="/about/">About</a> <a href="/tags/">Tags</a></nav>'
TEASERS = "".join(
    f'<article><h2><a href="/{bird}/">Where the {bird} spends the winter</a></h2>'
    f"<time>2024-05-31</time><p>{PROSE[:120]}…</p></article>"
    for bird in BIRDS
)
POST = f"<h1>Where the heron winters</h1>{f'<p>{PROSE}</p>' * 4}"


def page_of(body, path="/a/", title="Marsh notes"):
    html = f"<title>{title}</title>{MENU}<main>{body}</main><footer>Marsh club</footer>"
    return segment(html, f"http://a.test{path}")


def test_teasers_make_a_listing_whatever_the_url():
    page = page_of(TEASERS, "/vögel/")
    assert page.page_type == "listing"
    assert page.listing_probability > 0.5


def test_teasers_make_a_listing_without_any_telling_markup():
    teasers = (f'<div><h2><a href="/{n}">The {n}</a></h2><p>{PROSE[:250]}</p></div>' for n in BIRDS)
    html = f"<title>Birds</title><h1>Birds</h1>{''.join(teasers)}"
    assert teasers_in(type_features(Layout(html, "http://a.test/b"))) == (8, pytest.approx(1, 0.01))
    assert segment(html, "http://a.test/b").page_type == "listing"


def test_a_post_with_teasers_beside_it_is_no_listing():
    page = page_of(f"<article>{POST}</article><aside>{TEASERS}</aside>", "/where-herons-winter/")
    assert page.page_type in ("article", "other")


def test_a_later_part_of_a_story_is_no_listing():
    links = "".join(f'<a href="/story?page={number}">{number}</a>' for number in (1, 3))
    assert page_of(f"{POST}<div>{links}</div>", "/story?page=2").listing_probability == 0


def test_plain_text_has_no_type():
    assert Page.from_text(PROSE).page_type is None


@pytest.mark.parametrize(
    ("title", "body", "is_error"),
    [
        ("Marsh notes", "<h1>Oops! Page not found.</h1><p>Try the search.", True),
        ("404 - Marsh notes", "<p>Try the search.", True),
        ("Marsh notes", "<h2>Seite nicht gefunden</h2>", True),
        ("429 Too Many Requests", "<p>Slow down.", True),
        ("Marsh notes", "<h1>Service Temporarily Unavailable</h1><p>Come back later.", True),
        ("Bad gateway", f"<h1>Bad gateway</h1>{POST}", False),
        ("Members", '<form>Name <input> Password <input type="password"></form>', True),
        (
            "Herons",
            '<p>Herons nest.<div class="sidebar">Log in <input type="password"></div>',
            False,
        ),
        ("404 Not Found", f"<h1>404 Not Found</h1>{POST}", False),
        ("Herons", '<p>Herons nest…<div class="paywall">Sign in to keep reading.</div>', True),
        ("Herons", "<h1>Herons</h1><p>This article is for subscribers only.", True),
        ("Herons", "<p>Herons nest.<p>Log in to reply to this post.", False),
        ("Herons", '<p>Herons nest.<div class="modal">Your session has expired.</div>', False),
        ("Herons", f"<p>{'Herons nest. ' * 40}<p>Please log in to view this content.", False),
        ("Herons", f"<p>{'Herons nest. ' * 40}…<p>Please log in to view this content.", True),
        ("Herons", '<p>Herons nest.<p>We never say "sign in to keep reading".', False),
        ("Herons", f"{POST * 3}<p>Subscribe to keep reading.", False),
        ("Rare owl not found in Kent", "<p>The search goes on.", False),
    ],
)
def test_soft_404s_and_login_walls_are_errors(title, body, is_error):
    assert (page_of(body, title=title).page_type == "error") == is_error


@pytest.mark.parametrize(
    ("own", "following"),
    [
        ("/tags/birds/", "/tags/birds/page/2/"),
        ("/tags/birds/page/7/", "/tags/birds/page/8/"),
        ("/list?kind=3", "/list?kind=3&seite=2"),
        ("/index.html", "/index2.html"),
        ("/2024/", None),
    ],
)
def test_a_listings_next_page_is_found_by_its_number(own, following):
    hrefs = ["/tags/birds/page/6/", "/2025/", following or "/"]
    page = page_of(TEASERS + "".join(f'<a href="{href}">›</a>' for href in hrefs), own)
    assert page.next_page == (following and f"http://a.test{following}")


def test_a_post_has_its_own_tags_and_breadcrumbs_and_not_the_sites():
    page = page_of(
        '<ol class="breadcrumbs"><li><a href="/birds/">Birds</a><li><a href="/a/">Herons</a></ol>'
        f'<article>{POST}<footer><a rel="tag" href="/t/waders">#waders</a></footer></article>'
        '<meta property="article:tag" content="Winter">'
        '<meta property="article:tag" content="Waders">'
        '<aside><a href="/tags/owls/">owls</a></aside>'
    )
    page = Page.from_bytes(page.to_bytes())
    assert page.tags == (("waders", "http://a.test/t/waders"), ("Winter", ""))
    assert page.breadcrumbs == (("Birds", "http://a.test/birds/"),)


@pytest.mark.parametrize(
    ("body", "is_shell"),
    [
        ("<div></div>", True),
        (f'{MENU}<div id="root">Loading…</div><footer>{PROSE}</footer>', True),
        (f"{MENU}<noscript>You need to enable JavaScript to run this app.</noscript>", True),
        (f"{MENU}<h1>Photograph of a heron</h1>", False),
        (f'<div id="root">{POST}</div><noscript>Enable JavaScript.</noscript>', False),
        (f'<div id="root"></div><noscript>{POST}</noscript>', False),
    ],
)
def test_a_page_that_only_scripts_would_fill_needs_javascript(body, is_shell):
    page = segment(f'<script src="/app.js"></script>{body}', "http://a.test/")
    assert page.needs_javascript == is_shell
