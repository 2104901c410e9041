"""Each signal, read as its own specification says."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import Headers

from crawler.parsing.opt_outs import RobotsOptOuts, opt_outs_under
from crawler.utils.agents import rules_for
from models.page import segment
from models.page.rights import USES

TRAIN, INPUT, SEARCH = USES


def by_robots(text, path="/a/page"):
    text = text.replace("|", "\n").replace("UA", "User-agent")
    text = text.replace("CU", "Content-Usage").replace("CS", "Content-Signal")
    return RobotsOptOuts(rules_for(text, "my-bot"))(f"http://a.test{path}")


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("UA: *|CS: search=yes, ai-train=no|Allow: /", {TRAIN}),
        ("UA: *|content-signal : AI-Input = No,search=no # ai-train=no", {INPUT, SEARCH}),
        ("# CS: ai-train=no|UA: *|Allow: /", set()),
        ("UA: *|CS: ai-train=nobody, x-search=no", set()),
        ("UA: *|CS: ai-train=no|CS: /a/ ai-train=yes, search=no", {SEARCH}),
        ("UA: *|CS: ai-train=no|CS: /a/ search=yes", {TRAIN}),
        ("UA: *|CS: /b/ ai-train=no", set()),
        ("UA: *|CU: train-ai=n, ai-use=n, search=y", {TRAIN, INPUT}),
        ("UA: *|CU: train-ai=n|CU: /a/ train-ai=y", set()),
        ("UA: *|CU: train-ai=n|CU: /a/ search=n", {SEARCH}),
        ("UA: *|CU: /a/\ttrain-ai=y|CU: /a/ train-ai=n", {TRAIN}),
        ("UA: *|CU: train-ai=y|CU: /*/page$ train-ai=n", {TRAIN}),
        ("UA: *|CU: /%61/ train-ai=n", {TRAIN}),
        ("UA: *|CU: train-ai=y|CS: ai-train=no", {TRAIN}),
        ("UA: *|CU: train-ai=n||UA: my-bot|CU: search=n", {SEARCH}),
        ("UA: *|CS: ai-train=yes|UA: other|CS: ai-train=no", set()),
        ("UA: other|UA: my-bot|Disallow: /b|CS: ai-train=no", {TRAIN}),
    ],
)
def test_robots_txt(text, refused):
    assert by_robots(text) == refused


@pytest.mark.parametrize(
    ("headers", "head", "refused"),
    [
        ({"Content-Usage": ["train-ai=n;why=1", "search=n, other=n"]}, "", {TRAIN, SEARCH}),
        ({"Content-Usage": "train-ai=n, train-ai=y"}, "", set()),
        ({"Content-Usage": 'train-ai="n", search=no, ai-use=(n)'}, "", set()),
        ({"Content-Usage": "Train-AI=n, search=n"}, "", set()),
        ({"Content-Signal": "ai-input=no"}, "", {INPUT}),
        ({"TDM-Reservation": "1"}, "", {TRAIN}),
        ({"TDM-Reservation": "true"}, "", set()),
        ({"TDM-Reservation": "1"}, '<meta name="tdm-reservation" content="0">', set()),
        ({"TDM-Reservation": "0"}, '<meta name="tdm-reservation" content="1">', {TRAIN}),
        ({"X-Robots-Tag": "noarchive, noai"}, "", {TRAIN}),
        ({"X-Robots-Tag": ["noimageai", "other: noai"]}, "", set()),
        ({}, '<meta name="my-bot" content="noai">', {TRAIN}),
        ({}, '<meta name="other" content="noai">', set()),
    ],
)
def test_headers(headers, head, refused):
    assert opt_outs_under(Headers(headers), segment(f"{head}<p>Herons"), "my-bot") == refused


PIECES = ["train-ai", "search", "=", "n", "no", ",", ";", " ", "/", "*", "$", "%", '"', "(", ":"]
PIECES += ["@", "?", "9" * 20, ".", "é", "\0", "\\", "|CU:", "|CS:"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_nothing_in_a_robots_txt_lifts_a_refusal_on_a_longer_path(noise):
    path = "/" + "long" * 2_000
    assert TRAIN in by_robots(f"UA: *|CU: {noise}|CU: {path} train-ai=n", path)
