"""The clients of search engines and language models, against made-up replies."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.support.web import Answer
from crawler.extras.http import ServiceError
from crawler.extras.search import clients as search
from crawler.extras.search.clients import search_service
from crawler.extras.teacher.client import read_label, read_pages
from models.errors import FocusError


def completion(content, **rivals):
    top = [{"token": token, "logprob": logprob} for token, logprob in rivals.items()]
    logprobs = {"content": [{"top_logprobs": top}]}
    return {"choices": [{"message": {"content": content}, "logprobs": logprobs}]}


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        (completion("Yes."), True),
        (completion("**no**, it is about cars"), False),
        (completion("<think>Yes?</think>\nNo"), False),
        (completion("It is about cars, so no owls.\n\n**Answer: No**"), False),
        (completion("The page", The=-1.0, Yes=-2.0, yes=-2.0, No=-1.6), True),
    ],
)
def test_a_label_is_read_from_the_text_or_the_probabilities(reply, label):
    assert read_label(reply) is label


@pytest.mark.parametrize(
    "reply",
    [completion("Nobody knows", Yes=-9.0), completion("<think>Yes"), {"error": "busy"}, [], 3],
)
def test_anything_else_is_no_label(reply):
    with pytest.raises(ServiceError):
        read_label(reply)


KEYS = st.sampled_from(["choices", "message", "content", "logprobs", "top_logprobs", "token"])
JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(JSON)
def test_no_reply_raises_anything_but_a_service_error(choice):
    with suppress(ServiceError):
        assert read_label({"choices": [choice]}) in (True, False)
    with suppress(ServiceError):
        assert read_pages({"choices": [choice]})[0]


@pytest.fixture
def waits(monkeypatch):
    """The seconds for which the search clients would have slept."""
    slept = []
    monkeypatch.setattr(search, "sleep", slept.append)
    monkeypatch.setattr(search, "monotonic", lambda: 100.0)
    return slept


def test_retry_after_is_obeyed(serve, waits):
    results = json.dumps({"results": [{"url": "http://a.test/"}, {"url": "file:///etc/passwd"}]})
    busy = Answer(status=429, headers={"Retry-After": "7"})
    web = serve({"/search?q=owls&format=json": [busy, results]})
    assert search_service(web.url, "agent", 1, False).search("owls", 5).pages == ["http://a.test/"]
    assert waits == [0, 7]


@pytest.mark.parametrize(("has_contact", "interval"), [(False, 6.5), (True, 0.5)])
def test_wikimedia_is_asked_slowly_without_a_contact(
    has_contact, interval, waits, monkeypatch, caplog
):
    urls = []
    monkeypatch.setattr(search, "call", lambda method, url, *_, **__: urls.append(url) or {})
    service = search_service("wikipedia:de", "agent", 0, has_contact)
    for query in ("owls", "terns"):
        service.search(query, 5)
    assert urls == ["https://de.wikipedia.org/w/api.php"] * 2
    assert waits == [0, interval]
    assert ("FOCUS_CONTACT" in caplog.text) != has_contact


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer(status=403), "search.formats"),
        ("<html>", "not JSON"),
        ("{}", "not that of"),
        ('{"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}', "bing .CAPTCHA"),
    ],
)
def test_a_failed_search_names_its_cause(answer, words, serve):
    web = serve(fallback=lambda target: answer)
    with pytest.raises(FocusError, match=words):
        search_service(web.url, "agent", 0, True).search("owls", 5)


def test_a_search_keeps_the_urls_parameters_and_skips_results_without_a_url(serve):
    results = [{"url": None}, {"answer": "42"}, {"url": "http://a.test/"}]
    reply = json.dumps({"results": results, "unresponsive_engines": [["bing", "timeout"]]})
    web = serve({"/search?language=de&q=owls&format=json": reply})
    service = search_service(f"{web.url}/search?language=de&q=x", "agent", 0, True)
    assert service.search("owls", 5).pages == ["http://a.test/"]
