import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler.output.export.chunks import split_markdown
from crawler.output.export.markdown import markdown_of
from models.page import segment
from models.page.markdown import markdown_of as page_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BLOCKS = [
    "# Title",
    "### Deep",
    "Some words. " * 30,
    "鳥" * 300,
    "- one\n- two\n  - three",
    "> quoted\n>\n> ## heading in a quote",
    "```html\n" + "<script>run()</script>\n\n# no heading\n" * 12 + "```",
    "| a | b |\n| --- | --- |" + "\n| cell | cell |" * 20,
]


def test_sections_are_chunks_under_their_headings():
    markdown = "Intro\n\n# Birds\n\n## *Grey* `heron` \\#1\n\nTall.\n\n"
    markdown += "### Nests\n\nHigh.\n\n## Wren\n\nSmall."
    anchors = [("Birds", "top"), ("Grey heron #1", "heron"), ("Nests", ""), ("Wren", "wren")]
    assert split_markdown(markdown, 2000, anchors) == [
        ([], "Intro", None),
        (["Birds", "Grey heron #1"], "# Birds\n\n## *Grey* `heron` \\#1\n\nTall.", "heron"),
        (["Birds", "Grey heron #1", "Nests"], "### Nests\n\nHigh.", "heron"),
        (["Birds", "Wren"], "## Wren\n\nSmall.", "wren"),
    ]


def test_a_heading_alone_is_no_chunk():
    assert split_markdown("# Birds", 100) == []
    assert [chunk.markdown for chunk in split_markdown("Tall.\n\n## More", 100)] == [
        "Tall.\n\n## More"
    ]


def test_a_heading_has_the_anchor_that_the_page_gives_it_or_its_section():
    page = segment(
        '<h1>A</h1><p>a<h2 id="b">B</h2><p>b</p><section id="c"><h2>C</h2><p>c</section>'
        '<a name="d"></a><h2>D</h2><p>d<h2><span id="e">E</span></h2><p id="f">e'
    )
    assert [anchor for _, anchor in page.anchors] == ["", "b", "c", "d", "e"]


@given(st.lists(st.sampled_from(BLOCKS), max_size=8), st.integers(100, 500))
def test_chunks_are_bounded_lose_nothing_and_keep_code_and_tables(blocks, size):
    markdown = "\n\n".join(blocks)
    chunks = split_markdown(markdown, size)
    assert all(0 < len(chunk.markdown) <= size for chunk in chunks)

    def content(text):
        return "".join(
            re.sub(
                r"(?m:^#+ (Title|Deep)$)|```(html)?|\| a \| b \|\n\| --- \| --- \||(?m:^[-> ]+)",
                "",
                text,
            ).split()
        )

    assert content("\n".join(chunk.markdown for chunk in chunks)) == content(markdown)
    shown = "".join(PARSER.render(chunk.markdown) for chunk in chunks)
    assert "<script>" not in shown
    assert shown.count("<td>cell</td>") == markdown.count("cell")
    assert {name for chunk in chunks for name in chunk.headings} <= {"Title", "Deep"}


@given(st.text("a1 .)#-+=*_`[]()<>&;!|~:\\\n", max_size=40))
def test_the_text_of_an_item_without_markdown_stays_text(text):
    tokens = PARSER.parse(markdown_of({"markdown": None, "text": text}))
    assert {token.tag for token in tokens} <= {"p", ""}
    lines = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert lines == [[("text", " ".join(t.split()))] for t in text.split("\n") if t.strip()]


QUOTED = st.builds(
    lambda parts, times: html.escape("".join(parts) * times + "<img>"),
    st.lists(
        st.sampled_from(["<img src=x>", "![a](b)", "`", "```", "\\", "|", "# ", " ", "\n", "a"])
    ),
    st.integers(1, 30),
)
MARKUP = st.recursive(
    st.builds(
        str.format,
        st.sampled_from(
            [
                "<pre>{}</pre>",
                "<p>{}</p>",
                "<p>So <code>{}</code> <a href='/?`'>or</a> <code>&lt;img&gt;</code></p>",
                "<h2><code>{}</code></h2>",
                "<table><tr><th>a<th>b<tr><td><code>{}</code><td>c</table>",
            ]
        ),
        QUOTED,
    ),
    lambda inner: st.builds(
        lambda outer, parts: outer.format("".join(parts)),
        st.sampled_from(["<ul><li>{}</ul>", "<ol><li>a<li>{}</ol>", "<blockquote>{}</blockquote>"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=5,
)


@given(MARKUP, st.integers(100, 400))
def test_what_a_page_quotes_is_never_markup_in_a_chunk(markup, size):
    markdown = page_markdown(segment(f"<article>{markup}End</article>", "http://a.test/"))
    chunks = [chunk.markdown for chunk in split_markdown(markdown, size)]
    assert not [chunk for chunk in chunks if "<img" in PARSER.render(chunk)]
    assert sum(chunk.count("<") for chunk in chunks) >= markdown.count("<")
    whole = split_markdown(markdown, 10**7)
    assert "".join(PARSER.render(chunk.markdown) for chunk in whole) == PARSER.render(markdown)
