import pytest

from models.page import PageError
from models.page.readers import looks_like_page, read_page

GERMAN = "Über die Brücke fliegen Vögel, und die größte Möwe frühstückt im Café."
TEXTS = {
    "cp1252": GERMAN,
    "cp1251": "Птицы вьют гнёзда весной, а осенью улетают на юг большими стаями.",
    "shift_jis": "鳥は春に巣を作り、秋になると大きな群れで南へ飛んでいきます。",
    "gb18030": "鸟类在春天筑巢，到了秋天就成群结队地飞往南方过冬，这是一种自然现象。",
    "euc_kr": "새들은 봄에 둥지를 짓고 가을이 되면 무리를 지어 남쪽으로 날아갑니다.",
    "utf-8": GERMAN,
    "utf-16": GERMAN,
}


def text_of(body, content_type="text/html"):
    return read_page(body, "http://a.test/", content_type).text


@pytest.mark.parametrize("encoding", TEXTS)
def test_an_undeclared_charset_is_detected(encoding):
    assert text_of(f"<p>{TEXTS[encoding] * 3}</p>".encode(encoding)) == TEXTS[encoding] * 3


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gb18030", "euc-kr", "utf-8"])
def test_one_stray_byte_does_not_spoil_a_declared_charset(encoding):
    text = TEXTS[encoding.replace("euc-", "euc_")]
    assert text_of(text.encode(encoding) + b"\x98", f"text/html; charset={encoding}").startswith(
        text
    )


def test_the_header_beats_the_meta_tag_which_beats_detection():
    html = '<meta charset="iso-8859-2"><p>Łódź</p>'
    assert text_of(html.encode("iso-8859-2")) == "Łódź"
    assert text_of(html.encode(), "Text/HTML; charset=utf-8") == "Łódź"


@pytest.mark.parametrize(("body", "content_type"), [(b"<p>x", "image/png"), (b"GIF89a", "")])
def test_other_types_and_binary_content_are_refused(body, content_type):
    with pytest.raises(PageError) as refusal:
        text_of(body, content_type)
    assert refusal.value.reason == "not_html"


def test_only_the_extension_of_the_path_rules_a_url_out():
    assert looks_like_page("http://a.test/view?file=a.png")
    assert looks_like_page("http://a.test/wiki/Node.js")
    assert not looks_like_page("http://a.test/a.PNG?download")


def test_plain_text_keeps_its_lines_and_gives_its_urls():
    body = b"Heron <notes>\r\n\r\nSee http://b.test/a_(bird)?x=1&y=2. Or (http://c.test/).\nEnd"
    page = read_page(body, "http://a.test/notes.txt", "text/plain")
    assert (page.title, page.media_type) == ("Heron <notes>", "text/plain")
    assert page.text.split("\n") == [line for line in body.decode().splitlines() if line]
    assert [link.url for link in page.links] == ["http://b.test/a_(bird)?x=1&y=2", "http://c.test/"]


@pytest.mark.parametrize("content_type", ["text/markdown", "text/plain", "binary/octet-stream"])
def test_markdown_is_read_with_its_front_matter(content_type):
    body = b'---\ntitle: "Herons"\ndate: 2024-05-31\n---\n# Nests\n\nSee [owls](owls.md).\n'
    page = read_page(body, "http://a.test/herons.md", content_type)
    assert (page.title, page.published, page.media_type) == (
        "Herons",
        "2024-05-31",
        "text/markdown",
    )
    assert (page.text, page.links[0].url) == ("Nests\nSee owls.", "http://a.test/owls.md")
