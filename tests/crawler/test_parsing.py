import asyncio
import errno
import gzip
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import Headers, Response

from benchmarks.support.pages import page, text
from crawler.extras.pdf import PdfReader
from crawler.frontier.failures import LocalError
from crawler.inputs.documents import read_documents
from crawler.options import Options
from crawler.parsing import reading
from crawler.parsing.formats import PdfLimits
from crawler.parsing.headers import robots_directives
from crawler.parsing.responses import ResponseParser
from crawler.storage.records import Flag, LinkRow, Outcome
from models.page import PageError
from tests.support.pdfs import BOMB, pdf, printed

PAGE = page("birds", "front")
PDF = pdf(printed(text("birds", "paper")))
SITEMAP = b"<urlset><url><loc>http://a.test/owls</loc></url></urlset>"


def read(body, headers=None, path="/", flags=0, request="", **settings):
    parser = ResponseParser.from_options(Options.of(**settings))
    row = LinkRow(1, f"http://a.test{path}", flags=flags, request=request)
    body = body.encode() if isinstance(body, str) else body
    response = Response(row.url, headers=headers)
    response = response.replace(body=body if parser.wants(row, response.headers) else b"")
    with closing(reading.Reader(parser)) as reader:
        return asyncio.run(reader.read(row, response))


def paths(result):
    return [link.url.removeprefix("http://a.test") for link in result.links]


@pytest.mark.parametrize(
    ("lines", "noindex"),
    [
        (["googlebot: nofollow, focused-crawler: noindex"], True),
        (["Focused-Crawler/1.0 : noarchive, NOINDEX, googlebot: all"], True),
        (["noindex nofollow"], True),
        (["googlebot: all", "none"], True),
        (["unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, noindex"], True),
        (["unavailable_after: 2030-01-01T10:00:00+02:00, max-snippet:-1, noindex"], True),
        (["noarchive, googlebot: nofollow, noindex"], False),
        (["focused: noindex, focused-crawler-2: noindex"], False),
        (["max-image-preview: none"], False),
    ],
)
def test_robots_headers_hold_for_the_agent_before_them(lines, noindex):
    assert read(PAGE, {"X-Robots-Tag": lines}).noindex == noindex


@given(st.lists(st.tuples(st.sampled_from(["us", "other"]), st.sampled_from(["none", "noindex"]))))
def test_only_our_own_directives_are_taken(pairs):
    line = ", ".join(f"{agent}: {directive}" for agent, directive in pairs)
    ours = {directive for agent, directive in pairs if agent == "us"}
    assert robots_directives(Headers({"X-Robots-Tag": line}), "us") == ours


def test_meta_tags_address_the_product_token():
    html = page("birds", "draft", head='<meta name="MyBot" content="noindex">')
    assert not read(html).noindex
    assert read(html, USER_AGENT="Mozilla/5.0 (compatible; mybot/1.0)").noindex
    assert read(html, ROBOTSTXT_USER_AGENT="mybot").noindex


@pytest.mark.parametrize("flags", [Flag.SITEMAP, Flag.SEED])
@pytest.mark.parametrize("media_type", ["binary/octet-stream", "application/x-tar", "text/html"])
@pytest.mark.parametrize("body", [gzip.compress(SITEMAP, mtime=0), b"http://a.test/owls\n"])
def test_a_sitemap_is_read_under_any_media_type(body, media_type, flags):
    result = read(body, {"Content-Type": media_type}, "/map.txt", flags)
    assert (result.outcome, paths(result)) == (Outcome.SITEMAP, ["/owls"])


def test_a_linked_feed_may_be_plain_xml():
    assert paths(read(SITEMAP, {"Content-Type": "text/xml"})) == ["/owls"]


@pytest.mark.parametrize("body", ["", "<p>We have moved."])
@pytest.mark.parametrize("refresh", ["0; url=/new", "1;URL='new'"])
def test_a_refresh_header_on_a_stub_is_a_redirect(body, refresh):
    result = read(body, {"Refresh": refresh})
    assert (result.outcome, result.detail) == (Outcome.REDIRECT, "http://a.test/new")


def test_headers_add_links_to_a_whole_page():
    link = '</style>; rel=preload, </1>; rel="prev", </3>; rel="last next"'
    assert paths(read(PAGE, {"Refresh": "600; url=/later", "Link": link})) == ["/3", "/later"]
    assert paths(read(page("birds", 1, head='<link rel="next" href="/2">'))) == ["/2"]


def test_any_type_is_html():
    assert read(PAGE, {"Content-Type": "*/*"}).outcome is Outcome.PAGE


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/a.PDF?v=2", {"Content-Type": "binary/octet-stream"}),
        ("/get", {"Content-Type": "application/download", "Content-Disposition": "filename=a.pdf"}),
        ("/get", {"Content-Type": "text/html"}),
    ],
)
def test_a_mislabelled_pdf_is_read(path, headers):
    assert read(PDF, headers, path).page.text == text("birds", "paper")


@pytest.mark.parametrize(
    ("body", "media_type"), [(PDF, "application/pdf"), ("Owls", "text/plain")], ids=["pdf", "text"]
)
def test_documents_can_be_left_out_and_stay_a_callback_s_own(body, media_type):
    headers = {"Content-Type": media_type}
    assert read(body, headers, FOCUS_DOCUMENTS="markdown").outcome is Outcome.NOT_HTML
    assert read(body, headers, request="{}").outcome is Outcome.CALLBACK


def test_sources_and_licences_are_not_requested():
    wanted = ["/guide/owls.pdf", "/guide/terns.txt", "/notes/owls.md"]
    others = ["/_sources/owls.rst.txt", "/guide/owls.md", "/LICENSE.txt", "/robots.txt", "/a.zip"]
    html = page("birds", "owls", wanted + others, body=f"<p>{text('birds', 'long', 200)}")
    assert paths(read(html, path="/guide/owls.html")) == wanted
    assert paths(read(html, path="/guide/owls/", FOCUS_DOCUMENTS="text,markdown")) == wanted[1:]


@pytest.mark.parametrize(
    ("link", "is_followed"),
    [
        (("/account/logout", "Leave"), False),
        (("/wp-login.php?action=logout&_wpnonce=1", "x"), False),
        (("/users/sign_out", ""), False),
        (("/index.php?title=Special:UserLogout", "x"), False),
        (("/Account/LogOff.aspx", "x"), False),
        (("/s/end?id=7", "Log out (ann)"), False),
        (("/x", "Abmelden"), False),
        (("/x", "Sign out ann@a.test"), False),
        (("/session/destroy", ""), False),
        (("/sessions/endangered-birds", "Sessions end at noon"), True),
        (("/blog/how-to-log-out-of-a-site", "How to log out of a site"), True),
        (("/catalog-offers", "Offers"), True),
        (("/j_spring_security_logout", ""), False),
        (("/logout-confirm.php", ""), False),
        (("/d%C3%A9connexion", ""), False),
        (("/index.php?task=user.logout", ""), False),
        (("/x", "exit_to_app Sign out"), False),
        (("/x", "Sign out and clear my data"), False),
        (("/x", "Çıkış Yap"), False),
        (("/x", "Выйти из аккаунта"), False),
        (("/process/release-signoff", "Sign-off process"), True),
        (("/wiki/Catalog-out", "Log out-of-range sightings"), True),
        (("/x", "Disconnect switches"), True),
        (("/x", "Выход птенцов"), True),
        (("/portal-logout", ""), False),
        (("/saml/slo", ""), False),
        (("/x", "Afmelden jan"), False),
        (("/slo/ptice", "Logout button does not work in Safari"), True),
    ],
)
def test_a_crawl_with_a_login_leaves_the_links_that_log_out(link, is_followed):
    parser, row = ResponseParser.from_options(Options.of()), LinkRow(1, "http://a.test/")
    body = page("birds", 0, [link]).encode()
    assert parser.parse(row, Headers(), body).links
    assert bool(replace(parser, is_logged_in=True).parse(row, Headers(), body).links) == is_followed


def test_a_full_disk_is_not_the_page_s_fault(monkeypatch):
    def load():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(reading, "awaits_detector", lambda page: True)
    monkeypatch.setattr(reading, "load_detector", load)
    with pytest.raises(LocalError, match="temporary folder: No space left"):
        read(PAGE)


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (PdfLimits(10, 0.5, 4000), "time"),
        pytest.param(
            PdfLimits(10, 100, 150),
            "crash",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the limit"),
        ),
    ],
)
def test_a_pdf_past_a_limit_costs_only_itself(limits, reason):
    with closing(PdfReader(limits)) as reader:
        with pytest.raises(PageError) as refusal:
            reader.to_html(BOMB)
        assert refusal.value.reason == reason
        assert text("birds", "paper") in reader.to_html(PDF)


def test_saved_documents_are_pages_and_a_list_of_urls_is_not(tmp_path):
    prose = f"Herons\n\nhead, body, wings\n{text('birds', 1)} See http://a.test/more."
    files = {"a.txt": prose, "b.md": "# Owls\n\nThey *hoot*.", "d.html": PAGE}
    files |= {"README.md": "My pages.", "urls.txt": "My pages\nhttp://a.test/\nb.test/owls"}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-16" if name == "a.txt" else "utf-8")
    (tmp_path / "c.pdf").write_bytes(PDF)
    pages = [document.page() for document in read_documents([str(tmp_path)])]
    assert [p.media_type for p in pages[:3]] == ["text/plain", "text/markdown", "application/pdf"]
    assert (len(pages), pages[1].text) == (4, "Owls\nThey hoot.")
    names = [str(tmp_path / name) for name in ("a.txt", "b.md", "c.pdf", "urls.txt")]
    *saved, first, second = read_documents(names)
    assert [document.page() for document in saved] == pages[:3]
    assert first.to_fetch and second.to_fetch


@pytest.mark.parametrize(
    "line",
    ["127.0.0.1:8000/owls", "localhost:8000", f"{text('birds', 1, 20)} http://a.test/owls"],
    ids=["ip", "localhost", "described"],
)
def test_a_list_of_urls_in_any_form_is_no_text(line, tmp_path):
    (tmp_path / "list.txt").write_text(line)
    assert next(read_documents([str(tmp_path / "list.txt")])).to_fetch
