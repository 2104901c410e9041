import json
import zlib

import pytest

from models.errors import FocusError
from models.page import Line, Link, Page

FORMAT_1 = {
    "url": "http://a.test/",
    "title": "Herons",
    "lines": [["Nests", "/html[1]/body[1]", False, ["http://a.test/n"]]],
    "links": [["http://a.test/n", "Nests", "", "", "html body", "/html[1]/body[1]", False, True]],
    "declared_language": "en",
    "published": None,
    "structured": [{"keywords": ["a"]}],
    "canonical": None,
    "robots": ["noindex"],
    "needs_javascript": False,
}


def load(values):
    return Page.from_bytes(zlib.compress(json.dumps(values).encode()))


def test_a_page_of_format_1_opens_with_defaults_for_later_fields():
    assert load(FORMAT_1) == Page(
        "http://a.test/",
        "Herons",
        (Line("Nests", "/html[1]/body[1]", False, ("http://a.test/n",)),),
        (Link(*FORMAT_1["links"][0]),),
        "en",
        structured=({"keywords": ["a"]},),
        robots=("noindex",),
    )


def test_a_page_of_a_later_format_is_refused():
    with pytest.raises(FocusError, match="newer version"):
        load(FORMAT_1 | {"format": 99})
