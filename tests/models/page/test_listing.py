import gzip

from models.page.listing import read_listing

URL = "http://a.test/map.xml"


def urls(body, limit=10):
    return [entry.link.url for entry in read_listing(body, URL, limit)]


def test_a_broken_sitemap_gives_what_it_can_and_no_image_or_file():
    body = (
        b'\n<?xml version="1.0"?><urlset xmlns:i="i"><url><i:image><i:loc>/a.png</i:loc></i:image>'
        b"<loc>/a</loc></url><url><loc>file:///etc/hostname</loc></url><url><loc>/b</loc></url><url><lo"
    )
    assert urls(body) == ["http://a.test/a", "http://a.test/b"]


def test_an_entry_has_its_title_and_date():
    body = b"<rss><item><title>Herons</title><link>/a</link>"
    body += b"<pubDate>Fri, 31 May 2024 10:00:00 GMT</pubDate></item></rss>"
    (entry,) = read_listing(body, URL, 10)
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
    assert urls(f"{doctype}<urlset><url><loc>/a&x;</loc></url></urlset>".encode()) == [
        "http://a.test/a"
    ]


def test_html_is_no_listing():
    assert read_listing(b"<!doctype html><html><p>feed</p></html>", URL, 10) is None
