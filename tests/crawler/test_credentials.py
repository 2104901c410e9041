import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.settings import Settings

from crawler.inputs.credentials import Credentials
from models.errors import FocusError

COOKIES = """# Netscape HTTP Cookie File

.a.test\tTRUE\t/\tFALSE\t0\twide\t1
#HttpOnly_a.test\tFALSE\t/in\tFALSE\t4102444800\tnarrow\t2
a.test\tFALSE\t/\tTRUE\t0\tsecure\t3
a.test\tFALSE\t/\tFALSE\t1000\texpired\t4
localhost\tFALSE\t/\tFALSE\t0\tlocal\t5
127.0.0.1\tFALSE\t/\tFALSE\t0\tliteral\t6
"""


def read(**values):
    return Credentials.from_settings(Settings(values))


@pytest.mark.parametrize(
    ("url", "cookie"),
    [
        ("http://a.test/inn", "wide=1"),
        ("http://a.test/in/x", "narrow=2; wide=1"),
        ("https://a.test/", "wide=1; secure=3"),
        ("http://www.a.test/in", "wide=1"),
        ("http://localhost:8000/", "local=5"),
        ("http://127.0.0.1:8000/", "literal=6"),
        ("http://not-a.test/", None),
    ],
)
@pytest.mark.parametrize("saved", [COOKIES, COOKIES.replace("\t", "  ").replace("\n", "\r\n")])
def test_cookies_go_where_a_browser_sends_them(url, cookie, saved, tmp_path):
    (tmp_path / "cookies.txt").write_text(saved, "utf-8-sig")
    assert (
        read(FOCUS_COOKIES_FILE=tmp_path / "cookies.txt").headers_for(url).get("Cookie") == cookie
    )


def test_headers_go_to_their_host_or_origin_alone():
    sites = {
        "A.test": {"x-key": "1"},
        "https://b.test": {"X-Key": "2"},
        "c.test:81": {"X-Key": "3"},
    }
    credentials = read(FOCUS_SITE_HEADERS=json.dumps(sites))
    urls = ["http://a.test:8/", "https://b.test/", "http://c.test:81/"]
    urls += ["http://www.a.test/", "http://b.test/", "http://c.test/"]
    keys = [credentials.headers_for(url).get("X-Key") for url in urls]
    assert keys == ["1", "2", "3", None, None, None]


@pytest.mark.parametrize(
    "value", ['{"a.test": "s3cret"}', "{a.test: s3cret", '{"a.test": {"A": "s3cret\\r\\nB: c"}}']
)
def test_bad_headers_are_refused_without_being_quoted(value):
    with pytest.raises(FocusError, match="FOCUS_SITE_HEADERS") as error:
        read(FOCUS_SITE_HEADERS=value)
    assert "s3cret" not in str(error.value)


@given(st.lists(st.sampled_from(["a.test", "TRUE", "/", "0", "1.2.", "x", "\t", "\n", "#"])))
def test_any_cookies_file_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("cookies") / "cookies.txt"
    path.write_text("a.test\tTRUE\t/\tFALSE\t0\tn\tv\na.test\tTRUE\t/\tTRUE\t" + "".join(pieces))
    try:
        assert (
            read(FOCUS_COOKIES_FILE=path).headers_for("http://a.test/")["Cookie"].startswith("n=v")
        )
    except FocusError as error:
        assert "line" in str(error)
