import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsel import Selector

from models.page import Page, PageError, segment

TAGS = ["p", "div", "li", "ul", "tr", "td", "table", "b", "pre", "nav", "main", "h1", "o:p", "html"]
MARKUP = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")]
MARKUP += [
    "<br>",
    '<a href="x">',
    "</a>",
    "<!-- c -->",
    "<script>s</script>",
    "<?x y?>",
    "&#0;",
    "\n",
]
MARKUP_WITH_HINTS = [
    '<div class="post">' * 8,
    '<span class="author">',
    '<time datetime="2024-05-31">',
    '<img alt="x">',
    '<input type="password">',
    "<noscript>",
    "<dl><dt>",
    "<dd>",
    "by ",
    *(f"<{tag}>" for tag in ("sup", "s", "math", "q", "svg", "button", "ol start=3", "h2")),
    '<code style="white-space:pre;display:block">',
    '<td class="blob-code gutter">1',
    '<span class="line math sr-only">',
]
soup = st.lists(st.sampled_from(MARKUP + MARKUP_WITH_HINTS) | st.text(max_size=8), max_size=40).map(
    "".join
)


def texts(html):
    return [line.text for line in segment(html).lines]


@given(soup)
def test_any_markup_gives_tidy_lines_whose_xpaths_exist(html):
    page = segment(html, "http://a.test/")
    assert Page.from_bytes(page.to_bytes()) == page
    assert len({link.url for link in page.links}) == len(page.links)
    for line in page.lines:
        assert line.text == " ".join(line.text.split()) != ""
        assert "\x1b" not in line.text
        if "</html>" not in html:
            assert Selector(body=html.encode(), type="html", encoding="utf-8").xpath(line.xpath)


@given(st.lists(st.sampled_from([tag for tag in MARKUP if not {"?", "&"} & set(tag)]), max_size=30))
def test_no_visible_word_is_lost_or_repeated(tags):
    html = "".join(f"{tag} word{number} " for number, tag in enumerate(tags))
    assert " ".join(texts(html)).split() == [f"word{number}" for number in range(len(tags))]


def test_lines_break_at_blocks_and_short_items_are_joined_again():
    html = (
        "<h2>Soup</h2>one<br>t<b>w</b>o<div>three</div><style>x</style>"
        "<ul><li><div>1</div><div><i>cup</i><i>rice</i></div></li></ul>"
        "<table><tr><th>Size</th><td>2 MP</td></tr></table><pre>a\nb</pre>"
    )
    assert texts(html) == ["Soup", "one", "two", "three", "1 cup rice", "Size 2 MP", "a", "b"]


def test_touching_elements_are_two_words_even_with_an_icon_between():
    assert texts("<p><b>Save</b><b><svg><path/></svg>Print</b> <b>Foo</b><wbr>Bar") == [
        "Save Print FooBar"
    ]


def test_a_base_holds_for_the_links_before_it_too():
    page = segment('<a href="x">x</a><base href="http://b.test/y/">', "http://a.test/")
    assert [link.url for link in page.links] == ["http://b.test/y/x"]


def test_a_link_knows_its_words_and_its_place():
    html = (
        '<nav><a href="/heron"><img alt="Go"></a> Menu</nav><h2>Waders</h2>'
        '<ul class="list big"><li>The <a href="/heron#top">grey heron</a> stands still all day'
    )
    page = segment(html, "http://a.test/")
    (link,) = page.links
    assert (link.url, link.anchor, link.heading) == ("http://a.test/heron", "grey heron", "Waders")
    assert " ".join(link.context.split()) == "The stands still all day"
    assert link.path.endswith("ul.list li")
    assert not link.boilerplate
    assert "Menu" not in page.text


@pytest.mark.parametrize(
    ("head", "published"),
    [
        (
            '<script type="application/ld+json">{"@graph":[{"datePublished":"2024-05-31T10"}]}',
            "2024-05-31",
        ),
        ('<meta name="DC.date" content="31 May 2024">', "2024-05-31"),
        ('<article><time datetime="2024-05-31">then</time></article>', "2024-05-31"),
        ("<article><time>31&#32;May 2024<span> 5 min read</span></time>", "2024-05-31"),
        ("<article><time>31 May 2024<p>Unclosed", "2024-05-31"),
        ('<meta name="date" content="May 2024">', None),
        ('<meta name="date" content="01/02/2024">', None),
        ('<script type="application/ld+json">{broken</script><time datetime="2024-05-31">', None),
    ],
)
def test_a_publication_date_is_taken_only_when_it_is_beyond_doubt(head, published):
    assert segment(head).published == published


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<div>" * 2_500, "nesting"),
        ('<a href="/x">x</a>' * 50_001, "links"),
        (f'<base href="/{"a" * 7_000}/">' + '<a href="x">x</a>' * 2_000, "links"),
        ("<br>" * 1_000_001, "tags"),
    ],
    ids=["nesting", "links", "long links", "tags"],
)
def test_a_page_past_a_limit_is_refused(html, reason):
    with pytest.raises(PageError) as refusal:
        segment(html, "http://a.test/")
    assert refusal.value.reason == reason


def test_deep_nesting_within_the_limit_keeps_the_rest_of_the_page():
    assert texts("<div>" * 1_900 + "deep" + "</div>" * 1_900 + "<p>after") == ["deep", "after"]


@pytest.mark.parametrize(
    ("markup", "refresh"),
    [
        ('<meta http-equiv="Refresh" content="0;URL=/b">', (0, "http://a.test/b")),
        ("<meta http-equiv=refresh content=\"2.5, url = 'b' x\">", (2.5, "http://a.test/b")),
        ('<meta http-equiv="refresh" content="30">', None),
        ('<meta http-equiv="refresh" content="30; url=/">', None),
        ('<noscript><meta http-equiv="refresh" content="0; url=/b"></noscript>', None),
    ],
)
def test_a_meta_refresh_counts_if_it_leads_elsewhere(markup, refresh):
    page = segment(markup, "http://a.test/")
    assert Page.from_bytes(page.to_bytes()).refresh == refresh


def test_xpaths_stay_short_and_right_however_deep_the_page():
    html = "<div>" * 1_900 + "".join(f"<p>{number}" for number in range(20_000))
    lines = segment(html).lines
    assert sum(len(line.xpath) for line in lines) < 100 * len(html)
    tree = Selector(body=html.encode(), type="html", encoding="utf-8", huge_tree=True)
    assert tree.xpath(f"{lines[-1].xpath}/text()").get() == "19999"


def test_a_link_tag_to_the_next_page_is_a_link():
    page = segment('<link rel="next" href="/page/2"><p>Herons', "http://a.test/")
    assert [link.url for link in page.links] == [page.next_page] == ["http://a.test/page/2"]


@pytest.mark.parametrize(
    "markup",
    [
        '<p>Herons</p><noscript><a href="/b">Owls</a></noscript>',
        '<head><noscript><a href="/b">Owls</a></noscript></head><p>Herons',
        '<p>Herons</p><noscript>Turn on JavaScript, or <ul><li><a href="b">go on</ul></noscript>',
        '<p>Herons</p><noscript><a href="/b"><img alt="Owls"></a></noscript>',
        '<p>Herons</p><noscript><iframe src="/b"></iframe></noscript>',
        '<noscript><meta http-equiv="refresh" content="0; url=/b"></noscript><p>Herons',
        '<p><a href="/b">Herons</a></p><noscript><a href="/b">Owl</a><a href="/">Up</a></noscript>',
    ],
)
def test_a_link_in_noscript_counts_though_the_notice_is_no_text(markup):
    page = segment(markup, "http://a.test/")
    assert (page.text, [link.url for link in page.links]) == ("Herons", ["http://a.test/b"])


def test_noscript_keeps_anchors_and_nofollow_and_gives_no_tracker_or_template():
    html = (
        '<noscript><a rel="nofollow" href="/b">Barn <b>owls</b></a><img src="/pixel">'
        '<iframe src="/tracker" height="0" width="0"></iframe>'
        '<template><a href="/{id}">x</a></template></noscript>'
    )
    (link,) = segment(html, "http://a.test/").links
    assert (link.url, link.anchor, link.nofollow) == ("http://a.test/b", "Barn owls", True)


def test_robots_tags_hold_for_all_crawlers_or_the_one_they_name():
    html = '<meta name="robots" content="noarchive"><meta name="WrenBot" content="NoIndex,follow">'
    page = Page.from_bytes(segment(html).to_bytes())
    assert page.robots_for("wrenbot") == {"noarchive", "noindex"}
    assert page.robots_for("otherbot") == {"noarchive"}


SPECIFICATIONS = {"Sensor": "CMOS", "Lens mount": "EF", "Weight": "485 g"}


@pytest.mark.parametrize(
    "row",
    [
        "<div><div>{}</div><div><p>{}</p></div></div>",
        '<div class="name">{}</div><div class="value">{}</div>',
        "<dt>{}</dt><dd>{}</dd>",
    ],
)
def test_a_name_and_its_value_are_one_line(row):
    rows = "".join(row.format(*pair) for pair in SPECIFICATIONS.items())
    assert texts(f"<h2>Details</h2><dl>{rows}</dl>")[1:] == list(
        map(" ".join, SPECIFICATIONS.items())
    )


@pytest.mark.parametrize(
    "row",
    [
        "<div>{}</div><div>{}</div>",
        "<div><h3>{}</h3><p>{}</p></div>",
        '<div><div><a href="/a">{}</a></div><div>{}</div></div>',
    ],
)
def test_like_lines_headings_and_links_are_no_names(row):
    assert len(texts("".join(row.format(*pair) for pair in SPECIFICATIONS.items()))) == 6
