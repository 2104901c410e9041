import os

import pytest

from crawler.inputs.marks import read_marks
from models.errors import FocusError

A, B = "http://a.test/1", "https://b.test/x?y=2"


def marks_of(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "marks.csv"
    path.write_bytes(text.encode(encoding))
    return {url: mark.wanted for url, mark in read_marks(path).items()}


@pytest.mark.parametrize(
    "text",
    [
        f"url,mark,marked_at\n{A},want,2024-05-31T14:30:00.000Z\n{B},don't want,\n",
        f"{A} Want\n{B} Don’t  want\n",
        f"{A} relevant\n{B} not relevant\n",
        f"url;want\n{A};yes\nmark;url\ndo not want;{B}\n",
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


def test_the_latest_mark_counts_and_one_without_a_time_is_as_old_as_its_file(tmp_path):
    path = tmp_path / "marks.csv"
    rows = [f"{A},want,1970-01-01T00:00:09Z", f"{A},no,1970-01-01 00:00:05", f"{B},no,"]
    path.write_text("\n".join(["url,mark,marked_at", *rows]))
    os.utime(path, (7, 7))
    assert read_marks(path) == {A: (True, 9), B: (False, 7)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_marks_are_read_in_a_spreadsheets_encodings(tmp_path, encoding):
    assert marks_of(tmp_path, f"url\ttitle\tmark\n{A}\tVögel\tright\n", encoding) == {A: True}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"url,mark\n{A},right\n{B},maybe\n", "line 3: a mark is .want. or .*, not 'maybe'"),
        (f"url,mark\n{A},right\n{A},wrong\n", "line 3: .* both wanted and unwanted"),
        (f"url,mark,marked_at\n{A},want,01/02/2024\n", "line 2: marked_at is a time"),
        ("url,mark\nBirds of prey,right\n", "line 2: 'Birds of prey' is not a page's URL"),
        (f"url,mark\n{A},right\n{B};wrong\n", "line 3: the separator"),
        (f"{A},maybe\n{B},wrong\n", "line 1: a mark is"),
        (f'{{"url": "{A}", "mark": "right"}}\n{{"url"\n', "line 2: this is not one JSON object"),
        (f"{A}\n{B}\n", "holds no marks"),
        (f'[{{"url": "{A}", "mark": true}}]', "is a JSON array"),
        ("", "holds no marks"),
    ],
)
def test_doubtful_marks_are_refused_with_their_line(tmp_path, text, words):
    with pytest.raises(FocusError, match=words):
        marks_of(tmp_path, text)
