from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from models.page.urls import host_of, normalise, origin_of, resolve, site_of, url_key

BASE = "http://a.test/x/y/z.html?q=1"
PIECES = [
    "http://",
    "//",
    "/",
    "..",
    ".",
    "?",
    "&",
    "=",
    "#",
    "%",
    "%2f",
    "%7E",
    ":",
    "@",
    "[",
    "]",
]
PIECES += ["a", "B", "é", " ", "80", ";", "\\", "\n", "utm_x=1", "b.test", "::1"]
hrefs = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=20)


@given(hrefs)
def test_any_href_gives_a_plain_http_url_or_none(href):
    if url := resolve(BASE, href):
        assert url.isascii()
        assert url.isprintable()
        assert url.startswith(f"{origin_of(url)}/")
        assert url.startswith(("http://", "https://"))
        assert host_of(url)
        assert "@" not in origin_of(url)
        assert not {"#", " "} & set(url)
        assert url_key(resolve("", url)) == url_key(url)


@given(hrefs)
def test_normalising_twice_or_with_a_fragment_changes_nothing_more(href):
    if url := resolve(BASE, href):
        assert normalise(f"{url}#top") == normalise(url)
        assert normalise(normalise(url)) == normalise(url)


@given(
    st.lists(st.sampled_from(["../", "a/", "b.c", "~d", "./", "-"]), min_size=1, max_size=6),
    st.booleans(),
)
def test_relative_links_agree_with_the_standard_library(steps, rooted):
    href = "/" * rooted + "".join(steps)
    assert resolve(BASE, href) == urljoin(BASE, href)


@given(st.sampled_from(["/", "http://", "https://b."]), st.text("ax0n-./_~A", max_size=12))
def test_a_plain_link_resolves_as_it_does_when_it_must_be_parsed(start, rest):
    assert resolve(BASE, start + rest) == resolve(BASE, f"{start[0]}\t{start[1:]}{rest}")


@given(
    st.sampled_from(["", "/", "../a", "http://b.test/", "https://b.test/c.d"]),
    st.text("aZ0_.~=&%+,:/-", min_size=1, max_size=8),
)
def test_a_query_is_kept_as_w3lib_keeps_it(start, query):
    href = f"{start}?{query}"
    assert resolve(BASE, href) == safe_url_string(urljoin(BASE, href))


@pytest.mark.parametrize(
    "spelling",
    [
        "HTTP://A.Test:80/~p?a=1&b=2#top",
        "http://a.test./%7ep?b=2&a=1",
        "http://user:word@a.test/q/../~p?a=1&utm_medium=x&b=2&fbclid=y",
        "http://a.test/~p;jsessionid=AB12?a=1&b=2&sid=0123456789abcdef0123",
    ],
)
def test_spellings_of_one_url_share_a_key(spelling):
    assert url_key(resolve("", spelling)) == url_key("http://a.test/~p?a=1&b=2")


def test_different_pages_keep_different_keys():
    paths = [
        "/p",
        "/P",
        "/p/",
        "/p?sid=7",
        "/p?sid=8",
        "/p?a=1&a=2",
        "/p?a=2&a=1",
        "/p%2Fq",
        "/p/q",
    ]
    assert len({url_key(f"http://a.test{path}") for path in paths}) == len(paths)


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("a.b.test", "a.b.test"),
        ("ann.github.io", "ann.github.io"),
        ("::1", "::1"),
    ],
)
def test_a_site_is_the_registered_domain_or_the_whole_host(host, site):
    assert site_of(host) == site


@pytest.mark.parametrize(
    ("base", "href", "url"),
    [
        ("http://a.test/web/http://b.test/a/", "b", "http://a.test/web/http://b.test/a/b"),
        ("http://a.test/a//b/c", "../d e", "http://a.test/a//d%20e"),
        (BASE, "?", "http://a.test/x/y/z.html"),
        (BASE, "\\a\\b?c\\d", "http://a.test/a/b?c%5Cd"),
        (BASE, "///b.test/a", "http://b.test/a"),
        (BASE, "https:/b.test/a", "https://b.test/a"),
        (BASE, "/a\n/b/%2e%2e/c", "http://a.test/a/c"),
        (BASE, "//faß.test", "http://xn--fa-hia.test/"),
        (BASE, "http://0x7f.1/", "http://127.0.0.1/"),
        (BASE, "http://b.test:0/", None),
        (BASE, "mailto:ann@b.test", None),
        ("", "/a", None),
    ],
)
def test_links_resolve_as_in_a_browser(base, href, url):
    assert resolve(base, href) == url


def test_a_query_is_sent_in_the_pages_encoding_and_a_path_in_utf8():
    url = resolve(BASE, "/я?q=я&r=é", "cp1251")
    assert url == "http://a.test/%D1%8F?q=%FF&r=%26%23233%3B"
    assert resolve("", url) == url
