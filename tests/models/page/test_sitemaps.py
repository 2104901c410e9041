import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.page.sitemaps import read_sitemap

URL = "http://a.test/map.xml"


def urls(body, limit=10):
    return [entry.link.url for entry in read_sitemap(body, URL, limit)]


def test_a_broken_sitemap_gives_what_it_can_and_no_image_or_file():
    body = (
        b'\n<?xml version="1.0"?><urlset xmlns:i="i"><url><i:image><i:loc>/a.png</i:loc></i:image>'
        b"<loc>/a</loc></url><url><loc>file:///etc/hostname</loc></url><url><loc>/b</loc></url><url><lo"
    )
    assert urls(body) == ["http://a.test/a", "http://a.test/b"]


def test_an_entry_has_its_title_and_date():
    body = b"<rss><item><title>Herons</title><link>/a</link>"
    body += b"<pubDate>Fri, 31 May 2024 10:00:00 GMT</pubDate></item></rss>"
    (entry,) = read_sitemap(body, URL, 10)
    assert (entry.link.anchor, entry.date, entry.is_sitemap) == ("Herons", "2024-05-31", False)


def test_unpacking_stops_at_the_size_limit():
    filler = b"<url>" + b" " * 1_000_000 + b"</url>"
    body = (
        b"<urlset><url><loc>/a</loc></url>" + filler * 60 + b"<url><loc>/late</loc></url></urlset>"
    )
    assert urls(gzip.compress(body, 1)) == ["http://a.test/a"]


def test_entities_are_not_read_from_files(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    (url,) = urls(f"{doctype}<urlset><url><loc>/a&x;</loc></url></urlset>".encode())
    assert "secret" not in url


def test_html_is_no_sitemap():
    assert read_sitemap(b"<!doctype html><html><p>feed</p></html>", URL, 10) is None


@given(st.lists(st.sampled_from(["&", "&nbsp;", "&x;", "&#1;", "&#xe9;", "\x01", "\f", "é", " "])))
def test_faulty_text_costs_no_later_ampersand(faults):
    body = f"<rss><title>{''.join(faults)}</title><item><link>/m?x=1&copy=2</link></item>"
    body += "<item><link>/n?x=1&amp;y=2</link></item><item><link><![CDATA[/o?x&y]]></link></item>"
    paths = ["/m?x=1&copy=2", "/n?x=1&y=2", "/o?x&y"]
    assert urls(body.encode()) == [f"http://a.test{path}" for path in paths]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_title_keeps_its_accents(encoding):
    body = f'<?xml version="1.0" encoding="{encoding}"?><rss><item><link>/a</link>'
    body += "<title>caf&eacute; thé</title></item></rss>"
    assert read_sitemap(body.encode(encoding), URL, 10)[0].link.anchor == "café thé"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_text_sitemap_has_one_url_a_line(pack):
    body = "\ufeff# pages\r\nhttp://a.test/a \r\n\r\nnonsense\r\nhttp://a.test/b\nhttp://a.test/c"
    assert urls(pack(body.encode()), 2) == ["http://a.test/a", "http://a.test/b"]
    assert read_sitemap(b"Read this:\nhttp://a.test/a\n", URL, 10) is None


def test_an_atom_entry_has_its_own_base_and_date():
    body = b'<feed xml:base="/blog/"><entry xml:base="2024/"><link rel="edit" href="/e"/>'
    body += b'<link href="owls"/><source><published>2001-01-01</published></source>'
    body += b"<updated>2024-05-31</updated></entry></feed>"
    (entry,) = read_sitemap(body, URL, 10)
    assert (entry.link.url, entry.date) == ("http://a.test/blog/2024/owls", "2024-05-31")


def test_an_id_that_is_no_permalink_is_not_fetched():
    body = b'<rss><item><guid isPermaLink="false">http://a.test/?p=1</guid></item>'
    assert urls(body + b"<item><guid>http://a.test/b</guid></item></rss>") == ["http://a.test/b"]
