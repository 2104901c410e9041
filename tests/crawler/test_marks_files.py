import pytest

from crawler.inputs.marks import read_marks
from models.errors import FocusError

A, B = "http://a.test/1", "https://b.test/x?y=2"


def marks_of(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "marks.csv"
    path.write_bytes(text.encode(encoding))
    return read_marks(path)


@pytest.mark.parametrize(
    "text",
    [
        f'url,mark\r\n"{A}",right\r\n"{B}",wrong\r\n',
        f"My marks\n\nMark;Title;URL\nRight;One, two;{A}\n;;\n WRONG ;Three;{B}#top\n",
        f"{A} ｙｅｓ.\n# a remark\n{B}   no",
        f"{A}\t1\n{B}\t0.0\n",
        f"url,mark\n{A},right\nurl,mark\n{B},wrong\n{A},right\n",
        f"url,relevant,mark\n{A},False,y\n{B},True,n\nhttp://c.test/,True,\n",
        f'{{"url": "{A}", "mark": "right"}}\n\n{{"URL": "{B}", "relevant": false}}\n',
    ],
)
def test_marks_are_read_as_people_save_them(tmp_path, text):
    assert marks_of(tmp_path, text) == {A: True, B: False}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_marks_are_read_in_a_spreadsheets_encodings(tmp_path, encoding):
    assert marks_of(tmp_path, f"url\ttitle\tmark\n{A}\tVögel\tright\n", encoding) == {A: True}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"url,mark\n{A},right\n{B},maybe\n", "line 3: a mark is right or wrong, not 'maybe'"),
        (f"url,mark\n{A},right\n{A},wrong\n", "line 3: .* both right and wrong"),
        ("url,mark\nBirds of prey,right\n", "line 2: 'Birds of prey' is not a page's URL"),
        (f"url,mark\n{A},right\n{B};wrong\n", "line 3: the separator"),
        (f"{A},maybe\n{B},wrong\n", "line 1: a mark is right or wrong"),
        (f'{{"url": "{A}", "mark": "right"}}\n{{"url"\n', "line 2: this is not one JSON object"),
        (f"{A}\n{B}\n", "holds no marks"),
        (f'[{{"url": "{A}", "mark": true}}]', "is a JSON array"),
        ("", "holds no marks"),
    ],
)
def test_doubtful_marks_are_refused_with_their_line(tmp_path, text, words):
    with pytest.raises(FocusError, match=words):
        marks_of(tmp_path, text)
