import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.inputs.documents import read_documents
from crawler.inputs.lines import read_lines
from crawler.inputs.urls import read_urls
from models.errors import FocusError

URLS = ["http://a.test/x", "https://b.test/q?a=1,2;b", "http://c.test/caf%C3%A9"]
LINES = ["2 cups flour, sifted", '1 tin "crème" fraîche; cold', "½ tsp salt", "3 large eggs"]


@st.composite
def saved_tables(draw, name, cells):
    """The same column of cells, as spreadsheets and people save it."""
    before, after = draw(st.booleans()), draw(st.booleans())
    rows = [[name], *([cell] for cell in cells)]
    rows = [
        [n or "id"] * before + row + ["note" if not n else "see d.test"] * after
        for n, row in enumerate(rows)
    ]
    if draw(st.booleans()):
        rows[0] = [cell.upper() for cell in rows[0]]
    if draw(st.booleans()):
        rows = [["My list"], [], *rows]
    rows.insert(
        draw(st.integers(0, len(rows))), draw(st.sampled_from([[], ["# a comment"], ["", ""]]))
    )
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    return text.getvalue().encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]))
    )


def reading(reader, content, name="file.csv"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(path)


def seeds(path):
    return [address.url for address in read_urls([str(path)])]


def bodies(path):
    return [document.error or document.page().text for document in read_documents([str(path)])]


@given(saved_tables("url", URLS))
def test_seeds_read_the_same_however_they_are_saved(content):
    assert reading(seeds, content) == URLS


@given(saved_tables("text", LINES))
def test_object_lines_read_the_same_however_they_are_saved(content):
    assert reading(read_lines, content) == LINES


@given(saved_tables("body", LINES))
def test_pages_read_the_same_however_they_are_saved(content):
    assert reading(bodies, content) == LINES


@given(
    st.binary(max_size=60) | st.text('a.,;"\n\t{}[]:/# 1<', max_size=40),
    st.sampled_from(["f.txt", "f.csv", "f.jsonl"]),
)
def test_any_file_is_read_or_refused_in_words(content, name):
    for reader in (seeds, read_lines, lambda path: list(read_documents([str(path)]))):
        try:
            assert isinstance(reading(reader, content, name), list)
        except FocusError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(URLS),
        "Bird sites\n\n" + "  # mine\n".join(URLS),
        ", ".join(URLS),
        ",".join(URLS),
        f"{URLS[0]} {URLS[1]}\n<{URLS[2]}>",
        "\n".join(f'"{url}",Some title' for url in URLS),
        "referrer;URL\n" + "\n".join(f'http://z.test/;"{url}"' for url in URLS),
    ],
)
def test_lists_of_seeds(content):
    assert reading(seeds, content, "seeds.txt") == URLS


@pytest.mark.parametrize(
    ("name", "content", "paths"),
    [
        (
            "s.txt",
            "http://a.test/Paris,_Texas\nhttp://a.test/Athens,_Ohio",
            ["Paris,_Texas", "Athens,_Ohio"],
        ),
        ("s.txt", "Birds, mostly\nhttp://a.test/x,y\nhttp://a.test/z", ["x,y", "z"]),
        ("s.txt", "http://a.test/my page.html", ["my%20page.html"]),
        ("s.txt", "http://a.test/x;Birds\nhttp://a.test/y;Nests", ["x", "y"]),
        ("s.csv", "http://a.test/x,Birds", ["x"]),
        ("s.csv", "url\nhttp://a.test/x?at=1,2", ["x?at=1,2"]),
        (
            "s.csv",
            "http://a.test/x;z=1,a; b\nhttp://a.test/y,a; b\nhttp://a.test/z,c",
            ["x;z=1", "y", "z"],
        ),
        ("s.csv", "Rang|Adresse\n1,5|http://a.test/x\n2,5|http://a.test/y", ["x", "y"]),
    ],
)
def test_commas_and_spaces_inside_and_beside_urls(name, content, paths):
    assert reading(seeds, content, name) == [f"http://a.test/{path}" for path in paths]


@pytest.mark.parametrize(
    "content",
    [
        "ingredient\n{0}\n{1}\n{2}",
        "ingredient line,n\n{0},1\n{1},2\n{2},3",
        "Mine,\n,\nn,food\n1,{0}\n2,{1}\n3,{2}",
        "Mine\nfood;n\n{0};1\n{1};2\n{2};3",
    ],
)
def test_object_lines_lose_their_header_whatever_its_name(content):
    lines = ["2 cups flour", "1 tsp salt", "3 large eggs"]
    assert reading(read_lines, content.format(*lines)) == lines


@pytest.mark.parametrize("header", ["line,text", "example id,Text", "site,sentence", "line,food"])
def test_a_column_of_numbers_or_sites_is_not_taken_for_the_object_lines(header):
    lines = ["2 cups flour", "1 tsp salt", "3 large eggs"]
    rows = [f"{'a.test' if 'site' in header else n},{line}" for n, line in enumerate(lines)]
    assert reading(read_lines, "\n".join([header, *rows])) == lines


def test_a_table_without_a_text_column_is_never_read_in_silence(caplog):
    assert reading(read_lines, "id,food\n1,2 cups flour\n2,1 tsp salt")[-1] == "1 tsp salt"
    assert "no column named text, so the one that starts with 'food' is read" in caplog.text
    caplog.clear()
    assert (reading(read_lines, "Text\nAnn\nBob"), caplog.text) == (["Ann", "Bob"], "")
    reading(read_lines, "source\nAnn\nBob")
    assert "starts with 'source' is read" in caplog.text
    with pytest.raises(FocusError, match=r"no column named text.*'note' or 'food'"):
        reading(read_lines, "food,note\n2 cups flour,from the mill nearby\n1 tsp salt,to taste")


def test_typed_seeds_may_lack_a_scheme_or_shout():
    first, second = read_urls(["Example.ORG/Birds, HTTP://ann:word@B.TEST"])
    assert (first.url, first.guessed_scheme) == ("https://example.org/Birds", True)
    assert (second.url, second.credentials) == ("http://b.test/", ("ann", "word"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("http://a.test\nnot a url", "line 2: 'not a url' is not"),
        ("http://a.test\nftp://ann:word@b.test", "line 2: 'ftp://b.test' is not"),
        ("from,to\nhttp://a.test,http://b.test", "line 1: several columns"),
        ("http//a.test\nhttp://b.test", "line 1: .* is not"),
        ("# nothing", "holds no URL"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00", "not a text file"),
    ],
)
def test_unreadable_seeds_name_the_file_line_and_cause(content, message):
    with pytest.raises(FocusError, match=f"file.csv.*{message}"):
        reading(seeds, content)


@pytest.mark.parametrize(
    ("line", "legacy"),
    [
        ("½ tsp salt", "cp1252"),
        ("1 jalapeño", "cp1252"),
        ("São João, açúcar", "cp1252"),
        ("2 Äpfel, “groß”", "cp1252"),
        ("1 łyżka śmietany i 2 szklanki mąki", "cp1250"),
        ("2 стакана муки и ложка соли", "cp1251"),
        ("小麦粉 2カップ、塩 小さじ1", "cp932"),
    ],
)
def test_a_short_file_with_few_accents_is_decoded(line, legacy):
    lines = ["2 cups of flour", "3 large eggs, beaten", "1 cup of whole milk", line]
    for encoding in (legacy, "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        assert reading(read_lines, "\n".join(lines).encode(encoding), "lines.txt") == lines


def test_utf_8_may_first_show_after_a_megabyte_of_ascii():
    content = f"{'flour ' * 200}\n" * 1000 + "crème"
    assert reading(read_lines, content, "lines.txt")[-1] == "crème"


def test_a_page_s_charset_does_not_decide_that_of_the_file_around_it():
    record = {"html": "<meta charset=iso-8859-1><p>Crème brûlée</p>"}
    assert reading(bodies, json.dumps(record, ensure_ascii=False), "p.jsonl") == ["Crème brûlée"]


def test_a_missing_file_is_not_taken_for_a_host():
    with pytest.raises(FocusError, match="neither a URL nor an existing file"):
        read_urls(["seeds.txt"])


def test_plain_object_lines_keep_their_commas():
    assert reading(read_lines, "Ingredients:\n" + "\n".join(LINES), "lines.txt") == LINES


def test_a_browsers_folder_of_assets_is_skipped(tmp_path):
    (tmp_path / "Heron_files").mkdir()
    (tmp_path / "Heron_files" / "advert.html").write_text("<p>Buy</p>")
    (tmp_path / "._Heron.html").write_bytes(b"\0\5\26\7")
    (tmp_path / "Heron.HTM").write_bytes("<meta charset=windows-1252><p>Héron</p>".encode("cp1252"))
    assert bodies(tmp_path) == ["Héron"]


def test_a_crawls_output_can_be_fed_back():
    items = [{"url": "http://a.test/", "title": "T", "text": line, "objects": []} for line in LINES]
    assert reading(bodies, json.dumps(items, indent=1), "out.json") == LINES
    assert reading(bodies, "\n".join(map(json.dumps, items)), "out.jsonl") == LINES
