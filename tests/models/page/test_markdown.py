from html import escape

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from models.page import Page
from models.page.markdown import markdown_of
from models.page.segment import segment_document

TAGS = ["p", "li", "ul", "ol", "b", "i", "code", "pre", "h2", "blockquote", "table", "tr", "td"]
MARKUP = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")]
MARKUP += ['<a href="/x(">', "</a>", "<br>", "<table><tr><td>a</td><td>"]
TEXT = [*"*_`[]()<>!#|\\~-+=:&; \na", "1.", "```", "---", "&amp;", "<script>", "[a](b)", "    "]
texts = st.sampled_from(TEXT).map(escape)


def markdown(html):
    page = segment_document(html, "http://a.test/", "text/html")
    return markdown_of(Page.from_bytes(page.to_bytes()))


def rendered(html):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return lxml.html.fragment_fromstring(parser.render(markdown(html)), create_parent="div")


@settings(max_examples=400)
@given(st.lists(st.sampled_from(MARKUP) | texts, max_size=25).map("".join))
def test_rendering_the_markdown_gives_the_pages_text_back(html):
    text = segment_document(html, "", "text/html").text
    assert "".join(rendered(html).text_content().split()) == "".join(text.split())


@given(st.lists(texts | st.just("<br>"), max_size=12).map("".join))
def test_text_adds_no_markup(html):
    assert {element.tag for element in rendered(html).iter()} <= {"div", "p", "br"}


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Nests</h2><p>One<br>two<p>snake_case", "## Nests\n\nOne\\\ntwo\n\nsnake_case"),
        (
            '<p>A <b>grey <a href="h"><code>heron</code></a></b>, <em> so </em><b>Note:</b>x',
            "A **grey [`heron`](http://a.test/h)**, *so* Note:x",
        ),
        ("<ol><li>a<ul><li>b<li>c</ul><li>d</ol>", "1. a\n   - b\n   - c\n2. d"),
        ("<blockquote><p>a<p>b</blockquote>c", "> a\n>\n> b\n\nc"),
        (
            '<pre><code class="language-py">if a:\n    <b>b</b> = "```"\n\nc</code></pre>',
            '````py\nif a:\n    b = "```"\n\nc\n````',
        ),
        (
            "<table><tr><th><th>Size<th>Note<tr><td>a|b<td><p>1<p>2<td><i>x</i>"
            "<tr><td colspan=2>c<td>d",
            "|  | Size | Note |\n| --- | --- | --- |\n| a\\|b | 1 2 | *x* |\n| c |  | d |",
        ),
        ("<table><tr><td>a<td><table><tr><td>b<td>c</table>", "a\n\n| b | c |\n| --- | --- |"),
        ("<table><tr><td><h2>a</h2>b<br>c<td><p>d</table>", "## a\n\nb\\\nc\n\nd"),
        (
            '<p>a<p><img src="h.png" alt="A [heron]"><p>b',
            "a\n\n![A \\[heron\\]](http://a.test/h.png)\n\nb",
        ),
        (
            "<table><tr><th>a<th>b<th>c<tr><td>d<td rowspan=2>e<td>f<tr><td>g<td>h",
            "| a | b | c |\n| --- | --- | --- |\n| d | e | f |\n| g | e | h |",
        ),
        (
            '<table><tr><td>a<td><img src="y.png" alt="Yes"><tr><td>b<td>',
            "| a | ![Yes](http://a.test/y.png) |\n| --- | --- |\n| b |  |",
        ),
        (
            '<table><tr><td>a<img src="a.png" alt="A"><td><a href="b"><img src="b.png"></a><td>c',
            "| a ![A](http://a.test/a.png) | ![](http://a.test/b.png) | c |\n| --- | --- | --- |",
        ),
        ("<h1>a<div><p>b<p>c</div>", "# a\n\nb\n\nc"),
        ('<div><img src="logo.png" alt="Our logo"><p>a</div>', "a"),
        ('<ol start="3"><li>a<li value="7">b<li>c</ol>', "3. a\n7. b\n8. c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ("<ol><li>a</li><ul><li>b</li></ul><li>c</ol>", "1. a\n   - b\n2. c"),
        ("<dl><dt>f(<em>x</em>)<dd><p>One.<p>Two.</dl>", "**f(x)**\n\nOne.\n\nTwo."),
        ("<p>is <s>*open*</s> shut", "is ~~\\*open\\*~~ shut"),
        (
            '<div><img src="data:," data-src="h.jpg"><p>a</p><img srcset="s.jpg 1x, l.jpg 2x">'
            '<img src="dot.png" width="1"></div>',
            "![](http://a.test/h.jpg)\n\na\n\n![](http://a.test/l.jpg)",
        ),
    ],
)
def test_each_kind_of_markup_is_kept(html, expected):
    assert markdown(html) == expected


def test_a_page_that_was_stored_without_markup_has_none():
    assert markdown_of(Page("http://a.test/")) is None
    assert markdown_of(Page.from_text("# one\ntwo")) == "\\# one\n\ntwo"


@given(st.lists(texts | st.sampled_from(["<del>", "</del>", "<math>", "</math>"]), max_size=12))
def test_struck_text_and_formulas_add_no_other_markup(parts):
    assert {element.tag for element in rendered("".join(parts)).iter()} <= {"div", "p", "s", "code"}
