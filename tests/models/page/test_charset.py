import pytest

from models.page.charset import decode_html

GERMAN = "Über die Brücke fliegen Vögel, und die größte Möwe frühstückt im Café."
TEXTS = {
    "cp1252": GERMAN,
    "cp1251": "Птицы вьют гнёзда весной, а осенью улетают на юг большими стаями.",
    "shift_jis": "鳥は春に巣を作り、秋になると大きな群れで南へ飛んでいきます。",
    "gb18030": "鸟类在春天筑巢，到了秋天就成群结队地飞往南方过冬，这是一种自然现象。",
    "euc_kr": "새들은 봄에 둥지를 짓고 가을이 되면 무리를 지어 남쪽으로 날아갑니다.",
    "utf-8": GERMAN,
    "utf-16": GERMAN,
    "utf-16-le": GERMAN,
}


@pytest.mark.parametrize("stated", [None, "utf-8", "iso-8859-1"])
@pytest.mark.parametrize("encoding", TEXTS)
def test_a_wrong_or_missing_charset_gives_the_right_text(encoding, stated):
    html = f"<html><body><p>{TEXTS[encoding] * 3}</p></body></html>"
    assert decode_html(html.encode(encoding), stated) == html


def test_the_meta_tag_beats_a_servers_default():
    html = '<meta charset="iso-8859-2"><p>Łódź</p>'
    assert decode_html(html.encode("iso-8859-2"), "iso-8859-1") == html


def test_stated_western_text_with_double_accents_stays_western():
    html = "<p>Informação da população: não há ação nem situação.</p>" * 9
    assert decode_html(html.encode("cp1252"), "windows-1252") == html


def test_one_stray_byte_does_not_spoil_utf8():
    assert decode_html(GERMAN.encode() + b"\xff").startswith(GERMAN)
