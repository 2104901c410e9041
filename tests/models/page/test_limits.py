"""Past a limit a page is refused before it is built, and below it no shape is a trap."""

import gzip
import tracemalloc

import pytest

from models.page import PageError, segment
from models.page.markdown import markdown_of
from models.page.readers import read_page
from models.page.sitemaps import read_sitemap

HTML, TEXT, MARKDOWN = "text/html", "text/plain", "text/markdown"
URL = "http://a.test/"

# Each is a media type, a start, a part that is repeated so often, and the limit that it passes.
TOO_LARGE = {
    "tags": (HTML, "", "<p>a", 1_000_001, "tags"),
    "nested blocks": (HTML, "", "<div>a", 100_000, "nesting"),
    "lines of text": (TEXT, "", "ab\n", 500_001, "lines"),
    "old line ends": (TEXT, "", "ab\r", 500_001, "lines"),
    "URLs in text": (TEXT, "", "http://a.test/b ", 200_000, "links"),
    "a long table": (MARKDOWN, "|a|b|\n|-|-|\n", "|heron|1|\n", 300_000, "punctuation"),
    "emphasis in one line": (MARKDOWN, "", "*a* ", 500_001, "punctuation"),
    "short rows": (MARKDOWN, "|a" * 500 + "\n" + "|-" * 500 + "\n", "a\n", 50_000, "cells"),
    "many tables": (MARKDOWN, "", "|a" * 99 + "\n" + "|-" * 99 + "\na" * 99 + "\n\n", 300, "cells"),
    "nested quotes": (MARKDOWN, "", ">", 500_000, "nesting"),
    "nested lists": (MARKDOWN, "", "- 1. ", 100_000, "nesting"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_page_past_a_limit_is_refused_before_it_fills_the_memory(name):
    media_type, start, part, count, message = TOO_LARGE[name]
    body = (start + part * count).encode()
    tracemalloc.start()
    try:
        with pytest.raises(PageError, match=message):
            read_page(body, URL, media_type)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(body) + 3_000_000


@pytest.mark.parametrize(("media_type", "start"), [(HTML, "<pre>"), (MARKDOWN, "```\n")])
def test_lines_of_code_count_as_lines(media_type, start):
    with pytest.raises(PageError, match="500,000 lines"):
        read_page((start + "a\n" * 500_001).encode(), URL, media_type)


# At these sizes, work that grows with the square of the size takes minutes or gigabytes.
ODD_SHAPES = {
    "brackets": (MARKDOWN, "[" * 100_000),
    "unclosed images": (MARKDOWN, "![[]()" * 20_000),
    "one long paragraph": (MARKDOWN, "a\n" * 200_000),
    "a long reference": (MARKDOWN, f"[a]: /{'x' * 100_000}\n\n" + "[a] " * 25_000),
    "an endless URL": (TEXT, "http://" + "a" * 2_000_000),
    "nested code": (HTML, "<pre>" * 1_900 + "a\n" * 50_000),
    "nested noscript": (HTML, "<noscript>" * 1_900 + "ab " * 500_000),
}


@pytest.mark.parametrize("name", ODD_SHAPES)
def test_an_odd_shape_is_read_to_its_end(name):
    media_type, body = ODD_SHAPES[name]
    page = read_page(f"{body} heron".encode(), URL, media_type)
    assert page.text.endswith("heron")
    assert "heron" in markdown_of(page)[-20:]


def test_the_lines_of_a_deep_block_do_not_each_store_its_long_path():
    page = segment("<div>" * 130 + "a<br>" * 50_000)
    assert sum(len(line.xpath) for line in page.lines) < 11_000_000


@pytest.mark.parametrize("filler", [b"<a/>", b"&"])
def test_a_packed_sitemap_is_read_up_to_a_million_parts(filler):
    body = b"<urlset><url><loc>/a</loc></url>%b<url><loc>/late</loc></url>" % (filler * 1_000_001)
    entries = read_sitemap(gzip.compress(body, 1), URL, 10)
    assert [entry.link.url for entry in entries] == ["http://a.test/a"]


def test_a_feed_s_base_cannot_make_its_urls_larger_than_a_sitemap():
    entries = "".join(f'<entry><link href="{n}"/></entry>' for n in range(8_000))
    body = f'<feed xml:base="/{"x" * 7_000}/">{entries}</feed>'.encode()
    assert 7_000 < len(read_sitemap(body, URL, 50_000)) < 8_000
