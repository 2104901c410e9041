import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.page import segment
from models.page.dates import dates_in, iso_date

PROSE = "<p>" + "Herons nest in colonies near water, and return to the same trees. " * 5


def page_of(byline="", head="", title="Where herons winter | Marsh Notes"):
    body = f"<article><h1>Where herons winter</h1>{byline}{PROSE * 4}</article>"
    return segment(f"<title>{title}</title>{head}{body}", "http://marshnotes.test/herons-winter/")


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize(
    "html",
    [
        "<title>Where herons winter | Marsh Notes</title>",
        "<title>Marsh Notes » Where herons winter</title>",
        "<title>Marsh Notes</title><main><h1>Where herons winter<a href=#a>¶</a></h1>",
        "<title>Where herons winter - Marsh Notes</title><header><h1>Marsh Notes</h1></header>",
    ],
)
def test_the_headline_leaves_out_the_sites_name(html):
    assert segment(html + PROSE, "http://marshnotes.test/a").headline == "Where herons winter"


@pytest.mark.parametrize(
    ("byline", "head"),
    [
        ("<p>By Ann Reed on May 31, 2024", ""),
        ('<div class="byline"><a href="/author/ann">Ann Reed</a> · 5 min read</div>', ""),
        ("", '<meta name="author" content="Ann Reed">'),
        (
            "",
            json_ld(
                [{"headline": "x", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ann Reed"}]
            ),
        ),
    ],
)
def test_the_author_is_read_from_metadata_or_the_byline(byline, head):
    assert page_of(byline, head).author == "Ann Reed"


@pytest.mark.parametrize(
    ("byline", "head"),
    [
        ("<p>Published May 31st, 2024. Updated June 9, 2025", ""),
        ('<p class="date">31. Mai 2024', ""),
        ("<p>Updated June 9, 2025", json_ld({"datePublished": "2024-05-31"})),
        ("<p>May 31, 2024", json_ld({"datePublished": "2024-06-01T02:10:00Z"})),
    ],
)
def test_the_date_is_the_day_of_publication_where_the_page_was_written(byline, head):
    assert page_of(byline, head).published == "2024-05-31"


@pytest.mark.parametrize(
    ("byline", "head"),
    [
        ("<p>Last updated: June 9, 2025", ""),
        ("<dl><dt>Last modified</dt></dl><p>2025-06-09", ""),
        ("", '<meta property="article:modified_time" content="2025-06-09">'),
        ("", json_ld({"datePublished": "1969-12-31T19:00:00-05:00"})),
    ],
)
def test_a_date_of_change_or_time_zero_is_no_date_of_publication(byline, head):
    assert page_of(byline, head).published is None


def test_all_authors_of_a_byline_are_named():
    links = [f'<a rel="author" href="/author/{n[:3]}">{n}</a>' for n in ("Ann Reed", "Tom Sedge")]
    assert (
        page_of(f"<p>By {' and '.join(links)} on May 31, 2024").author == "Ann Reed and Tom Sedge"
    )


def test_a_heading_that_links_to_the_home_page_is_no_headline():
    html = '<title>Reed Notes: Bitterns</title><h1><a href="/">Reed Notes</a></h1><h3>Bitterns</h3>'
    assert segment(html + PROSE, "http://a.test/b").headline == "Bitterns"


def test_names_and_dates_in_the_story_are_no_byline():
    page = page_of(f"{PROSE} The colony was counted by Ann Reed on 31 May 2024.")
    assert (page.author, page.published) == (None, None)


@given(
    st.dates()
    .filter(lambda day: day.year > 1000)
    .map(lambda day: day.replace(2000 + day.year % 6 * 4)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y年%m月%d日", "%d.%m.%Y", "%B %d, %Y", "%a, %d %b %y 10:00 GMT"]
    ),
)
def test_a_date_is_read_in_any_common_form(day, form):
    assert iso_date(day.strftime(form)) == day.isoformat()


@pytest.mark.parametrize(("locale", "days"), [("en-us", ["03-04"]), ("fr", ["04-03"]), ("en", [])])
def test_the_locale_decides_which_number_is_the_month(locale, days):
    assert [day[5:] for day, _ in dates_in("on 3/4/2025", locale)] == days
